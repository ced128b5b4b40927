"""The host's buffers for the arrays among a variant's arguments."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import _abi as abi
from .._arrays import layout_of
from .._arrays.jax import Jax
from .._arrays.layout import Layout
from .._arrays.library import Library
from .._errors import Refused
from .._host import Buffer, Host
from .._problem import Function, Variant
from .draws import Draw, Draws


def stands_for(name: str, array: str) -> bool:
    """A container's name stands for all the arrays in it."""
    return array == name or array.startswith((name + ".", name + "["))


def refuse_unknown(option: str, unknown: Sequence[str], arrays: Sequence[str]) -> None:
    if unknown:
        raise Refused(f"{option} names {unknown[0]}, and its arrays are {', '.join(arrays)}")


class Held(NamedTuple):
    """The arrays of a launch, while the host has the drawn ones at these addresses."""

    addresses: list[int]
    views: dict[int, Any]
    values: list[Any]  # with the constants that are no arrays


class Inputs:
    """`signatures` are the names that the variant, and others, give to their arguments."""

    def __init__(
        self,
        host: Host,
        draws: Draws,
        variant: Variant,
        signatures: Sequence[Sequence[str]],
        chosen: Library | None,
    ) -> None:
        self._host, self._draws, self._chosen = host, draws, chosen
        whole = next((one for one in signatures if len(one) >= draws.count), signatures[0])
        self._names = {index: draws.name(index, whole) for index in draws.layouts}
        self._spellings = [whole, *signatures, ()]
        self.names = [one for i, one in self._names.items() if i not in draws.gradients]
        self.trainable_names = [self._names[index] for index in draws.trainable]
        self.settings = draws.settings
        self._in_place = in_place = self._named(variant.in_place)
        refuse_unknown("in_place", self._unknown(variant.in_place), self.names)
        self.clobbered_outputs = self._unknown(variant.clobbers)
        in_clobbers = self._named(variant.clobbers)
        clobbered = [index for index in in_clobbers if index not in in_place]
        # Autograd refuses an in-place change to a leaf, so the variant gets an alias of each.
        self._aliased = in_place + clobbered if draws.is_tracked else []
        clobbered += draws.gradients
        self._buffers: dict[int, Buffer] = {}
        for index, layout in draws.layouts.items():
            name = self._names[index]
            if index in in_place and not layout.is_packed:
                raise Refused(f"it works on {name} in place, which must then be contiguous")
            if index in in_place and index in in_clobbers and not draws.is_tracked:
                raise Refused(f"{name} is in both in_place, which is compared, and clobbers")
            role = abi.IN_OUT if index in in_place or index in clobbered else abi.INPUT
            flags = abi.BUFFER_FIXED if index in draws.constants else 0
            flags |= abi.BUFFER_CLOBBERED if index in clobbered else 0
            # JAX makes no misaligned arrays, and takes none.
            is_jax = isinstance(chosen or draws.libraries[index], Jax)
            offset = 0 if is_jax else draws.misalignments[index]
            self._buffers[index] = host.lend(name, role, layout, flags, offset)
        self.in_outs = [self._buffers[index] for index in in_place]  # as the variant names them
        self.clobbered_in_outs = [self._buffers[i] for i in in_place if i in in_clobbers]
        self._store_constants()
        self._drawn = [index for index in self._buffers if index not in draws.constants]
        views = {index: self._view(index) for index in self._buffers}
        # The host moves inputs to new addresses to defeat a cache, and then back to their first.
        self._home = self._away = self._held = self._held_by(views)

    def _named(self, names: Sequence[str]) -> list[int]:
        indices = []
        for name in names:
            for spelling in self._spellings:
                spelled = {index: self._draws.name(index, spelling) for index in self._names}
                if found := [index for index, one in spelled.items() if stands_for(name, one)]:
                    indices += found
                    break
        return list(dict.fromkeys(indices))

    def _unknown(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if not self._named([name])]

    def _library(self, index: int) -> Library:
        library = self._chosen or self._draws.libraries[index]
        assert library is not None
        return library

    def _view(self, index: int) -> Any:
        buffer, library = self._buffers[index], self._library(index)
        view = self._host.view(buffer, library)
        view = library.argument(view, buffer.name, is_constant=index in self._draws.constants)
        return library.trainable(view) if index in self._draws.trainable else view

    def _addresses(self) -> list[int]:
        return [abi.Buffer.from_address(self._buffers[index].handle).data for index in self._drawn]

    def _held_by(self, views: dict[int, Any]) -> Held:
        values = {**self._draws.constants, **views}
        return Held(self._addresses(), views, [values[index] for index in range(len(values))])

    @property
    def drawn(self) -> list[Any]:
        return [self._held.views[index] for index in self._drawn]

    @property
    def leaves(self) -> list[Any]:
        """Those that require a gradient."""
        return [self._held.views[index] for index in self._draws.trainable]

    @property
    def gradients(self) -> list[Any]:
        """Of the results."""
        return [self._held.views[index] for index in self._draws.gradients]

    def call(self, function: Function, on_copies: bool = False) -> tuple[Any, list[Any]]:
        """What it returns, and the arrays that it has worked on in place."""
        values = list(self._held.values)
        for index in self._aliased:
            view = values[index]
            values[index] = view.clone() if on_copies else self._library(index).writable(view)
        return self._draws.bind(function, values)(), [values[index] for index in self._in_place]

    def bind(self, function: Function) -> Callable[[], Any]:
        """Until the next draw."""
        if self._aliased:
            return lambda: self.call(function)[0]
        return self._draws.bind(function, self._held.values)

    def lends_overlap_to(self, layout: Layout) -> bool:
        """Whether it is a view of an input whose own elements overlap."""
        spans = [one.layout.span() for one in self._buffers.values() if one.like.overlaps]
        return any(0 <= layout.address - one.address < one.bytes for one in spans)

    def _store_constants(self) -> None:
        for index, buffer in self._buffers.items():
            if index in self._draws.constants:
                self._host.store(buffer.handle, layout_of(self._draws.constants[index]).span())

    def store_first(self) -> None:
        """The first draw and the constants, around a call that the host knows nothing of."""
        self.store(Draw())
        self._store_constants()

    def store(self, draw: Draw) -> None:
        addresses = self._addresses()
        if addresses not in (self._home.addresses, self._away.addresses):
            moved = {index: self._view(index) for index in self._drawn}
            self._away = self._held_by({**self._home.views, **moved})
        self._held = self._home if addresses == self._home.addresses else self._away
        values = self._draws.get(draw)
        for index in self._drawn:
            self._host.store(self._buffers[index].handle, layout_of(values[index]).span())
            self._library(index).note_write(self._held.views[index])
