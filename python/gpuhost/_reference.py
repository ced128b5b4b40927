"""A problem's reference: the best truth that it can give, and its runs for the host to compare."""

import contextlib
import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _abi as abi
from ._arrays import Libraries, layout_of, library_of
from ._arrays.layout import ElementType, NotPlain
from ._arrays.library import UNJITTERED_RUN, Roundings
from ._arrays.values import computable, copied, float_layout, is_finite, resembles, widened
from ._draws import Draw, Draws
from ._errors import HostFailed, Refused, Wrong
from ._host import Buffer, Host
from ._problem import Function, Skip, Tolerance, Value
from ._results import Results
from ._trees import flatten

SHAPE_VARIES = (
    "the shape of the reference's result depends on the values of its inputs; "
    'pad it, or set inputs = "fixed"'
)


class Precision(enum.Enum):
    OWN = "as it is"
    PRECISE = "in its own types, with no TF32"
    DOUBLE = "in double precision"


@dataclass(frozen=True)
class Truth:
    """How one result's truth is computed. Unless that is Precision.OWN, that is its yardstick."""

    precision: Precision
    type: ElementType


@dataclass(frozen=True)
class Survey:
    """What the reference did on the first draw."""

    results: Results
    truths: list[Truth]
    roundings: Roundings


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
        self._run = -1  # since the last verdict was asked for
        self._integer_results: list[Buffer] = []
        self._surveyed: dict[Precision, list[Any]] = {}  # the first draw's, until they are compared

    def _widened(self, value: Any) -> Any:
        value = widened(value) if float_layout(value) else copied(value)
        for library in self._libraries:
            value = library.widen(value)
        return value

    def _untied(self, jitter: Host | None) -> contextlib.AbstractContextManager[None]:
        if jitter is None:
            return contextlib.nullcontext()
        return self._libraries.untied(
            self._run, lambda library: [jitter.view(one, library) for one in self._integer_results]
        )

    def _call(
        self,
        draw: Draw,
        precision: Precision,
        jitter: Host | None = None,
        watch: Roundings | None = None,
    ) -> Any:
        """On copies, which it may change, and which `jitter` jitters."""
        function, values = self._function, self._draws.get(draw)
        in_double = precision is Precision.DOUBLE
        in_tf32 = jitter is not None and jitter.wants(abi.WANTS_TF32)
        with self._libraries.for_reference(precise=precision is not Precision.OWN):
            if in_double:
                function, values = self._widened(function), [self._widened(one) for one in values]
            else:
                shared = self._draws.is_shared
                values = [copied(x) if jitter or shared(i) else x for i, x in enumerate(values)]
            for index in self._draws.layouts if self._run != UNJITTERED_RUN else ():
                if jitter and (layout := float_layout(plain(values[index]))):
                    jitter.jitter(layout)
            with self._untied(jitter), self._libraries.computing(in_double, in_tf32, watch):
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
        before = self._random_state()
        returned = self._call(draw, precision, watch=watch)
        if self._random_state() != before:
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
        size = self._draws.bytes + sum(one.count * one.type.bytes for one in results.layouts)
        has_room = size <= self._libraries.place.memory_bytes / 32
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

    def _store(
        self, host: Host, handle: int, array: Any, buffer: Buffer, kind: ElementType
    ) -> None:
        layout = layout_of(array)
        if layout.shape != buffer.like.shape:
            raise Refused(SHAPE_VARIES)
        if layout.type != kind:
            raise Refused("the type of the reference's result differs between draws")
        host.store(handle, layout)

    def require_shapes(self, draw: Draw, results: Results) -> None:
        arrays = self._arrays_of(self._call(draw, Precision.OWN), results)
        if [layout_of(one).shape for one in arrays] != [one.shape for one in results.layouts]:
            raise Refused(SHAPE_VARIES)

    def _references(
        self,
        host: Host,
        draw: Draw,
        survey: Survey,
        buffers: Sequence[Buffer],
        precision: Precision,
    ) -> dict[int, int]:
        """The handles of those that need this precision, filled now if the host lacks them."""
        is_run = host.wants(abi.WANTS_RUN)
        handles, empty = {}, {}
        for index, (buffer, truth) in enumerate(zip(buffers, survey.truths, strict=True)):
            if precision is truth.precision or (precision is Precision.OWN and not is_run):
                kind = truth.type if precision is truth.precision else buffer.like.type
                handles[index], is_new = host.reference(buffer, precision.name, kind)
                if is_new:
                    empty[index] = kind
        arrays = self._surveyed.pop(precision, None)
        if empty:
            if is_run:
                arrays = self._arrays_of(self._call(draw, precision, host), survey.results)
            elif arrays is None or draw != Draw():
                arrays = self._arrays_of(self._call_once(draw, precision), survey.results)
            for index, kind in empty.items():
                self._store(host, handles[index], arrays[index], buffers[index], kind)
            del arrays
            self._libraries.release_cache()
        return handles

    def compare(
        self,
        host: Host,
        draw: Draw,
        survey: Survey,
        tolerances: Mapping[Buffer, Tolerance | None],
        any_yardstick: bool,
    ) -> None:
        """Raises Wrong. The host keeps each reference for as long as its draw may come again."""
        buffers = list(tolerances)
        self._run = self._run + 1 if host.wants(abi.WANTS_RUN) else -1
        self._integer_results = [one for one in buffers if not one.like.type.is_inexact]
        try:
            handles = {one: self._references(host, draw, survey, buffers, one) for one in Precision}
        except Exception as error:
            # It need not be defined on jittered inputs.
            if isinstance(error, HostFailed) or not host.wants(abi.WANTS_RUN):
                raise
            return
        for index, (buffer, truth) in enumerate(zip(buffers, survey.truths, strict=True)):
            tolerance = tolerances[buffer]
            flags = abi.COMPARE_STATED if tolerance and not tolerance.multiple else 0
            if any_yardstick or truth.precision is Precision.PRECISE:
                flags |= abi.COMPARE_ANY_YARDSTICK
            comparison = abi.Comparison(
                flags=flags,
                result=buffer.handle,
                truth=handles[truth.precision][index],
                yardstick=handles[Precision.OWN].get(index),
                precision=survey.roundings.narrowest,
                terms=survey.roundings.terms,
                **vars(tolerance or Tolerance()),
            )
            host.compare(comparison)
