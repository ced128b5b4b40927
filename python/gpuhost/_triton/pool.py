"""Runs compilations on all cores, in forks of this process, so that one may crash or hang.

A fork has every kernel as this process has it, however it was made, and must not use CUDA.
"""

import contextlib
import gc
import os
import signal
import time
import warnings
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from .compiling import Compilation

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

TICK_SECONDS = 0.1


@dataclass(frozen=True)
class Ending:
    """An error counts as ok, since the launch that needs the code will meet it again."""

    status: Literal["ok", "crashed", "timeout"] = "ok"
    message: str = ""
    refusal: Exception | None = None


def serve(works: Sequence[Compilation], link: "Connection") -> None:
    os.setpgid(0, 0)  # so that its assembler ends with it
    gc.freeze()  # or it might free an array on the GPU
    while True:
        work, refusal = works[link.recv()], None
        with contextlib.suppress(Exception):
            refusal = work()
        link.send(refusal)


class Compiler:
    def __init__(self, works: Sequence[Compilation]) -> None:
        import multiprocessing  # which is slow to import

        self.link, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=serve, args=(works, theirs)
        )
        with warnings.catch_warnings():
            # Python and JAX warn that a fork lacks this process's threads. It needs none of them.
            warnings.simplefilter("ignore")
            self._process.start()
        theirs.close()
        self.place, self._began = 0, 0.0

    def begin(self, place: int) -> None:
        self.place, self._began = place, time.monotonic()
        self.link.send(place)

    def ending(self, timeout: float) -> Ending | None:
        if self.link.poll():
            with contextlib.suppress(EOFError, OSError):
                return Ending(refusal=self.link.recv())
            self._process.join()
            code = self._process.exitcode or 0
            how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            return Ending("crashed", f"the compiler crashed: {how}")
        if time.monotonic() - self._began < timeout:
            return None
        remedy = "GPUHOST_COMPILE_TIMEOUT sets it, in seconds"
        return Ending("timeout", f"still compiling at the timeout of {timeout:g} s; {remedy}")

    def kill(self) -> None:
        assert self._process.pid is not None
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self.link.close()


def compile_all(
    works: Sequence[Compilation], timeout: float
) -> Generator[dict[Compilation, Ending], None, None]:
    """Begins them in order. It yields those that have ended so far, ten times a second or more."""
    from multiprocessing.connection import wait

    waiting, cores = deque(range(len(works))), len(os.sched_getaffinity(0))
    idle: list[Compiler] = []
    busy: list[Compiler] = []
    endings: dict[Compilation, Ending] = {}
    try:
        while waiting or busy:
            # Two at least, so that one that hangs does not hold up all the others.
            while waiting and len(busy) < max(cores, 2):
                busy.append(idle.pop() if idle else Compiler(works))
                busy[-1].begin(waiting.popleft())
            wait([one.link for one in busy], TICK_SECONDS)
            for one in list(busy):
                if ending := one.ending(timeout):
                    endings[works[one.place]] = ending
                    busy.remove(one)
                    if ending.status == "ok":
                        idle.append(one)
                    else:
                        one.kill()
            yield endings
    finally:
        for one in idle + busy:
            one.kill()
