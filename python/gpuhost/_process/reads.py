"""The user's files that this process has read: modules, libraries and data."""

import contextlib
import importlib.util
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

from .._errors import PACKAGE

FILE_CLOCK = 5  # CLOCK_REALTIME_COARSE, by which Linux stamps files
LIBRARY_FOLDERS = ("site-packages", "dist-packages", "torchinductor_")
CACHE_VARIABLES = ("CACHE_DIR", "CACHE_HOME", "CACHE_PATH", "EXTENSIONS_DIR", "CUDA_HOME")

own_folders: list[str] = []  # of the plugin, and of a graded solution


def other_places() -> Iterator[str]:
    """How the paths begin of what belongs to the system, to an installation or to a cache."""
    yield from ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/local/cuda", os.path.expanduser("~/."))
    yield PACKAGE
    for prefix in {"", "/usr", "/usr/local", sys.prefix, sys.base_prefix}:
        yield from (f"{prefix}/{one}/" for one in ("bin", "include", "lib", "lib64", "share"))
    for name in os.environ:
        if name.endswith(CACHE_VARIABLES) and os.environ[name]:
            yield os.path.abspath(os.environ[name]) + "/"


def is_users(path: str) -> bool:
    """A plugin's own folder is the user's wherever it lies, but not an installation within it."""
    own = max((one + "/" for one in own_folders if path.startswith(one + "/")), key=len, default="")
    if any(part.startswith(LIBRARY_FOLDERS) for part in path.removeprefix(own).split("/")):
        return False
    return not any(path.startswith(one) and len(one) > len(own) for one in other_places())


class Reads:
    """A file that the plugin has written itself is its own work, and no input."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        self.begin()
        sys.addaudithook(self._audit)

    def begin(self) -> None:
        """Data that is newer than this was written by a program or a library of the plugin's."""
        self._began = time.clock_gettime_ns(FILE_CLOCK)

    def paths(self) -> list[str]:
        return sorted(filter(os.path.isfile, self._read - self._written))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(arguments[0], arguments[2])
        elif event == "ctypes.dlopen":
            self._note(arguments[0])
        elif event == "import":
            self._note(arguments[1])  # only an extension's is given

    def _note(self, name: object, flags: int = os.O_RDONLY) -> None:
        if not isinstance(name, str | bytes | os.PathLike):
            return
        is_stale = False
        with contextlib.suppress(OSError, ValueError):
            path = opened = os.path.abspath(os.fsdecode(name))
            if flags & os.O_ACCMODE != os.O_RDONLY:
                self._written.add(path)
                return
            if opened.endswith(".pyc"):
                path = importlib.util.source_from_cache(opened)
            if not is_users(path):
                return
            changed = os.stat(path).st_ctime_ns
            if path.endswith(".py") or changed < self._began:
                self._read.add(path)
            is_stale = path != opened and changed >= os.stat(opened).st_mtime_ns
        # Python would trust the bytecode if the source kept its length and changed within a second.
        if is_stale:
            raise FileNotFoundError(f"{opened} is older than its source")
