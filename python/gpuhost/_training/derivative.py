"""The gradients that a problem has, and its reference for them."""

import contextlib
import functools
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._arrays import Libraries, layout_of, library_named
from .._arrays.layout import Layout, NotPlain
from .._arrays.library import Roundings
from .._arrays.torch_arithmetic import WIDER
from .._arrays.values import copied, detached
from .._case.draws import Draw, Draws
from .._case.reference import SHAPE_VARIES, Precision, Reference, Truth, plain_results
from .._case.results import Results
from .._errors import Refused
from .._problem import GRADIENT_PREFIX, Function, Value
from .autograd import dense, drawn_gradients, graph_behind, reference_backward, without_modes
from .parameters import Trained, candidates_of, derived_weights, gradients_set_aside, trained_among


@dataclass(frozen=True)
class Derivative:
    """Its gradients are those of the inputs that require one, and then those of its parameters."""

    results: Results
    ends: list[int]  # the places among their arrays of those that a backward pass starts from
    parameters: list[Trained]
    layouts: list[Layout]  # of each gradient
    reached: list[bool]  # whether it had one on the first draw
    roundings: Roundings

    def add_gradients_to(self, draws: Draws) -> None:
        """Those of its results, which a backward pass is given."""
        names = self.results.names(len(self.results.layouts), ())
        draws.add_gradients(
            [f"incoming {GRADIENT_PREFIX}{names[end]}" for end in self.ends],
            functools.partial(drawn_gradients, [self.results.layouts[end] for end in self.ends]),
        )

    def names(self, inputs: Sequence[str]) -> list[str]:
        names = list(inputs)
        for one in self.parameters:
            name, number = one.name, 1
            while name in names:
                number += 1
                name = f"{one.name} {number}"
            names.append(name)
        return [GRADIENT_PREFIX + name for name in names]


def call_tracked(
    function: Function, params: Mapping[str, Value], draws: Draws, values: Sequence[Any]
) -> tuple[Any, list[Tensor]]:
    """Its results, and a leaf for each input that requires a gradient. It may change the values."""
    alias = library_named("torch").writable
    with without_modes():
        leaves = {index: values[index].detach().requires_grad_() for index in draws.trainable}
        given = [alias(leaves[i]) if i in leaves else one for i, one in enumerate(values)]
    return plain_results(draws.bind(function, given)(**params)), list(leaves.values())


def derivative_of(
    function: Function, params: Mapping[str, Value], draws: Draws, whose: str, watch: Roundings
) -> Derivative:
    derived = derived_weights(function, draws.settings)
    returned, inputs = call_tracked(function, params, draws, list(map(copied, draws.get(Draw()))))
    results = Results(returned, whose)
    arrays = dict(enumerate(results.arrays_in(returned, len(results.layouts))))
    ends = {i: one for i, one in arrays.items() if isinstance(one, Tensor) and one.requires_grad}
    if not ends:
        raise Refused(
            f"{whose} results depend on no tensor that requires a gradient, so there is no "
            "backward pass; make an input with requires_grad=True"
        )
    places, tensors = list(ends), list(ends.values())
    graph = graph_behind(tensors, derived)
    candidates = candidates_of(function, draws.settings, graph.leaves, inputs)
    leaves = inputs + [one.held() for one in candidates]
    with gradients_set_aside([one.held for one in candidates]):
        ones = list(map(torch.ones_like, tensors))
        gradients = reference_backward(tensors, ones, leaves, graph.is_reentrant)
    del returned, arrays, ends, tensors, graph, leaves
    parameters = list(trained_among(candidates, gradients[len(inputs) :]).values())
    try:
        layouts = [layout_of(one).detached() for one in (*inputs, *(p.tensor for p in parameters))]
    except NotPlain as what:
        raise Refused(f"one of {whose} parameters is {what}") from None
    reached = [one is not None for one in gradients[: len(inputs)]]
    reached += [one.has_gradient for one in parameters]
    return Derivative(results, places, parameters, layouts, reached, watch)


class DifferentiatedReference(Reference):
    """Its results are followed by its gradients."""

    def __init__(
        self,
        function: Function,
        params: Mapping[str, Value],
        draws: Draws,
        libraries: Libraries,
        derivative: Derivative,
    ) -> None:
        super().__init__(function, params, draws, libraries)
        self._derivative = derivative
        self._reached: list[bool] = []  # by its last run

    def _parameters_of(self, function: Function, values: Sequence[Any]) -> list[Tensor]:
        """A module that has been widened is a copy, and InDouble has a twin for any other."""
        pairs = [(one, values[index]) for index, one in self._draws.constants.items()]
        copies = {
            id(parameter): copy
            for module, wide in ((self._function, function), *pairs)
            if isinstance(module, torch.nn.Module)
            for parameter, copy in zip(module.parameters(), wide.parameters(), strict=True)
        }
        own = [copies.get(id(one.tensor), one.tensor) for one in self._derivative.parameters]
        return [one.requires_grad_() for one in own]  # which gives the twin

    def _in_double(self, *arguments: Any) -> dict[int, Truth]:
        """A gradient that has been lost there would pass for one that is zero."""
        truths = super()._in_double(*arguments)
        return truths if self._reached == self._derivative.reached else {}

    def _evaluate(self, function: Function, values: Sequence[Any], precision: Precision) -> Any:
        derivative = self._derivative
        returned, inputs = call_tracked(function, self._params, self._draws, values)
        leaves = inputs + self._parameters_of(function, values)
        with contextlib.ExitStack() as stack:
            with without_modes():
                arrays = self._arrays_of(returned, derivative.results)
                ends = [arrays[end] for end in derivative.ends]
                given = [values[place] for place in self._draws.gradients]
                if [one.shape for one in ends] != [one.shape for one in given]:
                    raise Refused(SHAPE_VARIES)
                graph = graph_behind(ends)
                if precision is Precision.DOUBLE and any(
                    one.dtype in WIDER for one in graph.leaves
                ):
                    raise TypeError("a weight has reached autograd in its own type")
                stack.enter_context(gradients_set_aside(list(map(weakref.ref, leaves))))
            found = reference_backward(ends, given, leaves, graph.is_reentrant)
            self._reached = [one is not None for one in found]
            with without_modes():
                gradients = map(dense, found, map(layout_of, leaves))
                return derivative.results.build(list(map(detached, arrays))), *gradients
