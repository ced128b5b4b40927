"""One case of a Python variant, from setup to teardown."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import _abi as abi
from ._arrays import Libraries, layout_of, library_named, library_of, versions
from ._arrays.jax import Jax
from ._arrays.layout import Layout, NotPlain
from ._arrays.library import Library
from ._check import Check, wanted_by_check
from ._compilers import Fallbacks
from ._draws import Draw, Draws, is_array, seed_for
from ._errors import Refused, Wrong
from ._host import Buffer, Host
from ._inputs import Inputs
from ._problem import (
    Deferred,
    Function,
    Parameter,
    Problem,
    Tolerance,
    Value,
    Variant,
    names_wanted,
    positional_names,
)
from ._reference import Reference, Survey
from ._results import Results
from ._returned import Poisoner, layout_remark
from ._trees import unpack
from ._weights import Weights

# By the values of the parameters. The cases of one process share them.
Surveys = dict[str, Survey]
# Entered before all else in a case, and left after it.
Around = Callable[[Host], contextlib.AbstractContextManager[Any]]


class Case:
    def __init__(self, host: Host, problem: Problem, variant: Variant) -> None:
        self.host, self._problem, self._variant = host, problem, variant
        is_default = not (problem.graded or problem.in_callers_process)
        self._libraries = Libraries(replace(host.place, is_default=is_default))
        self._reference: Reference | None = None
        self._results: Results | None = None
        # One of these judges a launch, unless bench was given neither.
        self._survey: Survey | None = None
        self._check: Check | None = None
        self._outputs: list[Buffer] = []
        self._tolerances: dict[Buffer, Tolerance | None] = {}  # the outputs, and then the in-outs
        self._draw = Draw()
        self._launched = False
        self._returned: Any = None
        self._poisoner = Poisoner(host)
        self._other_layout = ""
        self._endings = contextlib.ExitStack()

    def _params(self, function: Function, positional: int = 0) -> dict[str, Value]:
        declared = self._problem.parameters
        names = names_wanted(function, positional, declared)
        return {name: self.host.value(name, declared[name]) for name in names}

    def _built(self, function: Function | Deferred) -> Function:
        if not isinstance(function, Deferred):
            return function
        seed = functools.partial(self._libraries.seed, seed_for(self.host.seed, "weights"))
        return function.build(self.host.place.device, seed)

    def _note_versions(self) -> None:
        for name, version in versions():
            self.host.uses(name, version)

    def set_up(self, surveys: Surveys, around: Around) -> None:
        problem, variant = self._problem, self._variant
        self._endings.enter_context(around(self.host))
        fallbacks = self._endings.enter_context(Fallbacks())
        self._endings.callback(lambda: self.host.remark(fallbacks.first, self._other_layout))
        self._endings.callback(self._libraries.close)
        self._chosen = library_named(variant.library) if variant.library else None
        self._libraries.enter()
        self._note_versions()
        params = self._params(problem.inputs)
        self._draws = Draws(problem, params, self._libraries, self.host.seed)
        count = self._draws.count
        shared = problem.reference, problem.check, self._draws.constants
        own = variant.function if problem.in_callers_process else None
        self._weights = Weights(shared, own, self.host.place)
        self._endings.callback(self._weights.restore)
        if problem.reference is not None:
            self._survey_reference(self._built(problem.reference), params, surveys)
            self._weights.allow_changes_so_far()

        function = self._built(variant.function)
        self._inputs = Inputs(
            self.host, self._draws, variant, positional_names(function)[:count], self._chosen
        )
        keywords: dict[str, Any] = self._params(function, count)
        for name, values in variant.tune.items():
            keywords[name] = values[self.host.value(name, Parameter(next(iter(values))))]
        self._call = functools.partial(function, **keywords)
        if problem.check is not None:
            self._results = self._results or self._results_of_a_call()
            names = wanted_by_check(problem.check, problem.parameters)
            given = {name: self.host.value(name, problem.parameters[name]) for name in names}
            self._check = Check(problem.check, given, self._results, self._draws, self._libraries)
        if self._results is not None:
            self._lend_outputs(self._results)
        self._returns = bool(self._outputs)
        given_as = [self._chosen] if self._chosen else self._draws.libraries
        self._uses_jax = any(isinstance(one, Jax) for one in given_as)
        if variant.takes_out and (self._outputs or names_wanted(function, count, ["out"])):
            self._call = functools.partial(self._call, out=self._given_outputs(function))
            self._returns = False
        if problem.work is not None:
            self.host.declare(problem.work(**self._params(problem.work)))

    def _survey_reference(self, function: Function, params: object, surveys: Surveys) -> None:
        own_params = self._params(function, self._draws.count)
        self._reference = Reference(function, own_params, self._draws, self._libraries)
        if self._problem.check is not None:
            self._results = self._reference.results()
            return
        point = repr((params, own_params))
        if point not in surveys:
            surveys[point] = self._reference.survey()
            self._libraries.release_cache()
        self._survey = surveys[point]
        self._results = self._survey.results

    def _results_of_a_call(self) -> Results:
        """With no reference, only the variant can show what outputs to lend."""
        if self._variant.takes_out and names_wanted(self._call, self._draws.count, ["out"]):
            raise Refused("it takes out, whose shape only a reference can give")
        self._inputs.store(Draw())
        returned = self._call(*self._inputs.arguments)
        if in_outs := self._inputs.in_outs:
            lent = {buffer.layout.address for buffer in in_outs}
            made = [] if returned is None else unpack(returned)
            returned = [
                *(one for one in made if not (is_array(one) and layout_of(one).address in lent)),
                *(self.host.view(one, self._view_library()) for one in in_outs),
            ]
        results = Results(returned, "its")
        self._inputs.store_constants()  # a change to them must show in a checked launch
        return results

    def _view_library(self) -> Library:
        library = self._chosen or next(filter(None, self._draws.libraries), None)
        library = library or (self._results.library if self._results else None)
        assert library is not None
        return library

    def _given_outputs(self, function: Function) -> Any:
        if not names_wanted(function, self._draws.count, ["out"]):
            raise Refused("out is among its inputs, so name it in in_place, or call it otherwise")
        if self._results is None or not self._outputs:
            raise Refused("it takes out, which needs a result")
        views = [self.host.view(buffer, self._view_library()) for buffer in self._outputs]
        given = tuple(views) if self._inputs.in_outs else self._results.build(views)
        if not isinstance(given, list | tuple):
            return given
        return given[0] if len(given) == 1 else tuple(given) if type(given) is list else given

    def _lend_outputs(self, results: Results) -> None:
        in_outs = self._inputs.in_outs
        count = len(results.layouts) - len(in_outs)
        if count < 0 or not all(
            buffer.like.is_like(one)
            for buffer, one in zip(in_outs, results.layouts[count:], strict=True)
        ):
            raise Refused(
                f"it works in place on {', '.join(str(one.like) for one in in_outs)}, so the "
                "reference's results must end with the same, and they are "
                + ", ".join(map(str, results.layouts))
            )
        # It is for a check to say which elements must be written.
        flags = abi.BUFFER_SPARSE if self._check else 0
        for name, layout in zip(
            results.names(count, self._inputs.names), results.layouts, strict=False
        ):
            self._outputs.append(self.host.lend(name, abi.OUTPUT, layout, flags))
        buffers = self._outputs + in_outs
        own, common = (
            results.tolerances(one.tolerance, [buffer.name for buffer in buffers])
            for one in (self._variant, self._problem)
        )
        self._tolerances = {one: own[i] or common[i] for i, one in enumerate(buffers)}

    def tear_down(self) -> None:
        self._returned = None
        self._endings.close()

    def draw(self, number: int, flags: int) -> None:
        draw = Draw(number, signed=bool(flags & abi.DRAW_SIGNED), alteration=flags >> 8)
        if draw.signed and self._reference is not None:
            self._reference.require_defined(draw)
        self._inputs.store(draw)
        self._draw = draw

    def launch(self) -> None:
        self._launched = True
        self._returned = self._call(*self._inputs.arguments)
        if "jax" in sys.modules:
            sys.modules["jax"].block_until_ready(self._returned)

    def loop(self, calls: int, watched: bool, report: abi.CallReport) -> None:
        """Launches as a caller's loop would, and keeps the last one's results."""
        call, arguments, self._returned = self._call, self._inputs.arguments, None
        uses_jax = self._uses_jax
        # The first few bring the interpreter back into the processor's caches.
        timed = calls if uses_jax else calls - (calls + 1) // 4
        with self._libraries.watching() if watched else self._libraries.unburdened() as usage:
            for _ in range(calls - timed):
                call(*arguments)
            clock, all_but_last = time.perf_counter_ns, iter(range(timed - 1))
            start = clock()
            for _ in all_but_last:
                call(*arguments)
            returned = call(*arguments)
            if uses_jax:
                sys.modules["jax"].block_until_ready(returned)
            end = clock()
        self._returned, report.host_ns = returned, (end - start) * calls / timed
        if usage is not None:
            report.peak_bytes = usage.peak_bytes if usage.is_known and not uses_jax else -1
            report.pooled_bytes, report.orders_itself = usage.pooled_bytes, uses_jax

    def _returned_layout(self, buffer: Buffer, array: object) -> Layout:
        try:
            layout = layout_of(array)
        except NotPlain as what:
            raise Wrong(f"{buffer.name} is {what}") from None
        if not layout.is_like(buffer.like):
            if self._reference is None or self._results is None:
                raise Wrong(f"{buffer.name} is {layout}, and was {buffer.like} at first")
            self._reference.require_shapes(self._draw, self._results)
            raise Wrong(f"{buffer.name} is {layout}, and the reference gives {buffer.like}")
        if layout.gpu != self.host.place.gpu:
            where = "the CPU" if layout.gpu is None else f"GPU {layout.gpu}"
            raise Wrong(f"{buffer.name} is on {where}, and the case on {self.host.place.device}")
        return layout

    def _store_returned(self, results: Results) -> None:
        arrays = results.arrays_in(self._returned, len(self._outputs))
        layouts = list(map(self._returned_layout, self._outputs, arrays))
        if "jax" in sys.modules and isinstance(library_of(arrays[0]), Jax):
            self._uses_jax = True
        for buffer, layout, first in zip(self._outputs, layouts, results.layouts, strict=False):
            if layout.strides != first.strides and not self._inputs.lends_overlap_to(layout):
                self._other_layout = layout_remark(buffer.name, layout, first) or self._other_layout
            self.host.store(buffer.handle, layout)
        self._poisoner.hold(self._outputs, arrays, layouts)

    def collect(self) -> None:
        try:
            if self._results is not None and self._returns:
                self._store_returned(self._results)
        finally:
            self._returned = None
        self._poisoner.poison()

    def verify(self) -> None:
        self._note_versions()
        if not self.host.wants(abi.WANTS_RUN | abi.WANTS_VERDICT):
            self._weights.require_unchanged()
        if self._check is not None:
            arrays = [self.host.view(one, self._view_library()) for one in self._tolerances]
            is_damaged = self.host.wants(abi.WANTS_VERDICT)
            (self._check.judge_damaged if is_damaged else self._check.judge)(arrays, self._draw)
        elif self._reference is not None and self._survey is not None:
            graded = self._problem.graded
            self._reference.compare(self.host, self._draw, self._survey, self._tolerances, graded)
        elif not self._launched:
            raise Wrong("nothing has run")
