"""A solution's end of its problem's reference process. Arrays come as Layouts, in shared blocks."""

import ctypes
import os
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import Any

from .. import _abi as abi
from .._arrays import library_named
from .._arrays.layout import Layout
from .._case.draws import Draw, Draws, Outline
from .._case.reference import Precision, Run
from .._case.results import Results
from .._errors import Refused
from .._host import Host
from .._problem import Skip
from .blocks import Block
from .reference_process import Answer, Description, RunRequest, release_cache
from .request import Step, Steps


class ReferenceFailed(Refused):
    """No fault of the solution's."""


class RemoteReference:
    def __init__(self, host: Host, peer: int, steps: Steps) -> None:
        self._host, self._link, self._steps = host, Connection(peer), steps
        self._kept: dict[tuple[Any, ...], tuple[Any, list[Layout]]] = {}
        self._scratch: tuple[int, Block] | None = None

    def _receive_block(self, answer: Answer) -> Block:
        assert answer.block is not None
        descriptor, (number, size, gpu) = recv_handle(self._link), answer.block
        if self._scratch is not None and self._scratch[0] == number:
            os.close(descriptor)
            return self._scratch[1]
        block = Block(descriptor, size, gpu, is_writable=False)
        if not answer.is_kept:
            self._scratch = number, block
        return block

    def _answer_to(self, question: tuple[Any, ...]) -> Answer:
        """After a failure it frees this process's idle memory, which the model may have lacked,
        and asks again."""
        self._link.send(question)
        answer: Answer = self._link.recv()
        if answer.error is not None and not answer.is_kept and release_cache(0):
            self._link.send(question)
            answer = self._link.recv()
        return answer

    def _ask(self, *question: Any) -> tuple[Any, list[Layout]]:
        """The arrays may last only until the next question."""
        if question in self._kept:
            return self._kept[question]
        try:
            with self._steps.within(Step.PROBLEM):
                answer = self._answer_to(question)
                block = self._receive_block(answer) if answer.block else None
        except (EOFError, ConnectionError):
            raise ReferenceFailed("the problem's model gave no answer") from None
        if isinstance(answer.error, Skip):
            raise answer.error
        if answer.error is not None:
            raise ReferenceFailed(str(answer.error))
        arrays = list(map(block.found, answer.arrays)) if block else []
        if answer.is_kept:
            self._kept[question] = answer.value, arrays
        return answer.value, arrays

    def describe(self) -> Description:
        description: Description = self._ask("describe")[0]
        abi.library().gpuhost_restart_timeout()
        return description

    def inputs(self, draw: Draw) -> list[Layout]:
        return self._ask("inputs", draw._replace(model_setting=None))[1]

    def arrays(
        self, draw: Draw, precision: Precision, results: Results, run: Run | None
    ) -> list[Any]:
        asked = None
        if run is not None:
            # Only every other run looks at them.
            integers = run.integer_results(library_named("torch")) if run.number % 2 else []
            copies = [one.cpu() for one in integers if one.numel()]
            contents = tuple(
                (one.dtype, ctypes.string_at(one.data_ptr(), one.nbytes)) for one in copies
            )
            asked = RunRequest(run.number, run.in_tf32, self._host.probe(), contents)
        jitter, arrays = self._ask("results", draw, precision, asked)
        if run is not None:
            self._host.note_jitter(jitter)
        return arrays

    def forget_surveyed(self) -> None:
        pass

    def require_defined(self, draw: Draw) -> None:
        try:
            self._ask("require_defined", draw)
        except ReferenceFailed as failure:
            raise Skip(str(failure)) from None

    def require_shapes(self, draw: Draw, results: Results) -> None:
        self._ask("require_shapes", draw)


class RemoteDraws(Draws):
    def __init__(self, outline: Outline, reference: RemoteReference) -> None:
        self._reference = reference
        self._take_outline(outline)

    def get(self, draw: Draw) -> list[Any]:
        values = self.constants | dict(zip(self.layouts, self._reference.inputs(draw), strict=True))
        return [values[index] for index in range(len(values))]
