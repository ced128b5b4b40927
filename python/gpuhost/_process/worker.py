"""The interpreter as a worker of the gpuhost executable."""

import contextlib
import ctypes
import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from .. import _abi as abi
from .._arrays import Libraries, import_own_needs
from .._case.descriptor import Descriptor
from .._errors import describe
from .._host import Host
from .._triton.compiling import prepare_for_forks
from .compilers import watch_compiling
from .forks import Forks, exit_quickly
from .reads import Reads
from .snapshot import Snapshot
from .source import read_plugin

LAST = -1  # from gpuhost_serve_one


def sources_of(plugin: str, paths: Sequence[str]) -> list[str]:
    """From the plugin's folder, if they are in it. The host is told names in UTF-8."""
    folder = os.path.dirname(plugin)
    own = os.path.realpath(folder) + "/"
    names = [one.removeprefix(own) for one in paths if not os.path.samefile(one, plugin)]
    return [one for one in names if abi.encode(one) == os.fsencode(one)]


class Worker:
    """It loads one file, once."""

    def __init__(self, may_fork: bool) -> None:
        self._reads = Reads()
        self.forks = Forks(self._reads, may_fork)
        self._descriptor: Descriptor | None = None
        self._snapshot: Snapshot | None = None
        self._loaded: set[str] = set()  # the files that loading read
        self._cause = b""  # of a failure to load, which must outlive the callback

    def _load(self, path: str) -> Descriptor:
        sys.argv = [path]
        abi.library().gpuhost_set_compiling(True)
        gc.disable()  # an import makes much that lasts, and little garbage
        with self.forks.loading():
            problem = read_plugin(path)
            import_own_needs()
            prepare_for_forks()
            self._loaded = set(self._reads.paths())
            descriptor = Descriptor(
                problem, sources_of(path, sorted(self._loaded)), self._around_case
            )
        gc.freeze()  # so that no collection during a launch has to look through it all
        gc.enable()
        abi.library().gpuhost_set_compiling(False)
        watch_compiling()
        return descriptor

    def load(self, file: bytes, cause: Any) -> int | None:
        try:
            self._descriptor = self._descriptor or self._load(os.fsdecode(file))
            return ctypes.addressof(self._descriptor.plugin)
        except BaseException as error:
            self._cause = abi.encode(describe(error))
            cause[0] = self._cause
            return None

    @contextlib.contextmanager
    def _around_case(self, host: Host) -> Iterator[None]:
        """A fork for each case costs some 40 ms on the CPU. On a GPU it needs a new context, which
        takes half a second, so a process goes on to its variant's next case if this one has changed
        nothing. What an extension keeps in native statics cannot be seen."""
        self._reads.begin()
        if self._snapshot is None and host.place.gpu is not None:
            with contextlib.closing(Libraries(host.place)) as libraries:
                libraries.enter()
                libraries.seed(0)  # which starts them
            with contextlib.suppress(Exception):  # objects may do anything when they are looked at
                self._snapshot = Snapshot()
        try:
            yield
        finally:
            for path in self._reads.paths():
                if path not in self._loaded:
                    host.reads(path)
            is_unchanged = False
            with contextlib.suppress(Exception):
                is_unchanged = self._snapshot is not None and not any(self._snapshot.changes())
            if not is_unchanged:
                abi.library().gpuhost_set_changed()


def serve_requests(socket: int, status_page: int, load: Callable[[bytes, Any], int | None]) -> bool:
    """Until the process must end. Says whether it is the last, or another fork follows."""
    loader = abi.Loader(load)
    abi.library().gpuhost_attach(socket, status_page, loader)
    device = abi.DEVICE_CUDA
    while (served := abi.library(device).gpuhost_serve_one()) >= 0:
        device = served or device
    return bool(served == LAST)


def serve(socket: int, status_page: int, may_fork: bool, arguments: Sequence[str]) -> NoReturn:
    # Or JAX would take three quarters of the card, and leave the host too little.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if "--grade" in arguments:
        from .._grading.server import serve_forks

        os.close(status_page)
        serve_forks(socket)
    if "--exact-allocations" in arguments:  # under a sanitizer
        os.environ.update(
            PYTORCH_NO_CUDA_MEMORY_CACHING="1", XLA_PYTHON_CLIENT_ALLOCATOR="platform"
        )
    worker = Worker(may_fork)
    is_last = serve_requests(socket, status_page, worker.load)
    exit_quickly(spared=() if is_last else worker.forks.inherited)
