"""The process that runs a problem's model for one case after another, and keeps its answers."""

import contextlib
import gc
import itertools
import socket
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any, NamedTuple

import torch

from .. import _abi as abi
from .._arrays import Libraries, layout_of
from .._arrays.layout import Layout
from .._case.draws import Draw, Outline
from .._case.reference import Precision, Run, Survey
from .._errors import Refused, describe
from .._host import array_at
from .._problem import Skip
from .._process.forks import LIBC
from .blocks import Block, room_for
from .kernelbench import Files
from .model import ModelReference, Traits
from .request import Request

MOST_ANSWERS = 256  # that are kept, since each may hold a file descriptor
# Shares of the device's memory, most of which must be left to the solutions: for the answers that
# are kept, and for what PyTorch holds idle between two answers and between two cases.
KEPT_SHARE, IDLE_IN_A_CASE, IDLE_BETWEEN_CASES = 1 / 8, 1 / 32, 1 / 128


class RunRequest(NamedTuple):
    """A Run, as it is sent."""

    number: int
    in_tf32: bool
    probe: tuple[Any, ...]
    integer_results: tuple[tuple[Any, bytes], ...]  # the type and the bytes of each


class Description(NamedTuple):
    outline: Outline
    survey: Survey
    traits: Traits


@dataclass(frozen=True)
class Answer:
    """If it has arrays, the descriptor of their block follows it."""

    value: Any = None
    error: Exception | None = None
    arrays: Sequence[Layout] = ()
    block: tuple[int, int, int | None] | None = None  # its serial number, its size and its GPU
    is_kept: bool = True  # or else the next answer overwrites its arrays


def rest_threads() -> None:
    """OpenMP's threads would spin for a while, on the cores that the case is timed on next."""
    if pause := getattr(LIBC, "omp_pause_resource_all", None):
        pause(1)  # omp_pause_soft


def release_cache(allowed: float) -> bool:
    """Gives back the device memory that PyTorch holds idle, if that is over `allowed` bytes."""
    cuda = torch.cuda
    if cuda.memory_reserved() <= allowed:
        return False
    gc.collect()  # the model may have left tensors in a cycle
    if cuda.memory_reserved() - cuda.memory_allocated() <= allowed:
        return False
    cuda.empty_cache()
    return True


