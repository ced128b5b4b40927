"""One case of a Python variant, from setup to teardown."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .. import _abi as abi
from .._arrays import Libraries, layout_of, library_named, library_of, versions
from .._arrays.jax import Jax
from .._arrays.library import Library
from .._errors import Refused, Wrong
from .._host import Buffer, Host
from .._problem import (
    PASSES_PARAMETER,
    Function,
    Parameter,
    Problem,
    Skip,
    Tolerance,
    Value,
    Variant,
    names_wanted,
    positional_names,
)
from .._process.compilers import Fallbacks
from .._trees import unpack
from .._triton.steering import Steering
from .check import wanted_by_check
from .draws import Draw, Draws, is_array
from .inputs import Inputs, refuse_unknown
from .judge import Judge, Shared
from .outputs import Outputs
from .results import Results
from .weights import Weights

if TYPE_CHECKING:
    from .._training.passes import Passes

# Entered before all else in a case, and left after it.
Around = Callable[[Host], contextlib.AbstractContextManager[Any]]


class Case:
    """The host calls its public methods, through a Descriptor."""

    def __init__(self, host: Host, problem: Problem, variant: Variant) -> None:
        self.host, self._problem, self._variant = host, problem, variant
        is_default = not (problem.graded or problem.in_callers_process)
        self._libraries = Libraries(replace(host.place, is_default=is_default))
        self._offered = {} if problem.in_callers_process else problem.parameters
        self._has_passes = problem.parameters.get("passes") is PASSES_PARAMETER
        self._passes = host.value("passes", PASSES_PARAMETER) if self._has_passes else "forward"
        self._outputs: Outputs | None = None
        self._training: Passes | None = None
        self._tolerances: dict[Buffer, Tolerance | None] = {}  # the results, and then the gradients
        self._draw = Draw()
        self._launched = False
        self._returned: Any = None
        self._saved_bytes: int | None = None
        self._endings = contextlib.ExitStack()

    def _params(self, function: Function, positional: int = 0) -> dict[str, Value]:
        return self._values(names_wanted(function, positional, self._offered))

    def _values(self, names: list[str]) -> dict[str, Value]:
        return {name: self.host.value(name, self._offered[name]) for name in names}

    def _note_versions(self) -> None:
        for name, version in versions():
            self.host.uses(name, version)

    def _remark(self, fallbacks: Fallbacks) -> None:
        other_layout = self._outputs.other_layout if self._outputs else ""
        self.host.remark(fallbacks.first, other_layout, self._saved_bytes)

    def set_up(self, shared: Shared, around: Around) -> None:
        problem, variant = self._problem, self._variant
        self._endings.enter_context(around(self.host))
        self._endings.callback(self._remark, self._endings.enter_context(Fallbacks()))
        self._endings.callback(self._libraries.close)
        self._chosen = library_named(variant.library) if variant.library else None
        if self._passes != "forward" and (
            variant.takes_out or variant.library not in (None, "torch")
        ):
            raise Skip("a backward pass needs a variant that takes and returns PyTorch's tensors")
        if self._has_passes:
            from .._training.autograd import recording

            self._endings.enter_context(recording())
        self._libraries.enter()
        if self._passes != "forward":
            from .._training.autograd import on_the_cases_stream

            self._endings.enter_context(on_the_cases_stream(self.host.place))
        self._note_versions()
        self._steering = self._endings.enter_context(Steering(self.host))
        with self._steering.aside():
            self._set_up_problem(shared)
        self._set_up_variant(self._variants_function())
        if problem.work is not None:
            self.host.declare(problem.work(**self._params(problem.work)))

    def _set_up_problem(self, shared: Shared) -> None:
        problem, variant = self._problem, self._variant
        self._draws = Draws(problem, self._params(problem.inputs), self._libraries, self.host.seed)
        self._judge = Judge(self.host, problem, self._draws, self._libraries)
        in_common = problem.reference, problem.check, self._draws.constants
        own = variant.function if problem.in_callers_process else None
        self._weights = Weights(in_common, own, self.host.place)
        self._endings.callback(self._weights.restore)
        if (reference := problem.reference) is not None:
            params = self._params(reference, self._draws.count)
            self._judge.use_reference(reference, params, self._passes != "forward", shared)
            self._weights.allow_changes_so_far()

    def _variants_function(self) -> Function:
        return self._variant.function

    def _signatures(self, function: Function) -> list[list[str]]:
        """bench's functions all go by the same names, since they share its options."""
        problem = self._problem
        peers = [one.function for one in problem.variants] if problem.in_callers_process else []
        functions = *peers, function, problem.reference
        return [positional_names(one)[: self._draws.count] for one in functions if callable(one)]

    def _set_up_variant(self, function: Function) -> None:
        problem, variant, count = self._problem, self._variant, self._draws.count
        judge = self._judge
        keywords: dict[str, Any] = self._params(function, count)
        for name, values in variant.tune.items():
            keywords[name] = values[self.host.value(name, Parameter(next(iter(values))))]
        self._call = functools.partial(function, **keywords)
        if self._passes != "forward" and judge.derivative is None:
            judge.differentiate(function, keywords, "its")
        signatures = self._signatures(function)
        self._inputs = Inputs(self.host, self._draws, variant, signatures, self._chosen)
        if problem.check is not None:
            given = self._values(wanted_by_check(problem.check, self._offered))
            judge.use_check(problem.check, given, judge.results or self._results_of_a_call())
        if judge.results is not None:
            self._lend_outputs(function, judge.results)
        else:
            refuse_unknown("clobbers", self._inputs.clobbered_outputs, self._inputs.names)
        self._returns = bool(self._outputs and self._outputs.returned)
        given_as = [self._chosen] if self._chosen else self._draws.libraries
        self._uses_jax = any(isinstance(one, Jax) for one in given_as)
        if variant.takes_out and (self._returns or names_wanted(function, count, ["out"])):
            self._call = functools.partial(self._call, out=self._given_outputs(function))
            self._returns = False

    def _results_of_a_call(self) -> Results:
        """With no reference, only the variant can show what outputs to lend."""
        if self._variant.takes_out and names_wanted(self._call, self._draws.count, ["out"]):
            raise Refused("it takes out, whose shape only a reference can give")
        self._inputs.store_first()
        returned = self._inputs.bind(self._call)()
        if in_outs := self._inputs.in_outs:
            lent = {buffer.layout.address for buffer in in_outs}
            made = [] if returned is None else unpack(returned)
            returned = [
                *(one for one in made if not (is_array(one) and layout_of(one).address in lent)),
                *map(self._view, in_outs),
            ]
        results = Results(returned, "its")
        self._inputs.store_first()  # a change to the constants must show in a checked launch
        return results

    def _view_library(self) -> Library:
        library = self._chosen or next(filter(None, self._draws.libraries), None)
        library = library or (results.library if (results := self._judge.results) else None)
        assert library is not None
        return library

    def _view(self, buffer: Buffer) -> Any:
        return self.host.view(buffer, self._view_library())

    def _given_outputs(self, function: Function) -> Any:
        if not names_wanted(function, self._draws.count, ["out"]):
            raise Refused("out is among its inputs, so name it in in_place, or call it otherwise")
        if self._outputs is None or not self._outputs.returned:
            raise Refused("it takes out, which needs a result")
        return self._outputs.as_argument(self._view_library())

    def _lend_outputs(self, function: Function, results: Results) -> None:
        inputs, judge = self._inputs, self._judge
        self._outputs = outputs = Outputs(
            self.host,
            results,
            inputs,
            is_sparse=self._problem.check is not None,  # which says what must be written
            require_shapes=(lambda: judge.require_shapes(self._draw)) if judge.reference else None,
        )
        if (derivative := judge.derivative) is not None:
            from .._training.passes import Passes

            outputs.lend_gradients(derivative.names(inputs.trainable_names), derivative.layouts)
            self._training = Passes(
                function, self._call, inputs, outputs, derivative, self._endings
            )
            if self._passes == "both":
                self._training.plan_rehearsal(self._problem, self._libraries)
        buffers = outputs.results + outputs.gradients
        own, common = (
            results.tolerances(one.tolerance, [buffer.name for buffer in buffers])
            for one in (self._variant, self._problem)
        )
        self._tolerances = {one: own[i] or common[i] for i, one in enumerate(buffers)}

    def tear_down(self, is_urgent: bool) -> None:
        self._returned = None
        if self._training and self._passes == "backward" and self._launched and not is_urgent:
            with contextlib.suppress(Exception):  # as the case itself will have failed
                self._saved_bytes = self._training.saved_bytes()
        self._endings.close()
        vars(self).clear()  # its arrays are freed now, and not when cycles are next collected

    def _draw_for(self, number: int, flags: int) -> Draw:
        """The flags are as PluginCase::draw packs them."""
        return Draw(number, bool(flags & abi.DRAW_SIGNED), flags >> 16, flags >> 8 & 0xFF)

    def draw(self, number: int, flags: int) -> None:
        draw = self._draw_for(number, flags)
        with self._steering.aside():
            if draw.may_be_undefined and self._judge.reference is not None:
                self._judge.reference.require_defined(draw)
            self._inputs.store(draw)
        self._draw = draw
        if self._training is not None and not self.needs_forward_pass:
            self._training.rehearse()
        self._looped = call = self._bound()
        self._launch = self._libraries.unburdening(call, number) if draw.is_usual else call

    def _bound(self) -> Callable[[], Any]:
        if self._training is None:
            return self._inputs.bind(self._call)
        return self._training.both if self._passes == "both" else self._training.backward

    def dry_run(self) -> None:
        """Finds and compiles the variant's Triton kernels, and launches none of them."""
        tune = self._variant.tune

        def call(values: dict[str, Value]) -> None:
            self._call.keywords.update({name: tune[name][key] for name, key in values.items()})
            if self._passes == "backward":
                self.forward_pass()
            self._bound()()

        self._steering.dry_run(call, bool(tune))

    @property
    def needs_forward_pass(self) -> bool:
        """Before every launch, and every call of a loop. A backward pass runs on its graph, and a
        random variant's rehearsal holds for one call. Any other's holds for a whole draw."""
        rehearsal = self._training.rehearsal if self._training else None
        return self._passes == "backward" or (rehearsal is not None and rehearsal.may_be_random)

    def forward_pass(self) -> None:
        assert self._training is not None
        if self._passes == "backward":
            self._training.forward()
        else:
            self._training.rehearse()

    def launch(self) -> None:
        self._launched = True
        self._returned = self._launch()
        if "jax" in sys.modules:
            sys.modules["jax"].block_until_ready(self._returned)

    def loop(self, calls: int, watched: bool, report: abi.CallReport) -> None:
        """Launches as a caller's loop would, and keeps the last one's results."""
        call, self._returned = self._looped, None
        uses_jax = self._uses_jax
        # An untimed quarter of the calls brings the interpreter back into the processor's caches.
        timed = calls if uses_jax else calls - (calls + 1) // 4
        with (
            self._steering.aside(self._steering.only_watches),  # which would be in the time
            self._libraries.watching() if watched else self._libraries.unburdened() as usage,
        ):
            for _ in range(calls - timed):
                call()
            clock, all_but_last = time.perf_counter_ns, iter(range(timed - 1))
            start = clock()
            for _ in all_but_last:
                call()
            returned = call()
            if uses_jax:
                sys.modules["jax"].block_until_ready(returned)
            end = clock()
        self._returned, report.host_ns = returned, (end - start) * calls / timed
        if usage is not None:
            report.peak_bytes = usage.peak_bytes if usage.is_known and not uses_jax else -1
            report.pooled_bytes, report.orders_itself = usage.pooled_bytes, uses_jax

    def _store_returned(self, outputs: Outputs) -> None:
        with self._steering.aside():  # for another shape, it asks the reference
            arrays = outputs.store(self._returned)
        if "jax" in sys.modules and isinstance(library_of(arrays[0]), Jax):
            self._uses_jax = True

    def collect(self) -> None:
        """After the timed span, it copies what the launch returned to the host's outputs."""
        try:
            if self._outputs is not None and self._returns:
                self._store_returned(self._outputs)
        finally:
            self._returned = None
        if self._outputs is not None:
            if self._training is not None:
                self._training.collect()
            self._outputs.poison()

    def verify(self) -> None:
        self._note_versions()
        if not self.host.wants(abi.WANTS_RUN | abi.WANTS_VERDICT):
            self._weights.require_unchanged()
        if not self._judge.can_judge and not self._launched:
            raise Wrong("nothing has run")
        try:
            with self._steering.aside():
                self._judge.judge(self._draw, self._tolerances, self._view)
        except Wrong as verdict:
            if self._training is not None and not self.host.wants(abi.WANTS_VERDICT):
                self._training.blame(verdict)
            raise
