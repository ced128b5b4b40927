"""What the package needs of an array library."""

import abc
import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .._abi import TF32
from .layout import Layout

# The number, from 0, of the one extra run of a reference whose inputs are not jittered. Where many
# floats are equal, no jitter would find the result's order of them, so this run tries that order
# itself. It comes after the runs that measure noise, and before the host gives up.
UNJITTERED_RUN = 31


@dataclass(frozen=True)
class Place:
    """Where a case runs."""

    gpu: int | None
    stream: int = 0
    memory_bytes: int = 0
    is_default: bool = False  # for new arrays, in a library that puts them on the CPU unless told
    mimics_gpu: bool = False  # it is the CPU, and its roundings are to be those that a GPU may make

    @property
    def device(self) -> str:
        return "cpu" if self.gpu is None else f"cuda:{self.gpu}"

    @property
    def room_for_copies(self) -> float:
        """In bytes, for each kind of copy that is kept through a case: of inputs, weights or state.
        The host's buffers, the references and the variant itself need the rest."""
        return self.memory_bytes / 16

    @property
    def most_cached(self) -> float:
        """The bytes that a library's allocator may hold before it is asked to give back those that
        are free. Emptying it is slow, but the host cannot allocate from it."""
        return self.memory_bytes / 4


@dataclass
class Roundings:
    """What a reference's values have passed through."""

    types: set[int] = field(default_factory=set)  # the ABI's codes, of 16-bit floats
    tf32: bool = False
    terms: int = 0  # of the longest sum in a matrix product on a GPU
    has_watched: bool = False  # under a function mode, which makes some modules take a slower path

    @property
    def narrowest(self) -> int:
        """The ABI's code, or 0 for none. bf16 has a higher code than f16, and fewer digits."""
        return max(self.types, default=TF32 if self.tf32 else 0)


@dataclass
class Usage:
    """What the libraries' allocators did during one call."""

    peak_bytes: int = 0  # the most that they had handed out at once, beyond what they began with
    pooled_bytes: int = 0  # that they took from the driver
    is_known: bool = True


class Library(abc.ABC):
    def __init__(self, module: Any) -> None:
        self.module = module

    @abc.abstractmethod
    def array_types(self) -> tuple[type, ...]: ...

    @abc.abstractmethod
    def layout(self, array: Any) -> Layout:
        """Raises NotPlain. It runs no code that a subclass could bring."""

    @abc.abstractmethod
    def view(self, layout: Layout, pin: int) -> Any:
        """An array in the host's memory, which releases `pin` when it goes."""

    def argument(self, view: Any, name: str, is_constant: bool) -> Any:
        """What a variant is given for an input. Raises Refused if its values would be changed."""
        return view

    def storage(self, array: Any) -> Any:
        """What owns its memory, if this library has allocated that; or else None."""
        return None

    def storage_address(self, storage: Any) -> int:
        return self.layout(storage).span().address

    def holders(self, storage: Any) -> tuple[int, ...]:
        """The storage's reference counts, which grow with whatever else refers to it."""
        return (sys.getrefcount(storage),)

    def lone_storage(self) -> Any:
        """A storage that nothing else refers to, whose counts the others' are compared with."""
        return object()

    def requires_gradient(self, array: Any) -> bool:
        return False

    def trainable(self, view: Any) -> Any:
        """The same array, made to require a gradient if this library has such a thing."""
        return view

    def writable(self, array: Any) -> Any:
        """The same memory, as an array that may be changed in place and still be differentiated."""
        return array

    def note_write(self, array: Any) -> None:
        """Tells the library that the host has changed the array's memory."""
        return None

    def version(self, array: Any) -> object:
        """Something that changes when it is written, if that can be had cheaply."""
        return None

    def settings(self) -> Iterator[tuple[str, object]]:
        """The library's process-wide settings, which would outlast a case, by name."""
        yield from ()

    def is_profiling(self) -> bool:
        return False

    def import_own_needs(self) -> None:
        """Imports, before a fork, what each case would otherwise import for itself."""
        return None

    @contextlib.contextmanager
    def generators_restored(self, place: Place) -> Iterator[None]:
        yield

    def convert(self, array: Any, dtype: Any) -> Any:
        """Always a copy."""
        return array.astype(dtype)

    def restrided(self, array: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        """A view of the memory from its first element on."""
        steps = tuple(step * array.itemsize for step in strides)
        return self.module.lib.stride_tricks.as_strided(array, shape, steps)

    def widen(self, value: Any) -> Any:
        """A reference, or a copy of an argument, made to keep to double precision if need be."""
        return value

    def plain(self, array: Any) -> Any:
        """One of a reference's arrays, without what widen() or a lazy operation has put on it."""
        return array

    @contextlib.contextmanager
    def working_at(self, place: Place) -> Iterator[None]:
        """With the case's device and stream as the current ones."""
        yield

    @contextlib.contextmanager
    def watching(self, place: Place, usage: Usage) -> Iterator[None]:
        """Around one call of a variant. It adds to `usage`, and learns what unburdened() needs."""
        yield

    @contextlib.contextmanager
    def unburdened(self) -> Iterator[None]:
        """Without what working_at() adds to the host's time, as far as the variant allows."""
        yield

    def unburdening(self, call: Callable[[], Any], draw: int) -> Callable[[], Any]:
        """`call` as unburdened() would run it, for single launches on this draw."""
        return call

    @contextlib.contextmanager
    def for_reference(self, precise: bool) -> Iterator[None]:
        """With the arithmetic that the case began with; or if `precise`, with the best."""
        yield

    @contextlib.contextmanager
    def computing(self, in_double: bool, in_tf32: bool, watch: Roundings | None) -> Iterator[None]:
        """With its operations in that arithmetic, as far as this library can be made to."""
        yield

    @contextlib.contextmanager
    def untied(self, seed: int, results: Callable[["Library"], list[Any]]) -> Iterator[None]:
        """With ties in a sort or a top-k broken another way, where any order is right: as in the
        launch's integer `results` if those are valid, and else at random."""
        yield

    @contextlib.contextmanager
    def for_bad_indices(self) -> Iterator[Callable[[Any], Any]]:
        """Gives what moves a value to where an index that is out of range does no harm."""
        yield lambda value: value

    def seed(self, number: int, place: Place) -> None:
        return None

    def random_state(self, place: Place) -> object:
        """Something that changes when random numbers are drawn."""
        return None

    def release_cache(self, place: Place) -> None:
        """Gives back freed memory, if its allocator holds more than `place.most_cached`."""
        return None
