"""What the package needs of an array library."""

import abc
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .layout import Layout


@dataclass(frozen=True)
class Place:
    """Where a case runs."""

    gpu: int | None
    stream: int = 0
    memory_bytes: int = 0
    is_default: bool = False  # for new arrays, in a library that puts them on the CPU unless told

    @property
    def device(self) -> str:
        return "cpu" if self.gpu is None else f"cuda:{self.gpu}"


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

    def convert(self, array: Any, dtype: Any) -> Any:
        """Always a copy."""
        return array.astype(dtype)

    def widen(self, value: Any) -> Any:
        """What is no array, in double precision if this library knows how; or as it was."""
        return value

    @contextlib.contextmanager
    def working_at(self, place: Place) -> Iterator[None]:
        yield

    @contextlib.contextmanager
    def for_reference(self, precise: bool) -> Iterator[None]:
        """With the arithmetic that the case began with; or if `precise`, with the best."""
        yield

    def seed(self, number: int, place: Place) -> None:
        return None

    def random_state(self, place: Place) -> object:
        """Something that changes when random numbers are drawn."""
        return None

    def release_cache(self, place: Place) -> None:
        """Gives back freed memory, if it is so much that the host may come to need it."""
        return None
