"""Gives the host what it asks of a reference, and has it compare a launch's results with that."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from .. import _abi as abi
from .._arrays import Libraries, layout_of
from .._arrays.layout import ElementType
from .._errors import HostFailed, Refused
from .._host import Buffer, Host
from .._problem import Tolerance
from .draws import Draw
from .reference import SHAPE_VARIES, Precision, Run, Survey
from .results import Results


class AnyReference(Protocol):
    """A Reference, or a stand-in for one in another process."""

    def arrays(
        self, draw: Draw, precision: Precision, results: Results, run: Run | None
    ) -> list[Any]: ...

    def forget_surveyed(self) -> None: ...

    def require_defined(self, draw: Draw) -> None: ...

    def require_shapes(self, draw: Draw, results: Results) -> None: ...


class Comparison:
    def __init__(
        self,
        host: Host,
        reference: AnyReference,
        survey: Survey,
        libraries: Libraries,
        any_yardstick: bool,
    ) -> None:
        self._host, self._reference, self._survey = host, reference, survey
        self._libraries, self._any_yardstick = libraries, any_yardstick
        self._runs = 0  # since the last verdict was asked for

    def _next_run(self, buffers: Sequence[Buffer]) -> Run | None:
        host = self._host
        if not host.wants(abi.WANTS_RUN):
            self._runs = 0
            return None
        self._runs += 1
        integers = [one for one in buffers if not one.like.type.is_inexact]
        return Run(
            self._runs - 1,
            host.wants(abi.WANTS_TF32),
            host.jitter,
            lambda library: [host.view(one, library) for one in integers],
        )

    def _store(self, handle: int, array: Any, buffer: Buffer, kind: ElementType) -> None:
        layout = layout_of(array)
        if layout.shape != buffer.like.shape:
            raise Refused(SHAPE_VARIES)
        if layout.type != kind:
            raise Refused("the type of the reference's result differs between draws")
        self._host.store(handle, layout)

    def _references(
        self, draw: Draw, buffers: Sequence[Buffer], precision: Precision, run: Run | None
    ) -> dict[int, int]:
        """The handles of those that need this precision, filled now if the host lacks them."""
        key = f"{precision.name} {draw.model_setting}"  # beside the inputs, which the host knows
        handles, empty = {}, {}
        for index, (buffer, truth) in enumerate(zip(buffers, self._survey.truths, strict=True)):
            if precision is truth.precision or (precision is Precision.OWN and not run):
                kind = truth.type if precision is truth.precision else buffer.like.type
                handles[index], is_new = self._host.reference(buffer, key, kind)
                if is_new:
                    empty[index] = kind
        if empty:
            arrays = self._reference.arrays(draw, precision, self._survey.results, run)
            for index, kind in empty.items():
                self._store(handles[index], arrays[index], buffers[index], kind)
            del arrays
            self._libraries.release_cache()
        return handles

    def compare(self, draw: Draw, tolerances: Mapping[Buffer, Tolerance | None]) -> None:
        """Raises Wrong. The host keeps each reference for as long as its draw may come again."""
        buffers, survey = list(tolerances), self._survey
        run = self._next_run(buffers)
        try:
            handles = {one: self._references(draw, buffers, one, run) for one in Precision}
        except Exception as error:
            # It need not be defined on jittered inputs.
            if isinstance(error, HostFailed) or run is None:
                raise
            return
        self._reference.forget_surveyed()
        for index, (buffer, truth) in enumerate(zip(buffers, survey.truths, strict=True)):
            tolerance = tolerances[buffer]
            flags = abi.COMPARE_STATED if tolerance and not tolerance.multiple else 0
            if self._any_yardstick or truth.precision is Precision.PRECISE:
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
            self._host.compare(comparison)
