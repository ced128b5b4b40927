"""A problem's inputs, as its own function makes them. A draw is one set of their values."""

import contextlib
import functools
import math
import random
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._arrays import Libraries, layout_of, library_named, library_of
from .._arrays.layout import Layout, NotPlain
from .._arrays.values import altered, corners, misalignment, scaled, with_signs
from .._errors import Refused
from .._problem import Constant, Function, Problem, Skip, Value, names_wanted
from .._trees import Tree, flatten, is_plain_container, unpack


class Draw(NamedTuple):
    number: int = 0
    signed: bool = False  # inputs that have no negative values are given some
    alteration: int = 0  # numbers a change to its floats, where all draws are alike; 0 for none
    altered_input: int = 0  # counted from 1 among the drawn ones, or 0 for all
    scale: int = 1  # of its floats
    model_setting: Hashable = None  # what is different about a graded problem's model

    @property
    def is_usual(self) -> bool:
        """Most launches take turns at these two."""
        return self in (Draw(0), Draw(1))

    @property
    def may_be_undefined(self) -> bool:
        """It goes beyond what the problem was written for."""
        return self.signed or self.scale != 1 or self.model_setting is not None


def seed_for(run_seed: int, purpose: object) -> int:
    return random.Random(f"{run_seed}/{purpose}").getrandbits(31)


def is_array(value: object) -> bool:
    """Whether it is an array that gpuhost can hold."""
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


class Outline(NamedTuple):
    """All that is the same in every draw, in a form that can go to another process."""

    tree: Tree
    libraries: list[str | None]
    layouts: dict[int, Layout]
    misalignments: dict[int, int]
    constants: dict[int, Any]


