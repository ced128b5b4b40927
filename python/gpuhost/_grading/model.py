"""A problem's own model, as the reference of all its solutions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from .._arrays import Libraries
from .._arrays.library import Roundings
from .._arrays.values import copied
from .._case.draws import Draw, Draws
from .._case.reference import Precision, Reference, Run
from .._problem import Function, Problem
from .._trees import mapped
from .kernelbench import Files, plain_tensors
from .request import Request
from .state import State, tensors_of, training_statistics
from .weights import Held, Look, changed, look_of


class Setting(NamedTuple):
    """A Draw's model_setting."""

    weights: tuple[tuple[str, Look, str], ...] = ()  # that are changed
    is_second_call: bool = False


@dataclass(frozen=True)
class Traits:
    """What a solution's case must know of the model."""

    tensors: dict[str, Held]
    plain_sizes: set[int]  # of the tensors that are plain attributes
    has_state: bool


def draws_for(files: Files, model: Any, libraries: Libraries, request: Request) -> Draws:
    """KernelBench casts every input. Integers are spared if the model takes them for indices."""

    def draws(casts_integers: bool) -> Draws:
        problem = Problem(
            "", inputs=lambda device: files.inputs(device, casts_integers), graded=True
        )
        return Draws(problem, {}, libraries, request.seed)

    sparing = draws(False)
    if request.precision == "as_written" or all(
        one.type.is_inexact for one in sparing.layouts.values()
    ):
        return sparing
    casting = draws(True)
    try:
        casting.bind(model, map(copied, casting.get(Draw())))()
    except (RuntimeError, IndexError, TypeError, ValueError):
        return sparing
    return casting


class ModelReference(Reference):
    """If the model has state, each run starts from that which it was built with."""

    def __init__(self, files: Files, libraries: Libraries, request: Request) -> None:
        self._seed, self._setting = request.seed, Setting()
        place, names = libraries.place, vars(files.module)
        files.load_solution(place.device)
        model = files.move(files.build(), place.device)
        self._tensors = tensors_of(model, names)
        looks = {name: look_of(one) for name, one in self._tensors.items()}
        shapes = {name: tuple(one.shape) for name, one in self._tensors.items()}
        plain_sizes = {one.numel() for _, _, one in plain_tensors(model)}
        first = State(model, names, place.room_for_copies)
        self.draws = draws_for(files, model, libraries, request)
        self.draws.keep_unless_repeatable()
        super().__init__(model, {}, self.draws, libraries)

        self._state: State | None = None
        self._call_once(Draw(0), Precision.OWN)
        moving = first.changes().keys()
        if moving - training_statistics(model) and self._has_state(model, names, first):
            self._state = first

        def is_weight(name: str, one: Any) -> bool:
            """Running statistics count as weights, if a call only reads them."""
            is_statistic = (
                "running_" in name and (id(one), None) not in moving and tensors.get(name) is one
            )
            return isinstance(one, torch.nn.Parameter) or is_statistic

        tensors = tensors_of(model, names)
        held = {
            name: Held(shapes[name], looks[name], bool(looks[name]) and is_weight(name, one))
            for name, one in self._tensors.items()
        }
        self.traits = Traits(held, plain_sizes, self._state is not None)

    def _has_state(self, model: Any, names: dict[str, Any], first: State) -> bool:
        """What one call has changed is only a cache, if it is the same after another call, and
        after a first call on other inputs."""
        second = State(model, names, self._libraries.place.room_for_copies)
        for is_first_call in (False, True):
            if is_first_call:
                first.restore()
            self._call_once(Draw(1), Precision.OWN)
            if second.changes().keys() - training_statistics(model):
                return True
        return False

    def _call(
        self,
        draw: Draw,
        precision: Precision,
        run: Run | None = None,
        watch: Roundings | None = None,
    ) -> Any:
        self._setting = draw.model_setting if isinstance(draw.model_setting, Setting) else Setting()
        if self._state is not None:
            self._state.restore()
        with changed(self._tensors, self._setting.weights, self._seed):
            returned = super()._call(draw, precision, run, watch)
            # A result may be the state itself, or a weight.
            return mapped(copied, returned) if self._state or self._setting.weights else returned

    def _evaluate(self, function: Function, values: Sequence[Any], precision: Precision) -> Any:
        if self._setting.is_second_call:
            super()._evaluate(function, list(map(copied, values)), precision)
        return super()._evaluate(function, values, precision)
