"""A problem's reference: the best truth that it can give, and its runs on jittered inputs.

The truth is the reference in double precision, and the reference as written shows how far a good
result strays from that. If double precision raises, gives another answer altogether or does not fit
in memory, the truth is the reference in its own types with TF32 off.
"""

import contextlib
import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._arrays import Libraries, layout_of, library_of
from .._arrays.layout import ElementType, Layout, NotPlain
from .._arrays.library import UNJITTERED_RUN, Library, Roundings
from .._arrays.values import computable, copied, float_layout, is_finite, resembles, widened
from .._errors import Refused, Wrong
from .._problem import Function, Skip, Value
from .._trees import flatten
from .draws import Draw, Draws
from .results import Results

SHAPE_VARIES = (
    "the shape of the reference's result depends on the values of its inputs; "
    'pad it, or set inputs = "fixed"'
)
# The share of the device's memory that inputs and results may take, if the reference is to run in
# double precision. That can make them four times as large, and it needs temporaries besides.
MOST_FOR_DOUBLE = 1 / 32


class Precision(enum.Enum):
    OWN = "as it is"
    PRECISE = "in its own types, with no TF32"
    DOUBLE = "in double precision"


@dataclass(frozen=True)
class Truth:
    """How one result's truth is computed. If that is not as the reference is written, the error of
    the reference as written is the yardstick for a variant's."""

    precision: Precision
    type: ElementType


@dataclass(frozen=True)
class Survey:
    """What the reference did on the first draw."""

    results: Results
    truths: list[Truth]
    roundings: Roundings


@dataclass(frozen=True)
class Run:
    """One more run of a reference, on inputs whose floats are moved by a few roundings."""

    number: int  # since the last verdict was asked for
    in_tf32: bool
    jitter: Callable[[Layout], None]
    integer_results: Callable[[Library], list[Any]]  # of the launch


def plain(value: Any) -> Any:
    library = library_of(value)
    return library.plain(value) if library else value


def plain_results(returned: Any) -> Any:
    tree, leaves = flatten(returned)
    return tree.build(map(plain, leaves))


