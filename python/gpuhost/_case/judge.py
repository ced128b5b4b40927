"""What says whether a launch is right: a problem's reference, or its own check."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .. import _abi as abi
from .._arrays import Libraries
from .._arrays.library import Roundings
from .._host import Buffer, Host
from .._problem import Function, Problem, Tolerance, Value
from .check import Check
from .comparison import AnyReference, Comparison
from .draws import Draw, Draws
from .reference import Reference, Survey
from .results import Results

if TYPE_CHECKING:
    from .._training.derivative import Derivative


@dataclass
class Shared:
    """What the cases of one process have learnt of their reference."""

    surveys: dict[str, Survey] = field(default_factory=dict)  # by the values of the parameters
    derivative: "Derivative | None" = None  # only in bench, whose cases have the same modules


class Judge:
    """If bench was given neither, it passes everything, and the result is marked unverified."""

    def __init__(self, host: Host, problem: Problem, draws: Draws, libraries: Libraries) -> None:
        self._host, self._problem, self._draws, self._libraries = host, problem, draws, libraries
        self.results: Results | None = None  # that a launch must give
        self.derivative: Derivative | None = None
        self.reference: AnyReference | None = None
        self._comparison: Comparison | None = None
        self._check: Check | None = None

    @property
    def can_judge(self) -> bool:
        return self._comparison is not None or self._check is not None

    def differentiate(
        self,
        function: Function,
        params: Mapping[str, Value],
        whose: str,
        known: "Derivative | None" = None,
    ) -> "Derivative":
        """A launch must give the gradients that `function` has."""
        from .._training.derivative import derivative_of

        libraries, watch = self._libraries, Roundings()
        with libraries.for_reference(precise=False), libraries.computing(False, False, watch):
            self.derivative = known or derivative_of(function, params, self._draws, whose, watch)
        self.derivative.add_gradients_to(self._draws)
        self.results = self.derivative.results
        return self.derivative

    def use_reference(
        self, function: Function, params: Mapping[str, Value], backward: bool, shared: Shared
    ) -> None:
        parts = function, params, self._draws, self._libraries
        if backward:
            from .._training.derivative import DifferentiatedReference

            derivative = self.differentiate(function, params, "the reference's", shared.derivative)
            shared.derivative = derivative if self._problem.in_callers_process else None
            reference: Reference = DifferentiatedReference(*parts, derivative)
        else:
            reference = Reference(*parts)
        if self._problem.check is not None:
            self._take_reference(reference, reference.results())
            return
        point = repr((self._draws.params, params, backward))
        if point not in shared.surveys:
            known = self.derivative.roundings if self.derivative else None
            shared.surveys[point] = reference.survey(known)
            self._libraries.release_cache()
        self.compare_with(reference, shared.surveys[point])

    def _take_reference(self, reference: AnyReference, results: Results) -> None:
        self.reference, self._references_results = reference, results
        self.results = self.results or results

    def compare_with(self, reference: AnyReference, survey: Survey) -> None:
        self._take_reference(reference, survey.results)
        self._comparison = Comparison(
            self._host, reference, survey, self._libraries, self._problem.graded
        )

    def use_check(self, function: Function, params: Mapping[str, Value], results: Results) -> None:
        self.results = results
        self._check = Check(function, params, results, self._draws, self._libraries)

    def require_shapes(self, draw: Draw) -> None:
        assert self.reference is not None
        self.reference.require_shapes(draw, self._references_results)

    def judge(
        self,
        draw: Draw,
        tolerances: Mapping[Buffer, Tolerance | None],
        view: Callable[[Buffer], Any],
    ) -> None:
        """Raises Wrong. The buffers are the results, and then the gradients."""
        if self._check is not None:
            is_damaged = self._host.wants(abi.WANTS_VERDICT)
            judge = self._check.judge_damaged if is_damaged else self._check.judge
            judge(list(map(view, tolerances)), draw)
        elif self._comparison is not None:
            self._comparison.compare(draw, tolerances)
