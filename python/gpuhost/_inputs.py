"""The host's buffers for the arrays among a variant's arguments."""

from collections.abc import Sequence
from typing import Any

from . import _abi as abi
from ._arrays import layout_of
from ._arrays.library import Library
from ._draws import Draw, Draws
from ._errors import Refused
from ._host import Buffer, Host
from ._problem import Variant


class Inputs:
    def __init__(
        self, host: Host, draws: Draws, variant: Variant, arguments: Sequence[str]
    ) -> None:
        self._host, self._draws = host, draws
        self._names = {index: draws.name(index, arguments) for index in draws.layouts}
        self.names = list(self._names.values())
        in_place = self._named(variant.in_place, "in_place")
        clobbered = self._named(variant.clobbers, "clobbers")
        self._buffers: dict[int, Buffer] = {}
        for index, layout in draws.layouts.items():
            name = self._names[index]
            if index in in_place and index in clobbered:
                raise Refused(f"{name} is in both in_place, which is compared, and clobbers")
            if index in in_place and not layout.is_packed:
                raise Refused(f"it works on {name} in place, which must then be contiguous")
            role = abi.IN_OUT if index in in_place or index in clobbered else abi.INPUT
            flags = abi.BUFFER_FIXED if index in draws.constants else 0
            flags |= abi.BUFFER_CLOBBERED if index in clobbered else 0
            self._buffers[index] = host.lend(name, role, layout, flags)
        self.in_outs = [self._buffers[index] for index in in_place]  # as the variant names them
        self.store_constants()

    def _named(self, names: Sequence[str], option: str) -> list[int]:
        """A container's name stands for all the arrays in it."""
        indices = []
        for name in names:
            inner = name + ".", name + "["
            found = [i for i, one in self._names.items() if one == name or one.startswith(inner)]
            if not found:
                raise Refused(f"{option} names {name}, and its arrays are {', '.join(self.names)}")
            indices += found
        return indices

    def views(self, chosen: Library | None) -> list[Any]:
        """The arguments of a launch."""
        return self._draws.arguments(
            self._host.view(self._buffers[i], chosen or library)
            if library
            else self._draws.constants[i]
            for i, library in enumerate(self._draws.libraries)
        )

    def store_constants(self) -> None:
        for index, buffer in self._buffers.items():
            if index in self._draws.constants:
                self._host.store(buffer.handle, layout_of(self._draws.constants[index]).span())

    def store(self, draw: Draw) -> None:
        values = self._draws.get(draw)
        for index, buffer in self._buffers.items():
            if index not in self._draws.constants:
                self._host.store(buffer.handle, layout_of(values[index]).span())
