"""What the libraries' compilers are doing: when they run, and when they give up."""

import logging
import sys
import threading
import time
import traceback
from types import FrameType
from typing import NoReturn

from .. import _abi as abi

# While one of these is on the stack, time counts against the limit for compiling and importing.
COMPILERS = (
    "gpuhost._process.source",
    "importlib._bootstrap",
    "_frozen_importlib",
    "triton.compiler",
    "triton.runtime.build",
    "triton.testing",  # its autotuner
    "torch._dynamo.convert_frame",
    "torch._inductor.compile_fx",  # by itself, for a backward pass
    "torch._inductor.runtime.benchmarking",
    "torch.utils.cpp_extension",
    "gpuhost._grading.extensions",
    "cupy.cuda.compiler",
    "jax._src.compiler",
    "numba.core.compiler",
)


def is_in(frame: FrameType, modules: str | tuple[str, ...]) -> bool:
    frames = traceback.walk_stack(frame)
    return any(str(one.f_globals.get("__name__")).startswith(modules) for one, _ in frames)


def is_compiling(thread: int) -> bool:
    """On a GPU, a backward pass runs on a thread of autograd's."""
    frames = sys._current_frames()
    # This frame would close a cycle, which keeps the others' arrays until the next collection.
    del frames[threading.get_ident()]
    working = frames.values() if is_in(frames[thread], "torch.autograd") else [frames[thread]]
    return any(is_in(one, COMPILERS) for one in working)


def watch_compiling() -> None:
    """From now on, the host is told when this thread is compiling."""
    thread = threading.get_ident()

    def watch() -> NoReturn:
        while True:
            time.sleep(0.1)
            abi.library().gpuhost_set_compiling(is_compiling(thread))

    threading.Thread(target=watch, daemon=True).start()


class Fallbacks(logging.Filter):
    """While it is entered, it keeps Dynamo's first warning that it has left a function eager."""

    def __init__(self) -> None:
        super().__init__()
        self.first = ""
        self._logger = logging.getLogger("torch._dynamo.convert_frame")

    def __enter__(self) -> "Fallbacks":
        self._logger.addFilter(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._logger.removeFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and not self.first:
            lines = [line.strip() for line in record.getMessage().splitlines()]
            if lines and lines[0].startswith(("torch._dynamo hit config.", "WON'T CONVERT")):
                self.first = ", ".join(
                    [lines[0], *(one for one in lines if one.startswith("function:"))]
                )
        return True
