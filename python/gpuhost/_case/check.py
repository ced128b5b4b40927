"""A problem's own check, which takes the place of a comparison with its reference."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from .._arrays import Libraries
from .._arrays.values import copied
from .._errors import Refused, Wrong, describe_assertion
from .._problem import Function, Parameter, Value, names_wanted, positional_names
from .._trees import unpack
from .draws import Draw, Draws
from .results import Results

GRADIENTS = ("gradients", "result_gradients")  # what a check of a backward pass may name


def wanted_by_check(function: Function, declared: Mapping[str, Parameter]) -> list[str]:
    """The parameters that it names. Its first argument is a result."""
    return names_wanted(function, 1, declared)


class Check:
    def __init__(
        self,
        function: Function,
        params: Mapping[str, Value],
        results: Results,
        draws: Draws,
        libraries: Libraries,
    ) -> None:
        self._function, self._params, self._results = function, params, results
        self._draws, self._libraries = draws, libraries
        self._named = names_wanted(
            function, 1, {*draws.keywords, *(GRADIENTS if draws.gradients else ())}
        )
        if draws.gradients and "gradients" not in self._named:
            raise Refused(
                "its check takes no gradients, so it cannot judge a backward pass; give it an "
                'argument named gradients, or set passes to "forward"'
            )
        others = {*params, *self._named}
        arrays = [name for name in positional_names(function) if name not in others]
        self._takes_one_result = len(arrays) == 1 + draws.count

    def _call(self, arrays: Sequence[Any], inputs: Sequence[Any]) -> None:
        arrays, inputs = list(map(copied, arrays)), list(map(copied, inputs))
        count = len(self._results.layouts)
        returned = self._results.build(arrays[:count])
        results = unpack(returned)
        if self._takes_one_result and len(results) > 1:
            results = [returned]
        arguments, offered = self._draws.split(inputs)
        if self._draws.gradients:
            incoming = tuple(inputs[index] for index in self._draws.gradients)
            offered.update(gradients=tuple(arrays[count:]), result_gradients=incoming)
        named = {name: offered[name] for name in self._named}
        try:
            verdict = self._function(*results, *arguments, **named, **self._params)
        except AssertionError as error:
            raise Wrong(describe_assertion(error)) from None
        if verdict is not None and not verdict:
            raise Wrong("the check returned false")

    def judge(self, arrays: Sequence[Any], draw: Draw) -> None:
        """`arrays` are the results, and then any gradients. Raises Wrong."""
        self._call(arrays, self._draws.get(draw))

    def judge_damaged(self, arrays: Sequence[Any], draw: Draw) -> None:
        """The same, for results that no launch gave, on which any exception is a refusal."""
        inputs = self._draws.get(draw)
        try:
            with contextlib.ExitStack() as stack:
                # Poison is no valid index, and on a GPU that may spoil the whole process.
                if not all(one.type.is_inexact for one in self._results.layouts):
                    for library in self._libraries:
                        move = stack.enter_context(library.for_bad_indices())
                        arrays, inputs = list(map(move, arrays)), list(map(move, inputs))
                self._call(arrays, inputs)
        except Exception as error:
            raise Wrong(str(error)) from None
