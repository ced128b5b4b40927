"""A problem's own check, which takes the place of a comparison with its reference."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from ._arrays import Libraries
from ._arrays.values import copied
from ._draws import Draw, Draws
from ._errors import Wrong, describe_assertion
from ._problem import Function, Parameter, Value, names_wanted, positional_names
from ._results import Results
from ._trees import unpack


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
        arrays = [name for name in positional_names(function) if name not in params]
        self._takes_one_result = len(arrays) == 1 + draws.count

    def _call(self, arrays: Sequence[Any], inputs: Sequence[Any]) -> None:
        returned = self._results.build([copied(one) for one in arrays])
        results = unpack(returned)
        if self._takes_one_result and len(results) > 1:
            results = [returned]
        arguments = self._draws.arguments([copied(one) for one in inputs])
        try:
            verdict = self._function(*results, *arguments, **self._params)
        except AssertionError as error:
            raise Wrong(describe_assertion(error)) from None
        if verdict is not None and not verdict:
            raise Wrong("the check returned false")

    def judge(self, arrays: Sequence[Any], draw: Draw) -> None:
        """Raises Wrong."""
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
