"""The array libraries behind one interface. Only those that the user has imported are used."""

import contextlib
import importlib
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from .._errors import Refused
from .cupy import CuPy
from .jax import Jax
from .layout import Layout, NotPlain
from .library import Library, Place, Roundings, Usage
from .numpy import NumPy
from .torch import Torch

KINDS: dict[str, type[Library]] = {"numpy": NumPy, "torch": Torch, "cupy": CuPy, "jax": Jax}


def library_of(value: object) -> Library | None:
    """None if it is no array. No code of the value's own is run."""
    for name in filter(sys.modules.__contains__, KINDS):
        library = KINDS[name](sys.modules[name])
        if issubclass(type(value), library.array_types()):
            return library
    return None


def is_profiled() -> bool:
    """Whether a library's profiler is recording, and so is using CUPTI."""
    return any(library_named(name).is_profiling() for name in KINDS if name in sys.modules)


def library_named(name: str) -> Library:
    if name not in KINDS:
        raise Refused(f'there is no library "{name}"; choose from {", ".join(KINDS)}')
    return KINDS[name](importlib.import_module(name))


def layout_of(value: object) -> Layout:
    """Raises NotPlain. A Layout stands for an array that no library holds."""
    if type(value) is Layout:
        return value
    library = library_of(value)
    if library is None:
        raise NotPlain("None" if value is None else f"a {type(value).__name__}, which is no array")
    return library.layout(value)


def import_own_needs() -> None:
    for name in KINDS:
        if name in sys.modules:
            library_named(name).import_own_needs()


def versions() -> Iterator[tuple[str, str]]:
    yield "python", sys.version.split()[0]
    for name in (*KINDS, "triton"):
        if name in sys.modules:
            yield name, str(getattr(sys.modules[name], "__version__", ""))


class Libraries:
    """The imported libraries, set to work at one place until this is closed."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self._entered: dict[str, Library] = {}
        self._stack = contextlib.ExitStack()

    def __iter__(self) -> Iterator[Library]:
        return iter(self._entered.values())

    def enter(self) -> bool:
        """Takes in those imported since the last call, and says whether there were any."""
        names = [name for name in KINDS if name in sys.modules and name not in self._entered]
        for name in names:
            library = self._entered[name] = library_named(name)
            self._stack.enter_context(library.working_at(self.place))
        return bool(names)

    def close(self) -> None:
        self._stack.close()

    def seed(self, number: int) -> None:
        random.seed(number)
        for library in self:
            library.seed(number, self.place)

    @contextlib.contextmanager
    def _in_each(self, context: Callable[[Library], AbstractContextManager[Any]]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for library in self:
                stack.enter_context(context(library))
            yield

    @contextlib.contextmanager
    def generators_restored(self) -> Iterator[None]:
        state = random.getstate()
        try:
            with self._in_each(lambda library: library.generators_restored(self.place)):
                yield
        finally:
            random.setstate(state)

    @contextlib.contextmanager
    def watching(self) -> Iterator[Usage]:
        """A library that the variant has imported for itself counts too."""
        usage = Usage()
        with contextlib.ExitStack() as stack:
            for name in filter(sys.modules.__contains__, KINDS):
                library = self._entered.get(name) or library_named(name)
                stack.enter_context(library.watching(self.place, usage))
            yield usage

    def unburdened(self) -> AbstractContextManager[None]:
        return self._in_each(lambda library: library.unburdened())

    def unburdening(self, call: Callable[[], Any], draw: int) -> Callable[[], Any]:
        for library in self:
            call = library.unburdening(call, draw)
        return call

    def for_reference(self, precise: bool) -> AbstractContextManager[None]:
        return self._in_each(lambda library: library.for_reference(precise))

    def computing(
        self, in_double: bool, in_tf32: bool, watch: Roundings | None
    ) -> AbstractContextManager[None]:
        if not (in_double or in_tf32 or watch):
            return contextlib.nullcontext()
        return self._in_each(lambda library: library.computing(in_double, in_tf32, watch))

    def untied(
        self, seed: int, results: Callable[[Library], list[Any]]
    ) -> AbstractContextManager[None]:
        return self._in_each(lambda library: library.untied(seed, results))

    def release_cache(self) -> None:
        for library in self:
            library.release_cache(self.place)
