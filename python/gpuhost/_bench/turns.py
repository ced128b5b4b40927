"""Calls of bench and verify take turns. One that is inside another would wait for ever."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from types import FrameType

from .._process.compilers import is_compiling

# Between two looks at the running call. If both find it in the same wait for another thread, the
# call that is held up gives up: after 10 s.
PATIENCE_S = 5.0
one_at_a_time = threading.Lock()
running: set[int] = set()  # the thread that holds it


def wait_of_running_call() -> FrameType | None:
    """The frame in which it waits for another thread, unless it is only waiting for a compiler."""
    for thread in list(running):
        frame = sys._current_frames().get(thread)
        if frame and frame.f_globals.get("__name__") == "threading" and not is_compiling(thread):
            return frame
    return None


@contextlib.contextmanager
def alone(caller: str) -> Iterator[None]:
    """Nothing says which thread a wait is for, so one that lasts is taken to be for this one."""
    nested = RuntimeError(f"{caller} was called by a function that bench or verify is running")
    torch = sys.modules.get("torch")
    in_backward = torch is not None and torch._C._current_graph_task_id() != -1
    if threading.get_ident() in running or (in_backward and running):
        raise nested
    wait = None
    while not one_at_a_time.acquire(timeout=PATIENCE_S):
        earlier, wait = wait, wait_of_running_call()
        if wait is not None and wait is earlier:
            raise nested
    running.add(threading.get_ident())
    try:
        yield
    finally:
        running.clear()
        one_at_a_time.release()
