"""The draws of a problem's inputs, as its own function makes them."""

import contextlib
import functools
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ._arrays import Libraries, layout_of, library_of
from ._arrays.layout import Layout, NotPlain
from ._arrays.values import altered, corners, misalignment, with_signs
from ._errors import Refused
from ._problem import Constant, Problem, Skip, Value, names_wanted
from ._trees import Tree, flatten, is_plain_container, unpack


class Draw(NamedTuple):
    number: int = 0
    signed: bool = False
    alteration: int = 0


def seed_for(run_seed: int, purpose: object) -> int:
    return random.Random(f"{run_seed}/{purpose}").getrandbits(31)


def is_array(value: object) -> bool:
    """One that gpuhost can hold."""
    with contextlib.suppress(NotPlain):
        return bool(layout_of(value))
    return False


def holds_arrays(value: object) -> bool:
    if not is_plain_container(value):
        return False
    leaves = flatten(value, is_plain_container)[1]
    return any(isinstance(one, Constant) or is_array(one) for one in leaves)


def flatten_arguments(arguments: Sequence[Any]) -> tuple[Tree, list[Any]]:
    """A container that holds no array is passed on as it is."""
    given = list(arguments)
    return flatten(given, lambda one: one is given or holds_arrays(one))


def opened(value: Any) -> Any:
    """With each Constant moved down to the arrays that it holds."""
    if not isinstance(value, Constant):
        return value
    tree, leaves = flatten(value.value, holds_arrays)
    return tree.build(opened(one) if isinstance(one, Constant) else Constant(one) for one in leaves)


def changed(
    values: list[Any], places: Iterable[int], change: Callable[[Any], Any], why_not: str
) -> list[Any]:
    """`change` gives None for a value that it leaves alone."""
    made = {place: change(values[place]) for place in places}
    if all(one is None for one in made.values()):
        raise Skip(why_not)
    return [one if made.get(place) is None else made[place] for place, one in enumerate(values)]


class Draws:
    """A draw is the leaves of the arguments. Constants, and what is no array, keep their first."""

    def __init__(
        self, problem: Problem, params: Mapping[str, Value], libraries: Libraries, seed: int
    ) -> None:
        self._problem, self._params = problem, params
        self._libraries, self._seed = libraries, seed
        self._own_names = names_wanted(problem.inputs, 0, {"seed", "device", "draw"} - set(params))
        self._tree, given = self._call(0)
        self.paths, self.count = self._tree.paths(), len(self._tree.branches)
        first = [one.value if isinstance(one, Constant) else one for one in given]
        self.libraries = [
            library_of(one) if len(path) == 1 or is_array(one) else None
            for path, one in zip(self.paths, first, strict=True)
        ]
        self.layouts = {i: self._layout(first, i) for i, one in enumerate(self.libraries) if one}
        self.misalignments = {i: misalignment(first[i]) for i in self.layouts}
        self.constants = {
            i: first[i]
            for i, one in enumerate(given)
            if isinstance(one, Constant) or i not in self.layouts
        }
        self.bytes = sum(one.count * one.type.bytes for one in self.layouts.values())
        # Large ones are made again whenever they are needed.
        self._keeps = self.bytes <= libraries.place.memory_bytes / 16
        self._kept = {Draw(): first} if self._keeps else {}
        self._first_glance = None if self._keeps else self._glance(first)

    def arguments(self, leaves: Iterable[Any]) -> list[Any]:
        return list(self._tree.build(leaves))

    def name(self, index: int, argument_names: Sequence[str] = (), stem: str = "input") -> str:
        first, *rest = self.paths[index]
        known = first.key < len(argument_names)
        return (argument_names[first.key] if known else f"{stem}{first.key}") + "".join(
            map(str, rest)
        )

    def _call(self, number: int) -> tuple[Tree, list[Any]]:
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
                tree, leaves = flatten_arguments([] if made is None else unpack(made))
                return flatten_arguments(tree.build(map(opened, leaves)))

    def _layout(self, values: list[Any], index: int) -> Layout:
        try:
            return layout_of(values[index]).detached()
        except NotPlain as what:
            raise Refused(f"{self.name(index, stem='input ')} is {what}") from None

    def _make(self, draw: Draw) -> list[Any]:
        tree, leaves = self._call(draw.number)
        made = dict(zip(tree.paths(), leaves, strict=True))
        drawn = [path for i, path in enumerate(self.paths) if i not in self.constants]
        if len(tree.branches) != self.count or not all(path in made for path in drawn):
            raise Refused("the number of inputs differs from one draw to the next")
        values = [self.constants.get(i, made.get(path)) for i, path in enumerate(self.paths)]
        places = [i for i in self.layouts if i not in self.constants]
        if draw.signed:
            values = changed(values, places, with_signs, "no input lacks negative values")
        if draw.alteration:
            alter = functools.partial(altered, phase=draw.alteration)
            with self._libraries.for_reference(precise=False):  # in which NumPy gives no warnings
                values = changed(values, places, alter, "no input can be altered")
        for index, first in self.layouts.items():
            layout = self._layout(values, index)
            if not layout.is_like(first) or not layout.has_strides(first.strides):
                raise Refused(
                    f"{self.name(index, stem='input ')} is {first} in one draw, and {layout} or "
                    "otherwise laid out in another; mark it as gpuhost.constant"
                )
        return values

    def _glance(self, values: list[Any]) -> list[str]:
        return [corners(values[i]) for i in self.layouts if i not in self.constants]

    def is_shared(self, index: int) -> bool:
        """Whether get() gives the same object for this input at another call."""
        return self._keeps or index in self.constants or self._problem.in_callers_process

    def get(self, draw: Draw) -> list[Any]:
        """Those that are shared must not be changed."""
        if draw in self._kept:
            return self._kept[draw]
        self._kept = {key: one for key, one in self._kept.items() if key in (Draw(0), Draw(1))}
        values = self._make(draw)
        if draw == Draw() and self._first_glance is not None:
            # A generator that gpuhost has not seeded would not give these again.
            self._keeps, self._first_glance = self._glance(values) != self._first_glance, None
        if self._keeps:
            self._kept[draw] = values
        return values
