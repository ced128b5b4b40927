"""A problem's reference: what its results look like, and how far a launch's are from them."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _abi as abi
from ._arrays import Libraries, layout_of, unpack
from ._arrays.layout import FLOAT64, Layout, NotPlain
from ._arrays.values import computable, converted, copied, float_layout, is_finite
from ._draws import Draw, Draws
from ._errors import Refused
from ._host import Buffer, Host
from ._problem import Function, Skip, Tolerance, Value


class Precision(enum.Enum):
    OWN = "as it is"
    PRECISE = "in its own types, with no TF32"
    DOUBLE = "in double precision"


@dataclass(frozen=True)
class Expected:
    """One result. Unless its truth is of Precision.OWN, that is its yardstick."""

    layout: Layout
    truth: Precision


class Reference:
    def __init__(
        self, function: Function, params: Mapping[str, Value], draws: Draws, libraries: Libraries
    ) -> None:
        self._function, self._params = function, params
        self._draws, self._libraries = draws, libraries

    def _widened(self, value: Any) -> Any:
        if float_layout(value):
            return converted(value, "float64")
        for library in self._libraries:
            value = library.widen(value)
        return copied(value)

    def _run(self, draw: Draw, precision: Precision) -> list[Any]:
        """On copies, which it may change."""
        function, values = self._function, self._draws.get(draw)
        with self._libraries.for_reference(precise=precision is not Precision.OWN):
            if precision is Precision.DOUBLE:
                function, values = self._widened(function), [self._widened(one) for one in values]
            else:
                values = [
                    copied(x) if self._draws.is_shared(i) else x for i, x in enumerate(values)
                ]
            before = self._random_state()
            results = unpack(function(*values, **self._params))
        if self._random_state() != before:
            raise Skip("the reference draws random numbers, so it has no one right answer")
        return results

    def _layouts(self, results: Sequence[Any]) -> list[Layout]:
        try:
            return [layout_of(one) for one in results]
        except NotPlain as what:
            raise Refused(f"the reference's result is {what}") from None

    def _random_state(self) -> list[object]:
        return [library.random_state(self._libraries.place) for library in self._libraries]

    def _doubled(self, own: Sequence[Layout]) -> list[bool]:
        """For each result, whether double precision gives it too, and in that precision."""
        size = self._draws.bytes + sum(one.count * one.type.bytes for one in own)
        if size > self._libraries.place.memory_bytes / 32:
            return [False] * len(own)
        try:
            pairs = zip(own, self._layouts(self._run(Draw(), Precision.DOUBLE)), strict=True)
            return [a.shape == b.shape and b.type == FLOAT64 for a, b in pairs]
        except Exception:  # it has weights of its own, say, or there is too little memory
            return [False] * len(own)

    def probe(self) -> list[Expected]:
        """Runs it on the first draw, to learn its results and the best truth for each."""
        results = self._run(Draw(), Precision.OWN)
        own = [one.detached() for one in self._layouts(results)]
        if not own:
            raise Refused("the reference returns no array")
        narrow = [one.type.is_float and one.type != FLOAT64 for one in own]
        better, precision = [False] * len(own), Precision.DOUBLE
        if any(narrow):
            better = self._doubled(own)
        if not any(better) and any(one.type.name == "float32" for one in own):
            precision = Precision.PRECISE
            better = self._changed_by_tf32(results)
        return [
            Expected(layout, precision if is_narrow and is_better else Precision.OWN)
            for layout, is_narrow, is_better in zip(own, narrow, better, strict=True)
        ]

    def _changed_by_tf32(self, results: Sequence[Any]) -> list[bool]:
        pairs = zip(results, self._run(Draw(), Precision.PRECISE), strict=True)
        return [
            a.dtype == b.dtype and bool((computable(a) != computable(b)).any()) for a, b in pairs
        ]

    def require_defined(self, draw: Draw) -> None:
        self._draws.get(draw)
        try:
            defined = all(map(is_finite, self._run(draw, Precision.OWN)))
        except Exception:
            defined = False
        if not defined:
            raise Skip("the problem is not defined there")

    def _run_as_expected(
        self, draw: Draw, precision: Precision, expected: Sequence[Expected]
    ) -> list[Any]:
        results = self._run(draw, precision)
        if [one.shape for one in self._layouts(results)] != [one.layout.shape for one in expected]:
            raise Refused(
                "the shape of the reference's result depends on the values of its inputs; "
                'pad it, or set inputs = "fixed"'
            )
        return results

    def require_shapes(self, draw: Draw, expected: Sequence[Expected]) -> None:
        self._run_as_expected(draw, Precision.OWN, expected)

    def _references(
        self, host: Host, draw: Draw, precision: Precision, results: Mapping[Buffer, Expected]
    ) -> dict[Buffer, int]:
        """The handles of those that need this precision, filled now if the host lacks them."""
        handles, empty = {}, {}
        for index, (buffer, expected) in enumerate(results.items()):
            if precision in (Precision.OWN, expected.truth):
                kind = FLOAT64 if precision is Precision.DOUBLE else expected.layout.type
                handles[buffer], is_new = host.reference(buffer, precision.name, kind)
                if is_new:
                    empty[index] = handles[buffer], kind
        if empty:
            arrays = self._run_as_expected(draw, precision, list(results.values()))
            for index, (handle, kind) in empty.items():
                if layout_of(arrays[index]).type != kind:
                    raise Refused("the type of the reference's result differs between draws")
                host.store(handle, layout_of(arrays[index]))
            del arrays
            self._libraries.release_cache()
        return handles

    def compare(
        self,
        host: Host,
        draw: Draw,
        results: Mapping[Buffer, Expected],
        tolerance: Tolerance | None,
        any_yardstick: bool,
    ) -> None:
        """Raises Wrong. The host keeps each reference for as long as its draw may come again."""
        handles = {one: self._references(host, draw, one, results) for one in Precision}
        stated = tolerance is not None and not tolerance.multiple
        for buffer, expected in results.items():
            flags = abi.COMPARE_STATED if stated else 0
            if any_yardstick or expected.truth is Precision.PRECISE:
                flags |= abi.COMPARE_ANY_YARDSTICK
            own = None if expected.truth is Precision.OWN else handles[Precision.OWN][buffer]
            host.compare(
                buffer, handles[expected.truth][buffer], own, tolerance or Tolerance(), flags
            )