class Reference:
    def __init__(
        self, function: Function, params: Mapping[str, Value], draws: Draws, libraries: Libraries
    ) -> None:
        self._function, self._params = function, params
        self._draws, self._libraries = draws, libraries
        self._surveyed: dict[Precision, list[Any]] = {}  # the first draw's, until they are compared

    def _widened(self, value: Any) -> Any:
        value = widened(value) if float_layout(value) else copied(value)
        for library in self._libraries:
            value = library.widen(value)
        return value

    def _untied(self, run: Run | None) -> contextlib.AbstractContextManager[None]:
        if run is None:
            return contextlib.nullcontext()
        return self._libraries.untied(run.number, run.integer_results)

    def _call(
        self,
        draw: Draw,
        precision: Precision,
        run: Run | None = None,
        watch: Roundings | None = None,
    ) -> Any:
        """On copies, which it may change, and which a `run` jitters."""
        function, values = self._function, self._draws.get(draw)
        self._generators = self._random_state()  # now that the inputs have been drawn
        in_double = precision is Precision.DOUBLE
        in_tf32 = run is not None and run.in_tf32
        with self._libraries.for_reference(precise=precision is not Precision.OWN):
            if in_double:
                function, values = self._widened(function), [self._widened(one) for one in values]
            else:
                shared = self._draws.is_shared
                values = [copied(x) if run or shared(i) else x for i, x in enumerate(values)]
            if run and run.number != UNJITTERED_RUN:
                for index in self._draws.layouts:
                    if layout := float_layout(plain(values[index])):
                        run.jitter(layout)
            with self._untied(run), self._libraries.computing(in_double, in_tf32, watch):
                returned = self._evaluate(function, values, precision)
            return plain_results(returned)

    def _evaluate(self, function: Function, values: Sequence[Any], precision: Precision) -> Any:
        return self._draws.bind(function, values)(**self._params)

    def _random_state(self) -> list[object]:
        return [library.random_state(self._libraries.place) for library in self._libraries]

    def results(self) -> Results:
        """For a problem with a check of its own, whose reference may draw random numbers."""
        return Results(self._call(Draw(), Precision.OWN), "the reference's")

    def _call_once(self, draw: Draw, precision: Precision, watch: Roundings | None = None) -> Any:
        """Raises Skip if the reference is random."""
        returned = self._call(draw, precision, watch=watch)
        if self._random_state() != self._generators:
            raise Skip(
                "the reference draws random numbers, so it has no one right answer; "
                "such a problem needs a check of its own"
            )
        return returned

    def survey(self, known: Roundings | None = None) -> Survey:
        """Its run is watched for its roundings, unless they are `known`."""
        watch = Roundings()
        returned = self._call_once(Draw(), Precision.OWN, None if known else watch)
        roundings = known or watch
        results = Results(returned, "the reference's")
        own = results.arrays_in(returned, len(results.layouts))
        size = self._draws.bytes + sum(one.bytes for one in results.layouts)
        has_room = size <= self._libraries.place.memory_bytes * MOST_FOR_DOUBLE
        if has_room and not watch.has_watched:
            self._surveyed[Precision.OWN] = own = list(map(copied, own))
        truths = self._in_double(results, own, roundings) if has_room else {}
        truths = truths or self._without_tf32(results, own)
        return Survey(
            results,
            [
                truths.get(i, Truth(Precision.OWN, layout.type))
                for i, layout in enumerate(results.layouts)
            ],
            roundings,
        )

    def _in_double(
        self, results: Results, own: Sequence[Any], roundings: Roundings
    ) -> dict[int, Truth]:
        """The results that double precision gives too."""
        types = [one.type for one in (*results.layouts, *self._draws.layouts.values())]
        if all(one.widest == one for one in types):
            return {}
        truths = {}
        narrows = roundings.types - {one.type.code for one in self._draws.layouts.values()}
        # It may call a kernel that takes one type, say, or there may be too little memory.
        with contextlib.suppress(Exception):
            wide = results.arrays_in(self._call(Draw(), Precision.DOUBLE), len(own))
            with self._libraries.for_reference(precise=True):
                for index, first in enumerate(results.layouts):
                    layout = layout_of(wide[index])
                    fits = layout.shape == first.shape and layout.type.is_as_wide(first.type)
                    # If nothing is left without a cast, as of x - bf16(x), the cast is the point.
                    vanishes = narrows and not (wide[index] != 0).any()
                    if fits and not vanishes and resembles(wide[index], own[index]):
                        truths[index] = Truth(Precision.DOUBLE, layout.type)
                if truths:
                    self._surveyed[Precision.DOUBLE] = list(map(copied, wide))
        return truths

    def _without_tf32(self, results: Results, own: Sequence[Any]) -> dict[int, Truth]:
        """The results that TF32 has changed."""
        if not any(one.type.part.name == "float32" for one in results.layouts):
            return {}
        precise = results.arrays_in(self._call(Draw(), Precision.PRECISE), len(own))
        return {
            index: Truth(Precision.PRECISE, results.layouts[index].type)
            for index, (a, b) in enumerate(zip(own, precise, strict=True))
            if a.dtype == b.dtype and bool((computable(a) != computable(b)).any())
        }

    def require_defined(self, draw: Draw) -> None:
        self._draws.get(draw)
        try:
            defined = all(map(is_finite, flatten(self._call_once(draw, Precision.OWN))[1]))
        except Exception:
            defined = False
        if not defined:
            raise Skip("the problem is not defined there")

    def _arrays_of(self, returned: Any, results: Results) -> list[Any]:
        with contextlib.suppress(Wrong, NotPlain):
            return results.arrays_in(returned, len(results.layouts))
        raise Refused("the number of the reference's results differs between draws")

    def require_shapes(self, draw: Draw, results: Results) -> None:
        arrays = self._arrays_of(self._call(draw, Precision.OWN), results)
        if [layout_of(one).shape for one in arrays] != [one.shape for one in results.layouts]:
            raise Refused(SHAPE_VARIES)

    def arrays(
        self, draw: Draw, precision: Precision, results: Results, run: Run | None
    ) -> list[Any]:
        if run is not None:
            return self._arrays_of(self._call(draw, precision, run), results)
        surveyed = self._surveyed.pop(precision, None) if draw == Draw() else None
        return surveyed or self._arrays_of(self._call_once(draw, precision), results)

    def forget_surveyed(self) -> None:
        self._surveyed.clear()
