"""Runs cases in the caller's own process, on the arrays that it has."""

import contextlib
import json
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .. import _abi as abi
from .._arrays import Libraries, is_profiled, layout_of, library_of
from .._arrays.layout import NotPlain
from .._arrays.library import Place
from .._case.descriptor import Descriptor
from .._case.draws import flatten_arguments, is_array, opened
from .._options import checked_function, checked_names, checked_tolerance
from .._problem import (
    PASSES,
    PASSES_PARAMETER,
    Constant,
    Function,
    Problem,
    Tolerances,
    Variant,
    signature_of,
)
from .turns import alone


@dataclass(frozen=True, kw_only=True)
class Call:
    """The arguments that bench and verify have in common."""

    caller: str
    functions: Mapping[str, Function]
    arguments: Sequence[Any]
    keywords: Mapping[str, Any]
    reference: Function | None
    check: Function | None
    passes: str
    in_place: str | Iterable[str]
    clobbers: str | Iterable[str]
    tolerance: Tolerances
    inputs: str

    @property
    def is_verified(self) -> bool:
        return self.reference is not None or self.check is not None


def gpu_of(arguments: Sequence[object], caller: str) -> int | None:
    leaves = [
        one.value if isinstance(one, Constant) else one
        for one in flatten_arguments([opened(one) for one in arguments])[1]
    ]
    arrays = [*filter(library_of, arguments), *filter(is_array, leaves)]
    try:
        gpus = {layout_of(one).gpu for one in arrays}
    except NotPlain as what:
        raise TypeError(f"an argument is {what}") from None
    if not gpus:
        raise TypeError(f"{caller} needs the function's arrays as arguments: {caller}(f, x, y)")
    if len(gpus) > 1:
        raise ValueError("the arrays are on different devices")
    return gpus.pop()


@contextlib.contextmanager
def interruptible(descriptor: Descriptor) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    callers = signal.getsignal(signal.SIGINT)
    if not on_main_thread or not callable(callers):
        yield
        return
    signal.signal(signal.SIGINT, descriptor.interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, callers)


def require_taken(function: Function, keywords: Iterable[str], caller: str) -> None:
    """So that a misspelt option is not taken for one of the function's."""
    if (signature := signature_of(function)) is None:
        return
    try:
        signature.bind_partial(**dict.fromkeys(keywords))
    except TypeError as error:
        name = getattr(function, "__name__", type(function).__name__)
        raise TypeError(
            f"{caller} passes on keywords that are not its own, and {name} {error}"
        ) from None


def problem_of(call: Call, on_gpu: bool) -> Problem:
    functions = [*call.functions.values(), *([] if call.reference is None else [call.reference])]
    if not all(map(callable, functions)):
        raise TypeError(
            f"{call.caller} takes the function and its reference themselves, not their results"
        )
    if call.passes not in PASSES:
        raise ValueError('passes is "forward", "backward" or "both"')
    if call.inputs not in ("fresh", "fixed"):
        raise ValueError('inputs is "fresh" or "fixed"')
    for function in functions if call.keywords else ():
        require_taken(function, call.keywords, call.caller)
    options: dict[str, Any] = {
        "in_place": checked_names(call.in_place, "in_place"),
        "clobbers": checked_names(call.clobbers, "clobbers"),
        "tolerance": checked_tolerance(call.tolerance),
    }
    return Problem(
        call.caller,
        parameters={} if call.passes == "forward" else {"passes": PASSES_PARAMETER},
        variants=[
            Variant(f"function{number}", function, on_gpu, **options)
            for number, function in enumerate(call.functions.values())
        ],
        inputs=lambda: (*call.arguments, *call.keywords.values()),
        reference=call.reference,
        check=None if call.check is None else checked_function(call.check, "check"),
        keywords=tuple(call.keywords),
        trains=True,
        in_callers_process=True,
        is_timed=call.caller == "bench",
    )


def run(
    call: Call,
    request: Mapping[str, str],
    on_error: Callable[[BaseException], None] = lambda _: None,
) -> dict[str, Any]:
    """The library's reply. `on_error` is given each exception of the caller's functions."""
    gpu = gpu_of([*call.arguments, *call.keywords.values()], call.caller)
    problem = problem_of(call, on_gpu=gpu is not None)
    descriptor = Descriptor(problem, on_error=on_error)
    asked = {
        "request": {
            **request,
            "device": "cpu" if gpu is None else str(gpu),
            "params": dict.fromkeys(problem.parameters, call.passes),
            "sampling": {"inputs": call.inputs},
        },
        "functions": [
            {"variant": variant.name, "name": abi.encode(name).decode()}
            for name, variant in zip(call.functions, problem.variants, strict=True)
        ],
        "verified": call.is_verified,
    }
    library = abi.library(abi.DEVICE_CPU if gpu is None else abi.DEVICE_CUDA)
    with alone(call.caller), contextlib.closing(Libraries(Place(gpu))) as callers:
        callers.enter()  # so that their current device comes back
        with callers.generators_restored(), interruptible(descriptor):
            text = library.gpuhost_bench(
                descriptor.plugin, json.dumps(asked).encode(), gpu is not None and is_profiled()
            )
    is_interrupted = descriptor.interrupted
    descriptor.close()
    if is_interrupted:
        raise KeyboardInterrupt
    reply: dict[str, Any] = json.loads(text)
    if "error" in reply:
        raise RuntimeError(reply["error"])
    for warning in reply["warnings"]:
        warnings.warn(warning, stacklevel=3)
    return reply
