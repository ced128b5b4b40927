"""A variant's forward and backward passes."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._arrays import Libraries
from .._case.inputs import Inputs
from .._case.outputs import Outputs
from .._errors import Wrong
from .._problem import Function, Problem
from .._trees import flatten
from .autograd import Gradients, backward, dense, gathered, graph_behind
from .derivative import Derivative
from .overwrites import Overwrites, Rehearsal
from .parameters import (
    Candidate,
    candidates_of,
    derived_weights,
    gradients_set_aside,
    paired,
    trained_among,
)
from .saved import saved_bytes


class Passes:
    """The first launch shows where its results lie, and which parameters it has. The `ends` are
    the results that a backward pass starts from."""

    def __init__(
        self,
        function: Function,
        call: Function,
        inputs: Inputs,
        outputs: Outputs,
        derivative: Derivative,
        endings: contextlib.ExitStack,
    ) -> None:
        self._function, self._call = function, call
        self._inputs, self._outputs = inputs, outputs
        self._derivative, self._endings = derivative, endings
        self._overwrites = Overwrites(outputs)
        self.rehearsal: Rehearsal | None = None
        self._places: list[int] = []  # of the ends, among its results and then its in-outs
        self._derived = derived_weights(function, inputs.settings)
        self._is_reentrant = False
        self._candidates: list[Candidate] = []
        self._parameters: list[Tensor] = []  # all the candidates, until they are paired
        self._sources: list[int | None] | None = None  # of each gradient, among those it returns
        self._returned: Any = None
        self._in_outs: Sequence[Any] = ()
        self._ends: list[Tensor] = []
        self._gradients: Gradients = ()

    def _require_graph(self, returned: Any, in_outs: Sequence[Any]) -> list[Tensor]:
        """Its ends. Raises Wrong."""
        arrays = [*self._outputs.arrays_in(returned), *in_outs]
        for end in self._derivative.ends:
            if not getattr(arrays[end], "requires_grad", False):
                raise Wrong(
                    f"{self._outputs.results[end].name} has no backward pass, and the reference's "
                    "has; if that is meant, detach it in the reference"
                )
        return [arrays[end] for end in self._derivative.ends]

    def _explore(self, ends: Sequence[Tensor], leaves: Sequence[Any]) -> None:
        identities = list(map(id, leaves))
        self._places = [identities.index(id(end)) for end in ends]
        graph = graph_behind(ends, self._derived)
        self._is_reentrant = graph.is_reentrant
        inputs = self._inputs
        self._candidates = candidates_of(
            self._function, inputs.settings, graph.leaves, inputs.leaves
        )
        self._parameters = [one.held() for one in self._candidates]
        self._endings.enter_context(gradients_set_aside([one.held for one in self._candidates]))

    def _forward(self) -> None:
        torch.clear_autocast_cache()  # or a weight's cast would outlast the step
        returned, in_outs = self._inputs.call(self._call)
        is_lone = type(returned) is Tensor and not in_outs  # which keeps flatten() out of the time
        leaves = [returned] if is_lone else [*flatten(returned)[1], *in_outs]
        if not self._places:
            self._explore(self._require_graph(returned, in_outs), leaves)
        self._returned, self._in_outs = returned, in_outs
        self._ends = [leaves[place] for place in self._places]

    def forward(self) -> None:
        """It copies the results that may be written over, which a timed launch must not."""
        self._forward()
        if self._overwrites.is_watching or self._outputs.clobbered:
            self._overwrites.keep(self._returned, self._in_outs)

    def plan_rehearsal(self, problem: Problem, libraries: Libraries) -> None:
        """For both(), if it cannot copy the results that it writes over."""
        if problem.is_timed and self._outputs.clobbered:
            forward = functools.partial(self._inputs.call, self._call, on_copies=True)
            variant = None if problem.check is None else (self._call, self._inputs.settings)
            self.rehearsal = Rehearsal(forward, variant, self._outputs, libraries)

    def rehearse(self) -> None:
        if self.rehearsal is not None and not self._overwrites.is_watching:
            self._overwrites.copies.clear()  # which frees their memory first
            self._overwrites.copies = self.rehearsal.run()

    def blame(self, verdict: Wrong) -> None:
        """Raises a better reason why a launch has failed its check, if there is one."""
        self._overwrites.blame()
        if self.rehearsal is not None:
            self.rehearsal.require_repeatable(verdict)

    def backward(self) -> Any:
        """Returns the results of the forward pass."""
        returned, in_outs, ends = self._returned, self._in_outs, self._ends
        self._returned, self._in_outs, self._ends, self._gradients = None, (), [], ()
        leaves = self._inputs.leaves + self._parameters
        try:
            self._gradients = backward(ends, self._inputs.gradients, leaves, self._is_reentrant)
        except RuntimeError:
            self._require_graph(returned, in_outs)
            raise
        return returned

    def both(self) -> Any:
        self._gradients = ()
        if self.rehearsal is None or self._overwrites.is_watching:
            self.forward()
        else:
            self._forward()
        return self.backward()

    def _pair(self, gradients: list[Tensor | None]) -> list[Tensor | None]:
        """Keeps only the parameters that pair with the reference's, and their gradients."""
        count, wanted = len(self._inputs.leaves), self._derivative.parameters
        self._parameters = []
        ours = trained_among(self._candidates, gradients[count:])
        pairs = paired(ours, wanted)
        self._parameters = [ours[place].tensor for place in pairs.values()]
        sources = {index: count + order for order, index in enumerate(pairs)}
        self._sources = [*range(count), *map(sources.get, range(len(wanted)))]
        return gradients[:count] + [gradients[count + place] for place in pairs.values()]

    def collect(self) -> None:
        """Once the results have been stored and let go. Raises Wrong."""
        self._overwrites.end_watch()
        self._outputs.store_gradients(self._take_gradients())
        self._outputs.store_copies(self._overwrites.copies)

    def _take_gradients(self) -> list[Tensor]:
        gradients = gathered(self._gradients, self._inputs.leaves + self._parameters)
        self._gradients, is_first = (), self._sources is None
        if is_first:
            gradients = self._pair(gradients)
        found = [None if source is None else gradients[source] for source in self._sources or ()]
        # On other draws the reference may have none either, as for an expert that got no token.
        for buffer, one, is_due in zip(
            self._outputs.gradients, found, self._derivative.reached, strict=True
        ):
            if is_first and is_due and one is None:
                raise Wrong(f"{buffer.name} is missing")
        return list(map(dense, found, self._derivative.layouts))

    def saved_bytes(self) -> int:
        """By one more forward pass."""

        def forward() -> list[Tensor]:
            self._inputs.store_first()
            return self._require_graph(*self._inputs.call(self._call))

        return saved_bytes(forward, lambda: self._inputs.drawn)
