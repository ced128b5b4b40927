"""What the host has asked of a worker, and what it is told of the worker's progress."""

import contextlib
import enum
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .. import _abi as abi
from .._arrays.library import Place


@dataclass(frozen=True)
class Request:
    """See protocol::Request."""

    role: Literal["compiler", "reference", "solution"]
    problem: str
    solution: str  # empty for the model itself
    precision: str
    seed: int
    run: str
    place: Place
    capability: int  # of the GPU that solutions run on, or 0

    @classmethod
    def current(cls) -> "Request":
        asked = json.loads(abi.library().gpuhost_loading())
        grading, target = asked["grading"], asked.get("target", {})
        problem, solution = (os.fsdecode(bytes(asked[one])) for one in ("plugin", "solution"))
        capability = target.get("compute_capability", 0)
        gpu = int(asked["device"]) if asked["device"].isdigit() else None
        place = Place(
            gpu, 0, target.get("memory_bytes", 0), mimics_gpu=gpu is None and capability > 0
        )
        parts = grading["precision"], asked["seed"], grading["run"], place, capability
        return cls(grading["role"], problem, solution, *parts)


class Step(enum.IntEnum):
    """See protocol::GradingStep. The last that was entered gets the blame for a failure."""

    PROBLEM = 0
    IMPORT = 1
    COMPILE = 2
    LAUNCH = 3
    LARGE_INPUTS = 4


class Steps:
    def __init__(self) -> None:
        self.current = Step.PROBLEM

    def enter(self, step: Step) -> None:
        self.current = step
        abi.library().gpuhost_set_grading_step(step)

    @contextlib.contextmanager
    def within(self, step: Step) -> Iterator[None]:
        before = self.current
        self.enter(step)
        try:
            yield
        finally:
            self.enter(before)
