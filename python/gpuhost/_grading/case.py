"""The case of one solution, or of a model as its own solution. Its inputs and its references come
from another process."""

import contextlib
import enum
import functools
from collections.abc import Iterator
from typing import Any

from .. import _abi as abi
from .._arrays.values import copied, is_finite
from .._case.case import Around, Case
from .._case.draws import Draw
from .._case.judge import Judge, Shared
from .._case.weights import Weights
from .._host import Host
from .._problem import Function, Problem, Skip, Variant
from .compilers import Compilers
from .kernelbench import Files
from .model import Setting
from .remote import ReferenceFailed, RemoteDraws, RemoteReference
from .request import Step, Steps
from .state import Slot, State, caches_in, tensors_of
from .weights import Changes, Matching, Readings, changed

# The factor on the inputs of one last launch. From [0, 1), it takes them past 88, where exp()
# overflows in f32, so it shows a softmax that subtracts no maximum.
LARGE = 100


class Variation(enum.IntEnum):
    """See host/worker/buffers/draws.hpp."""

    NONE = 0
    CARRIED_STATE = 1
    CHANGED_WEIGHTS = 2
    CHANGED_WEIGHTS_ANEW = 3
    LARGE_INPUTS = 4


class GradedCase(Case):
    def __init__(
        self,
        files: Files,
        peer: int,
        steps: Steps,
        compilers: Compilers,
        host: Host,
        problem: Problem,
        variant: Variant,
    ) -> None:
        super().__init__(host, problem, variant)
        self._files, self._steps, self._compilers = files, steps, compilers
        self._reference = RemoteReference(host, peer, steps)
        self._state: tuple[State, set[Slot]] | None = None  # and the caches that it spares
        self._changes = Changes()
        self._undo = contextlib.ExitStack()  # what the last draw has changed
        self._is_measuring = False
        self._grade: dict[str, Any] = {}

    @contextlib.contextmanager
    def _assigning_blame(self) -> Iterator[None]:
        try:
            yield
        except ReferenceFailed:
            if self._steps.current != Step.LARGE_INPUTS:
                self._steps.enter(Step.PROBLEM)
            raise
        except Exception as error:
            if error is self._files.extensions.failure:
                self._steps.enter(Step.COMPILE)
            raise

    def _tell(self, **news: Any) -> None:
        self._grade |= news
        self.host.report_grade(self._grade)

    def _tell_of_weights(self, changes: Changes | None) -> None:
        """Reports which weights the next launch changes, if any. The host drops the report if that
        launch fails."""
        every = [name for name, _, _ in self._matching.changes().models]
        if self._files.has_solution:
            untested = changes.untested if changes else every
            self._tell(changed_weights=changes is not None, untested_weights=untested)

    def set_up(self, shared: Shared, around: Around) -> None:
        self._compilers.resume()
        with self._assigning_blame():
            super().set_up(shared, around)
            self._find_state()
        self._tell_of_weights(None)

    def _set_up_problem(self, shared: Shared) -> None:
        outline, survey, self._traits = self._reference.describe()
        self._draws = RemoteDraws(outline, self._reference)
        self._judge = Judge(self.host, self._problem, self._draws, self._libraries)
        self._judge.compare_with(self._reference, survey)
        self._weights = Weights(None, None, self.host.place)  # none is shared with the reference

    def _variants_function(self) -> Function:
        self._steps.enter(Step.IMPORT)
        self._files.load_solution(self.host.place.device)
        return self._placed(self._files.build())

    def _placed(self, model: Any) -> Function:
        place, names = self.host.place, vars(self._files.module)
        placed: Function = self._files.move(model, place.device, self._traits.plain_sizes)
        self._matching = Matching(self._traits.tensors, placed, tensors_of(placed, names))
        if self._traits.has_state:
            self._state = State(placed, names, place.room_for_copies), set()
        abi.library().gpuhost_restart_timeout()
        self._steps.enter(Step.LAUNCH)
        return placed

    def _find_state(self) -> None:
        def call() -> list[Any]:
            assert self._outputs is not None
            return list(map(copied, self._outputs.arrays_in(self._inputs.bind(self._call)())))

        if self._state is not None:
            self._inputs.store(Draw())
            self._state = self._state[0], caches_in(self._state[0], call)

    def _build_anew(self) -> None:
        """Puts a new instance of the solution in its place for one draw. No launch has seen its
        weights, and its constructor is watched for what it computes from them."""
        first = self._call, self._state, self._matching

        def go_back() -> None:
            self._call, self._state, self._matching = first

        self._undo.callback(go_back)  # since this one may keep what it makes of the changed values
        with Readings() as readings:
            model = self._files.build()
        self._call = functools.partial(self._placed(model))
        self._changes = self._matching.changes(readings.looks)

    def reset(self) -> None:
        if self._state is None:
            raise Skip("it has no state")
        state, caches = self._state
        state.restore(caches)

    def _draw_for(self, number: int, flags: int) -> Draw:
        """Each variation has a draw of its own, the same for every solution."""
        variation, draw = Variation(flags >> 1 & 7), super()._draw_for(number, flags)
        self._steps.enter(Step.LARGE_INPUTS if variation is Variation.LARGE_INPUTS else Step.LAUNCH)
        if variation is Variation.NONE:
            return draw._replace(number=2) if draw.signed else draw
        draw = Draw(2 + variation)
        if variation is Variation.LARGE_INPUTS:
            return draw._replace(scale=LARGE)
        if variation is Variation.CARRIED_STATE:
            if self._state is None:
                raise Skip("it has no state")
            return draw._replace(model_setting=Setting(is_second_call=True))
        self._tell_of_weights(None)
        if variation is Variation.CHANGED_WEIGHTS:
            self._changes = self._matching.changes()
        else:
            self._build_anew()
        if not self._changes.models:
            raise Skip("it has no such weights")
        return draw._replace(model_setting=Setting(tuple(self._changes.models)))

    def draw(self, number: int, flags: int) -> None:
        self._undo.close()
        # Compilers pause from the second launch, since the first may wait for one, until the draws
        # that are signed or vary the model, which are not timed.
        is_measuring = self._launched and not flags & 0xFF
        if is_measuring != self._is_measuring:
            self._is_measuring = is_measuring
            if is_measuring:
                self._compilers.pause()
            else:
                self._compilers.resume()
        with self._assigning_blame():
            super().draw(number, flags)
            setting = self._draw.model_setting
            if isinstance(setting, Setting) and setting.is_second_call:
                self._launch()
                self._tell(carried_state=True)
            elif setting is not None:
                self._tell_of_weights(self._changes)
                self._undo.enter_context(
                    changed(self._matching.tensors, self._changes.solutions, self.host.seed)
                )

    def launch(self) -> None:
        try:
            super().launch()
        except Exception:
            with self._assigning_blame():
                raise

    def verify(self) -> None:
        if self._draw.scale != 1:
            self._tell(overflows=not all(is_finite(self._view(one)) for one in self._tolerances))
            return
        with self._assigning_blame():
            super().verify()
