"""Makes a new process for a case, by forking one that has done as much of the loading as is safe.

A fork has no CUDA context, and none of its parent's threads. So after each large import, and when
the file has run, this process looks whether it has such things yet. If not, it forks, and stays
behind to fork again whenever a new worker is wanted. Each fork goes on from that point.
"""

import _io
import atexit
import builtins
import contextlib
import ctypes
import fcntl
import gc
import io
import os
import random
import signal
import stat
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from .. import _abi as abi
from .reads import Reads, is_users

LARGE_IMPORT = 30  # modules; a smaller import is about as quick to repeat as to fork after
EXIT_SECONDS = 10  # for the user's exit handlers, which may hang
LIBC = ctypes.CDLL(None)


def open_descriptors() -> dict[int, int]:
    """With the access mode of each."""
    modes = {}
    for number in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            modes[number] = fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE
    return modes


def files_being_written() -> list[io.IOBase]:
    """A wrapper comes before the file that it writes to."""
    written = [one for one, mode in open_descriptors().items() if mode != os.O_RDONLY and one > 2]
    if not any(stat.S_ISREG(os.fstat(one).st_mode) for one in written):
        return []
    gc.unfreeze()
    files = []
    for one in gc.get_objects():
        if issubclass(type(one), _io._IOBase):
            with contextlib.suppress(Exception):
                if one.writable() and one.fileno() > 2:
                    files.append(one)
    layers = (io.TextIOWrapper,), (), (io.BufferedWriter, io.BufferedRandom), (io.FileIO,)
    depths = {kind: depth for depth, kinds in enumerate(layers) for kind in kinds}
    return sorted(files, key=lambda one: depths.get(type(one), 1))


def redirect_output(descriptor: int) -> None:
    """Standard output and error go there from now on. It closes the descriptor."""
    for standard in (1, 2):
        os.dup2(descriptor, standard)
    os.close(descriptor)


def discard_output() -> None:
    redirect_output(os.open(os.devnull, os.O_WRONLY))


def is_users_code(names: dict[str, Any] | None) -> bool:
    file = names.get("__file__") if names else None
    return isinstance(file, str) and is_users(file)


def finalizers() -> list[Any]:
    return list(vars(weakref.finalize)["_registry"])


class Forks:
    def __init__(self, reads: Reads, may_fork: bool) -> None:
        self._reads, self._may_fork = reads, may_fork
        self._first_descriptors: set[int] = set()
        self.inherited: list[Any] = []  # the finalizers of what later workers need too

    def _is_safe(self) -> bool:
        # Forks would share a file's position, which does no harm if they only write.
        modes = [
            mode for one, mode in open_descriptors().items() if one not in self._first_descriptors
        ]
        return (
            self._may_fork
            and all(mode == os.O_WRONLY for mode in modes)
            and threading.active_count() == 1
            and bool(abi.library().gpuhost_can_fork())
        )

    def checkpoint(self) -> None:
        """Returns once in each later worker, unless a later checkpoint takes its place."""
        if not self._is_safe():
            return
        for file in files_being_written():
            with contextlib.suppress(Exception):
                file.flush()
        LIBC.fflush(None)
        gc.freeze()  # or a collection would copy every page
        generator = random.getstate()  # which a fork would seed again
        while child := os.fork():
            abi.library().gpuhost_forked(child)
        abi.library().gpuhost_forked(0)
        random.setstate(generator)
        self._reads.begin()
        self.inherited = finalizers()

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        plain_import, plain_register = builtins.__import__, atexit.register
        is_loading = True

        def importing(name: str, globals: Any = None, *more: Any, **options: Any) -> Any:
            before = len(sys.modules)
            module = plain_import(name, globals, *more, **options)
            if is_loading and len(sys.modules) - before >= LARGE_IMPORT and is_users_code(globals):
                self.checkpoint()
            return module

        # Each worker runs the user's exit handlers, so each must make what they undo.
        def register(*arguments: Any, **options: Any) -> Any:
            if is_loading and is_users_code(sys._getframe(1).f_globals):
                self._may_fork = False
            return plain_register(*arguments, **options)

        self._first_descriptors = set(open_descriptors())
        self.checkpoint()
        builtins.__import__, atexit.register = importing, register
        try:
            yield
        finally:
            is_loading = False
            if builtins.__import__ is importing:
                builtins.__import__ = plain_import
            atexit.register = plain_register
        self.checkpoint()


def exit_quickly(spared: Iterable[Any]) -> NoReturn:
    """Runs exit handlers and closes files as Python's exit does, without its slow freeing."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(EXIT_SECONDS)
    try:
        for finalizer in spared:
            finalizer.atexit = False  # a later worker needs that temporary folder, say
        for stop_pools in reversed(vars(threading)["_threading_atexits"]):
            stop_pools()
        atexit._run_exitfuncs()
        for file in files_being_written():
            with contextlib.suppress(Exception):
                file.close()
        LIBC.fflush(None)
    finally:
        os._exit(0)
