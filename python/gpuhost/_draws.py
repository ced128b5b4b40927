"""The draws of a problem's inputs, as its own function makes them."""

import random
from collections.abc import Mapping
from typing import Any, NamedTuple

from ._arrays import Libraries, layout_of, library_of, unpack
from ._arrays.layout import Layout, NotPlain
from ._arrays.values import with_signs
from ._errors import Refused
from ._problem import Constant, Problem, Skip, Value, names_wanted


class Draw(NamedTuple):
    number: int = 0
    signed: bool = False


def seed_for(run_seed: int, purpose: object) -> int:
    return random.Random(f"{run_seed}/{purpose}").getrandbits(31)


class Draws:
    """Constants, and whatever is no array, stay as the first draw had them."""

    def __init__(
        self, problem: Problem, params: Mapping[str, Value], libraries: Libraries, seed: int
    ) -> None:
        self._problem, self._params = problem, params
        self._libraries, self._seed = libraries, seed
        self._own_names = names_wanted(problem.inputs, 0, {"seed", "device", "draw"} - set(params))
        given = self._call(0)
        first = [one.value if isinstance(one, Constant) else one for one in given]
        self.libraries = [library_of(one) for one in first]
        self.layouts = {i: self._layout(first, i) for i, one in enumerate(self.libraries) if one}
        self.constants = {
            i: first[i]
            for i, one in enumerate(given)
            if isinstance(one, Constant) or i not in self.layouts
        }
        self.bytes = sum(one.count * one.type.bytes for one in self.layouts.values())
        # Large ones are made again whenever they are needed.
        self._keeps = self.bytes <= libraries.place.memory_bytes / 16
        self._kept = {Draw(): first} if self._keeps else {}

    def _call(self, number: int) -> list[Any]:
        seed = seed_for(self._seed, number)
        own = {"seed": seed, "device": self._libraries.place.device, "draw": number}
        while True:
            if not self._problem.in_callers_process:
                self._libraries.seed(seed)
            made = self._problem.inputs(
                **self._params, **{name: own[name] for name in self._own_names}
            )
            # A library that it has only now imported was not seeded.
            if not self._libraries.enter():
                return [] if made is None else unpack(made)

    def _layout(self, values: list[Any], index: int) -> Layout:
        try:
            return layout_of(values[index]).detached()
        except NotPlain as what:
            raise Refused(f"input {index} is {what}") from None

    def _make(self, draw: Draw) -> list[Any]:
        values = self._call(draw.number)
        if len(values) != len(self.libraries):
            raise Refused("the number of inputs differs from one draw to the next")
        values = [self.constants.get(i, one) for i, one in enumerate(values)]
        if draw.signed:
            signed = {i: with_signs(one) for i, one in enumerate(values) if i not in self.constants}
            if all(one is None for one in signed.values()):
                raise Skip("no input lacks negative values")
            values = [one if signed.get(i) is None else signed[i] for i, one in enumerate(values)]
        for index, first in self.layouts.items():
            layout = self._layout(values, index)
            if not layout.is_like(first) or not layout.has_strides(first.strides):
                raise Refused(
                    f"input {index} is {first} in one draw, and {layout} or otherwise laid out in "
                    "another; mark it as gpuhost.constant"
                )
        return values

    def is_shared(self, index: int) -> bool:
        """Whether get() gives the same object for this input at another call."""
        return self._keeps or index in self.constants or self._problem.in_callers_process

    def get(self, draw: Draw) -> list[Any]:
        """Those that are shared must not be changed."""
        if draw in self._kept:
            return self._kept[draw]
        self._kept = {key: one for key, one in self._kept.items() if key in (Draw(0), Draw(1))}
        values = self._make(draw)
        if self._keeps:
            self._kept[draw] = values
        return values
