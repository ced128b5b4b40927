"""The processes that compile ahead. They form a session, since ninja makes groups of its own."""

import contextlib
import os
import signal


class Compilers:
    """Stops and continues that session. In a compiler itself it is None, and nothing is done."""

    def __init__(self, session: int | None) -> None:
        self._session = session

    @staticmethod
    def begin_session() -> None:
        os.setsid()
        os.nice(19)
        os.environ["CUDA_VISIBLE_DEVICES"] = ""

    def _signal(self, number: int) -> set[int]:
        reached = set()
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with contextlib.suppress(OSError):
                if os.getsid(pid) == self._session:
                    os.kill(pid, number)
                    reached.add(pid)
        return reached

    def pause(self) -> None:
        """Busy cores slow a launch's host side. It looks again, as one may have been forking."""
        stopped: set[int] = set()
        while self._session and not (reached := self._signal(signal.SIGSTOP)) <= stopped:
            stopped |= reached

    def resume(self) -> None:
        if self._session:
            self._signal(signal.SIGCONT)
