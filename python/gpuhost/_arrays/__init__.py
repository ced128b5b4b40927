"""The array libraries behind one interface. Only those that the user has imported are used."""

import contextlib
import importlib
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .._errors import Refused
from .cupy import CuPy
from .jax import Jax
from .layout import Layout, NotPlain
from .library import Library, Place, Roundings
from .numpy import NumPy
from .torch import Torch

KINDS: dict[str, type[Library]] = {"numpy": NumPy, "torch": Torch, "cupy": CuPy, "jax": Jax}


def library_of(value: object) -> Library | None:
    """None if it is no array. No code of the value's own is run."""
    for name, kind in KINDS.items():
        if name in sys.modules and issubclass(type(value), kind(sys.modules[name]).array_types()):
            return kind(sys.modules[name])
    return None


def library_named(name: str) -> Library:
    if name not in KINDS:
        raise Refused(f'there is no library "{name}"; choose from {", ".join(KINDS)}')
    return KINDS[name](importlib.import_module(name))


def layout_of(value: object) -> Layout:
    """Raises NotPlain."""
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
    def generators_restored(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.callback(random.setstate, random.getstate())
            for library in self:
                stack.enter_context(library.generators_restored(self.place))
            yield

    @contextlib.contextmanager
    def for_reference(self, precise: bool) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for library in self:
                stack.enter_context(library.for_reference(precise))
            yield

    @contextlib.contextmanager
    def computing(self, in_double: bool, in_tf32: bool, watch: Roundings | None) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for library in self if in_double or in_tf32 or watch else ():
                stack.enter_context(library.computing(in_double, in_tf32, watch))
            yield

    @contextlib.contextmanager
    def untied(self, seed: int, results: Callable[[Library], list[Any]]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for library in self:
                stack.enter_context(library.untied(seed, results))
            yield

    def release_cache(self) -> None:
        for library in self:
            library.release_cache(self.place)
