"""The arrays that a launch returns, on their way into the host's outputs."""

from collections.abc import Sequence
from typing import Any

from .._arrays import library_of
from .._arrays.layout import Layout
from .._arrays.library import Library
from .._errors import Wrong
from .._host import Buffer, Host


def layout_remark(name: str, layout: Layout, references: Layout) -> str:
    """Empty if the two are laid out alike. Raises Wrong."""
    strides = f"the strides {list(layout.strides)}, and the reference's {list(references.strides)}"
    if layout.overlaps and not references.overlaps:
        raise Wrong(f"elements of {name} share their memory: it has {strides}")
    is_alike = layout.order == references.order or references.overlaps
    return "" if is_alike else f"{name} has {strides}"


class Poisoner:
    """Poisons what is about to be freed, so that no allocator can hand a later launch its answer.
    What anything else still refers to, such as a weight or the caller's buffer, is left alone."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._held: dict[int, tuple[Library, Any]] = {}
        self._arrays: list[tuple[int, Buffer, Layout]] = []
        self._when_alone: dict[type, tuple[int, ...]] = {}

    def hold(
        self, buffers: Sequence[Buffer], arrays: Sequence[Any], layouts: Sequence[Layout]
    ) -> None:
        for buffer, array, layout in zip(buffers, arrays, layouts, strict=True):
            library = library_of(array)
            storage = library.storage(array) if library and layout.writable else None
            if library and storage is not None:
                self._held[id(storage)] = library, storage
                self._arrays.append((id(storage), buffer, layout.unowned()))

    def _is_alone(self, held: tuple[Library, Any]) -> bool:
        library = held[0]
        if type(library) not in self._when_alone:
            lone = library, library.lone_storage()
            self._when_alone[type(library)] = library.holders(lone[1])
        return library.holders(held[1]) == self._when_alone[type(library)]

    def poison(self) -> None:
        """Once the caller has let go of the arrays."""
        try:
            for key, buffer, layout in self._arrays:
                if self._is_alone(self._held[key]):
                    self._host.poison(buffer, layout)
        finally:
            self._held, self._arrays = {}, []
