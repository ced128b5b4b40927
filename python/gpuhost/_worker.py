"""The interpreter as a worker of the gpuhost executable."""

import ctypes
import gc
import os
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from typing import Any, NoReturn

from . import _abi as abi
from ._descriptor import Descriptor
from ._errors import describe
from ._kernelbench import read_problem
from ._source import read_plugin

# While one of these is on the stack, time counts against the limit for compiling and importing.
COMPILERS = (
    "gpuhost._source",
    "importlib._bootstrap",
    "_frozen_importlib",
    "triton.compiler",
    "triton.runtime.build",
    "triton.testing",  # its autotuner
    "torch._dynamo.convert_frame",
    "torch._inductor.runtime.benchmarking",
    "torch.utils.cpp_extension",
    "cupy.cuda.compiler",
    "jax._src.compiler",
    "numba.core.compiler",
)


def is_compiling(thread: int) -> bool:
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(str(frame.f_globals.get("__name__")).startswith(COMPILERS) for frame, _ in frames)


def watch_compiling(thread: int) -> NoReturn:
    while True:
        abi.library().gpuhost_set_compiling(is_compiling(thread))
        time.sleep(0.1)


class Loader:
    """A worker that has described a file goes on to serve it, unless it has changed since."""

    def __init__(self, solutions: Sequence[str]) -> None:
        self._solutions = solutions
        self._loaded: dict[bytes, Descriptor] = {}  # by source
        self._cause = b""

    def __call__(self, file: bytes, cause: Any) -> int | None:
        path = os.fsdecode(file)
        sys.argv = [path]
        gc.disable()  # an import makes much that lasts, and little garbage
        try:
            with open(path, "rb") as opened:
                source = opened.read()
            if source not in self._loaded:
                solutions = self._solutions
                problem = read_problem(path, solutions) if solutions else read_plugin(path)
                self._loaded[source] = Descriptor(problem)
            return ctypes.addressof(self._loaded[source].plugin)
        except BaseException as error:
            self._cause = abi.encode(describe(error))
            cause[0] = self._cause
            return None
        finally:
            gc.freeze()  # so that no collection during a launch has to look through it all
            gc.enable()


def serve(socket: int, status_page: int, arguments: Sequence[str]) -> NoReturn:
    """`arguments` are the solutions to grade; or under a sanitizer, --exact-allocations."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if "--exact-allocations" in arguments:
        os.environ.update(
            PYTORCH_NO_CUDA_MEMORY_CACHING="1", XLA_PYTHON_CLIENT_ALLOCATOR="platform"
        )
        arguments = []
    load = abi.Loader(Loader(arguments))
    abi.library().gpuhost_attach(socket, status_page, load)
    threading.Thread(target=watch_compiling, args=[threading.get_ident()], daemon=True).start()
    device = abi.DEVICE_CUDA
    while True:
        device = abi.library(device).gpuhost_serve_one() or device
