"""A problem and its variants as plain values, whether from a plugin, from grade or from bench."""

import inspect
import itertools
import math
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any, TypeAlias, TypeVar, cast

Function = Callable[..., Any]
Value = bool | int | float | str
T = TypeVar("T")

PASSES = ("both", "forward", "backward")
GRADIENT_PREFIX = "grad of "


class Skip(Exception):
    """Raised by `inputs`, the reference or a first launch: this case makes no sense here."""


@dataclass(frozen=True)
class Parameter:
    """A parameter of a Plugin that has more than a default.

    Attributes:
        default: A tuple of strings is a choice, the first by default.
        help: Shown by `gpuhost list`.
        minimum: The least value of a number.
        maximum: The greatest.
        size: It is a count, at least 1 by default, and `gpuhost check` tries small and odd values.
    """

    default: Value | tuple[str, ...]
    help: str = ""
    _: KW_ONLY
    minimum: float | None = None
    maximum: float | None = None
    size: bool = False


PASSES_PARAMETER = Parameter(PASSES, "which passes are timed")


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """How far a result may be from the truth, in place of the tolerance that is measured.

    Give `multiple`, or any of the other three, which add up. With none, the result must be exact.

    Attributes:
        multiple: Of the reference's own rounding error.
        ulps: Units in the last place of the result's type.
        relative: A fraction of the right value.
        absolute: In the result's own units.
    """

    multiple: float = 0
    ulps: float = 0
    relative: float = 0
    absolute: float = 0

    def __post_init__(self) -> None:
        for name, part in vars(self).items():
            if not isinstance(part, Real):
                raise TypeError(f"a Tolerance's {name} is a number, and not {part!r}")
            if not 0 <= float(part) < math.inf:
                raise ValueError(
                    f"a Tolerance's {name} is {part}, and must be finite and 0 or more"
                )


# For all results, or for each by its place or its key. None is the default.
Tolerances: TypeAlias = "Tolerance | Sequence[Tolerances] | Mapping[Any, Tolerances] | None"


@dataclass(frozen=True, kw_only=True)
class Work:
    """The useful work of one launch, from which its rates follow.

    Attributes:
        bytes: That it must read and write.
        flops: Arithmetic operations, with a multiply-add as two.
        items: Of any other kind.
        flop_type: Which peak the flops are held to: "f64", "f32", "tf32", "f16", "bf16", "fp8" or
            "int8". With "tf32", the check allows for that type's rounding.
    """

    bytes: int = 0
    flops: int = 0
    items: int = 0
    flop_type: str | None = None


@dataclass(frozen=True)
class Constant:
    value: Any


def constant(array: T) -> T:
    """Marks an array, or a container of them, whose values never change, such as weights.

    A variant may then prepare it once. Return it from `inputs`, or pass it to `bench` or `verify`.
    """
    return cast(T, Constant(array))


@dataclass(frozen=True)
class Variant:
    name: str
    function: Function
    on_gpu: bool
    summary: str = ""
    faulty: bool = False
    tune: Mapping[str, Mapping[Value, Any]] = field(default_factory=dict)  # by the host's keys
    where: tuple[str, ...] = ()
    in_place: tuple[str, ...] = ()
    clobbers: tuple[str, ...] = ()
    library: str | None = None
    tolerance: Tolerances = None
    takes_out: bool = False


@dataclass
class Problem:
    name: str
    summary: str = ""
    version: str = ""
    parameters: dict[str, Parameter] = field(default_factory=dict)
    variants: list[Variant] = field(default_factory=list)
    inputs: Function = tuple
    reference: Function | None = None
    check: Function | None = None  # in place of a comparison with the reference
    work: Function | None = None
    tolerance: Tolerances = None
    keywords: tuple[str, ...] = ()  # the names by which the last of its inputs are passed
    trains: bool = False  # inputs may require gradients, and a parameter `passes` is gpuhost's
    graded: bool = False  # others wrote it: it is taken as it is, however ill-conditioned
    in_callers_process: bool = False  # whose generators and arrays are left alone
    is_timed: bool = True  # False for verify
    serial: int = field(default_factory=itertools.count().__next__)  # in this process


def signature_of(function: Function) -> inspect.Signature | None:
    """None for a built-in that does not say."""
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        # Or it would evaluate the annotations, which may name what only a type checker imports.
        options["annotation_format"] = Format.FORWARDREF
    try:
        return inspect.signature(getattr(function, "forward", function), **options)
    except (TypeError, ValueError):
        return None


def parameters_of(function: Function) -> Mapping[str, inspect.Parameter]:
    signature = signature_of(function)
    return {} if signature is None else signature.parameters


def positional_names(function: Function) -> list[str]:
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [name for name, one in parameters_of(function).items() if one.kind in kinds]


def names_wanted(function: Function, positional: int, offered: Collection[str]) -> list[str]:
    """Those of `offered` that `function` names, after so many positional arguments."""
    taken = positional_names(function)[:positional]
    return [name for name in parameters_of(function) if name in offered and name not in taken]


def summary_of(documented: object) -> str:
    paragraph = inspect.cleandoc(documented.__doc__ or "").split("\n\n")[0]
    return " ".join(paragraph.split())