def keep_large_blocks_whole() -> None:
    """Or a small tensor that lasts, such as cuBLAS's workspace, could pin gigabytes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its successor is not in PyTorch 2.6
        torch.cuda.memory._set_allocator_settings("max_split_size_mb:512")


def shortages() -> int:
    """How often this process has run out of device memory."""
    return int(torch.cuda.memory_stats().get("num_ooms", 0))


class ReferenceProcess:
    def __init__(self, files: Files, request: Request, door: int) -> None:
        self._files, self._request, self._door = files, request, socket.socket(fileno=door)
        self._place = request.place
        self._libraries = Libraries(self._place)
        self._kept: dict[Hashable, tuple[Answer, Block | None]] = {}
        self._room = self._place.memory_bytes * KEPT_SHARE
        # One block serves all the answers that are not kept, since the driver clears freed memory
        # in the background, which would slow a sample.
        self._scratch: tuple[int, Block] | None = None
        self._numbers = itertools.count()

    # ---- What a case may ask. Each gives a value, and arrays. ----

    def describe(self) -> tuple[Description, list[Any]]:
        self._libraries.enter()
        if self._place.gpu is not None and torch.cuda.is_available():
            keep_large_blocks_whole()
        self._reference = reference = ModelReference(self._files, self._libraries, self._request)
        self._survey = reference.survey()
        survey = replace(self._survey, results=self._survey.results.bare())
        return Description(reference.draws.outline(), survey, reference.traits), []

    def inputs(self, draw: Draw) -> tuple[None, list[Any]]:
        draws = self._reference.draws
        values = draws.get(draw)
        return None, [values[index] for index in draws.layouts]

    def require_defined(self, draw: Draw) -> tuple[None, list[Any]]:
        self._reference.require_defined(draw)
        return None, []

    def require_shapes(self, draw: Draw) -> tuple[None, list[Any]]:
        self._reference.require_shapes(draw, self._survey.results)
        return None, []

    def results(
        self, draw: Draw, precision: Precision, asked: RunRequest | None
    ) -> tuple[float, list[Any]]:
        """With how much the inputs were jittered."""
        jitters: list[float] = []

        def jitter(layout: Layout) -> None:
            assert asked is not None
            span, probe = layout.span().in_parts(), abi.Probe(*asked.probe)
            jitters.append(
                abi.library().gpuhost_jitter(
                    probe, array_at(span), span.type.code, span.count, len(jitters)
                )
            )

        def integers(_: object) -> list[Any]:
            assert asked is not None
            return [
                torch.frombuffer(bytearray(data), dtype=kind)
                for kind, data in asked.integer_results
            ]

        run = Run(asked.number, asked.in_tf32, jitter, integers) if asked else None
        arrays = self._reference.arrays(draw, precision, self._survey.results, run)
        return max(jitters, default=0), arrays

    # ---- Answering ----

    def _wait_for_device(self) -> None:
        if self._place.gpu is not None and torch.cuda.is_initialized():
            torch.cuda.synchronize()

    def _shared(self, made: tuple[Any, list[Any]], may_keep: bool) -> tuple[Answer, Block | None]:
        value, arrays = made
        self._wait_for_device()
        if not arrays:
            return Answer(value, is_kept=may_keep), None
        layouts = list(map(layout_of, arrays))
        size = room_for(layouts)
        if is_kept := may_keep and size <= self._room:
            number, block = next(self._numbers), Block.allocate(size, self._place.gpu)
            self._room -= block.size
        else:
            if self._scratch is None or self._scratch[1].size < size:
                self._scratch = None
                self._scratch = next(self._numbers), Block.allocate(size, self._place.gpu)
            number, block = self._scratch
        named = number, block.size, block.gpu
        return Answer(value, None, block.fill(layouts), named, is_kept), block

    def _answer(self, question: tuple[Any, ...]) -> tuple[Answer, Block | None]:
        if question in self._kept:
            return self._kept[question]
        name, *arguments = question
        is_its_own = any(isinstance(one, RunRequest) and one.integer_results for one in arguments)
        may_keep = len(self._kept) < MOST_ANSWERS and not is_its_own
        earlier_shortages = shortages()
        try:
            answer = self._shared(getattr(self, name)(*arguments), may_keep)
        except Skip as skip:
            is_final = shortages() == earlier_shortages
            answer = Answer(error=Skip(str(skip)), is_kept=may_keep and is_final), None
        except (Exception, SystemExit) as error:
            answer = Answer(error=Refused(describe(error)), is_kept=False), None
        if answer[0].is_kept:
            self._kept[question] = answer
        # After a fault in a kernel this fails, and the process ends. The host then starts another.
        self._wait_for_device()
        rest_threads()
        if name != "inputs":
            release_cache(self._place.memory_bytes * IDLE_IN_A_CASE)
        return answer

    def serve_case(self) -> None:
        _, (descriptor,), _, _ = socket.recv_fds(self._door, 1, 1)
        with Connection(descriptor) as case, contextlib.suppress(EOFError, ConnectionError):
            while True:
                answer, block = self._answer(case.recv())
                case.send(answer)
                if block is not None:
                    send_handle(case, block.descriptor, 0)
        self._scratch = None
        release_cache(self._place.memory_bytes * IDLE_BETWEEN_CASES)
        blocks = sum(block.size for _, block in self._kept.values() if block)
        abi.library().gpuhost_set_held_bytes(torch.cuda.memory_reserved() + blocks)