class Draws:
    """A draw is the leaves of the arguments. Constants, and what is no array, keep their first.
    For a backward pass, the gradients of the results come after them."""

    def __init__(
        self, problem: Problem, params: Mapping[str, Value], libraries: Libraries, seed: int
    ) -> None:
        self._problem, self.params = problem, params
        self._libraries, self._seed = libraries, seed
        self._own_names = names_wanted(problem.inputs, 0, {"seed", "device", "draw"} - set(params))
        self.gradients: dict[int, str] = {}  # the names of the results' gradients
        self._draw_gradients: Callable[[int], list[Any]] = lambda _: []
        self._tree, given = self._call(0)
        self.paths, self.keywords = self._tree.paths(), problem.keywords
        self.count = len(self._tree.branches) - len(problem.keywords)  # of positional arguments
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
        self.settings = [one for i, one in self.constants.items() if i not in self.layouts]
        self.trainable = [
            i
            for i, one in enumerate(self.libraries)
            if problem.trains and one and one.requires_gradient(first[i])
        ]
        self.bytes = sum(one.bytes for one in self.layouts.values())
        # Large ones are made again whenever they are needed.
        self._keeps = self.bytes <= libraries.place.room_for_copies
        self._keeps_all = False
        self._kept = {Draw(): first} if self._keeps else {}
        self._first_glance = None if self._keeps else self._glance(first)

    def outline(self) -> Outline:
        """Of a problem that has no keywords, and does not train."""
        names = [one.module.__name__ if one else None for one in self.libraries]
        return Outline(self._tree, names, self.layouts, self.misalignments, self.constants)

    def _take_outline(self, outline: Outline) -> None:
        """For draws that another process makes."""
        self._tree, names, self.layouts, self.misalignments, self.constants = outline
        self.libraries = [library_named(one) if one else None for one in names]
        self.paths, self.keywords, self.count = self._tree.paths(), (), len(self._tree.branches)
        self.settings, self.trainable, self.gradients = [], [], {}

    @property
    def is_tracked(self) -> bool:
        """Whether a variant's call may be differentiated."""
        return bool(self.trainable or self.gradients)

    def add_gradients(self, names: Sequence[str], make: Callable[[int], list[Any]]) -> None:
        """`make` takes a seed. If the arguments never change then nor do these, so that the host
        still looks for a remembered answer."""
        are_alike = self._problem.in_callers_process or (
            self._glance(self.get(Draw(0))) == self._glance(self.get(Draw(1)))
        )
        seed = seed_for(self._seed, "gradients")
        self._draw_gradients = lambda number: make(seed_for(seed, 0 if are_alike else number))
        first = self._draw_gradients(0)
        self._kept = {Draw(): self._kept[Draw()] + first} if Draw() in self._kept else {}
        self.gradients = dict(enumerate(names, len(self.paths)))
        for index, array in zip(self.gradients, first, strict=True):
            self.libraries.append(library_of(array))
            self.layouts[index], self.misalignments[index] = layout_of(array).detached(), 0
            self.bytes += array.nbytes

    def split(self, leaves: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The positional arguments, and the others."""
        arguments = self._tree.build(leaves)
        named = zip(self.keywords, arguments[self.count :], strict=True)
        return arguments[: self.count], dict(named)

    def bind(self, function: Function, leaves: Iterable[Any]) -> Function:
        positional, keywords = self.split(leaves)
        return functools.partial(function, *positional, **keywords)

    def name(self, index: int, argument_names: Sequence[str] = (), stem: str = "input") -> str:
        if index in self.gradients:
            return self.gradients[index]
        first, *rest = self.paths[index]
        names = dict(enumerate(argument_names)) | dict(enumerate(self.keywords, self.count))
        return names.get(first.key, f"{stem}{first.key}") + "".join(map(str, rest))

    def _call(self, number: int) -> tuple[Tree, list[Any]]:
        seed = seed_for(self._seed, number)
        own = {"seed": seed, "device": self._libraries.place.device, "draw": number}
        while True:
            if not self._problem.in_callers_process:
                self._libraries.seed(seed)
            made = self._problem.inputs(
                **self.params, **{name: own[name] for name in self._own_names}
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
        if len(tree.branches) != len(self._tree.branches) or not all(
            path in made for path in drawn
        ):
            raise Refused("the number of inputs differs from one draw to the next")
        values = [self.constants.get(i, made.get(path)) for i, path in enumerate(self.paths)]
        values += self._draw_gradients(draw.number)
        places = [i for i in self.layouts if i not in self.constants]
        if draw.signed:
            values = changed(values, places, with_signs, "no input lacks negative values")
        if draw.scale != 1:
            scale = functools.partial(scaled, factor=draw.scale)
            values = changed(values, places, scale, "no input is of floats")
        if draw.alteration:
            turn = seed_for(self._problem.serial, draw.alteration) / (1 << 31)
            alter = functools.partial(altered, phase=math.tau * turn)
            places = places[draw.altered_input - 1 :][:1] if draw.altered_input else places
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
        """A cheap fingerprint, to tell whether two draws are the same."""
        return [corners(values[i]) for i in self.layouts if i not in self.constants]

    def keep_unless_repeatable(self) -> None:
        """Keeps every draw, however large, if making one again gives other values. Several cases
        can then share them, though gpuhost has not seeded their generator."""
        if self._glance(self.get(Draw())) != self._glance(self._make(Draw())):
            self._keeps = self._keeps_all = True

    def is_shared(self, index: int) -> bool:
        """Whether get() gives the same object for this input at another call."""
        return self._keeps or index in self.constants or self._problem.in_callers_process

    def get(self, draw: Draw) -> list[Any]:
        """Those that are shared must not be changed."""
        draw = draw._replace(model_setting=None)
        if draw in self._kept:
            return self._kept[draw]
        self._kept = {
            key: one for key, one in self._kept.items() if key.is_usual or self._keeps_all
        }
        values = self._make(draw)
        if draw == Draw() and self._first_glance is not None:
            # A generator that gpuhost has not seeded would not give these again.
            self._keeps, self._first_glance = self._glance(values) != self._first_glance, None
        if self._keeps:
            self._kept[draw] = values
        return values
