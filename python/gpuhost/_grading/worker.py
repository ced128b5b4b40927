"""A fork of the server, in one of its three roles: see protocol::Grading."""

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import _abi as abi
from .._case.descriptor import Descriptor
from .._errors import describe
from .._host import Host
from .._problem import Problem, Variant
from .._process.compilers import watch_compiling
from .._process.forks import discard_output
from .._process.reads import Reads
from .._process.worker import serve_requests
from .ahead import compile_ahead
from .case import GradedCase
from .compilers import Compilers
from .kernelbench import Files
from .reference_process import ReferenceProcess
from .request import Request, Steps


class Worker:
    def __init__(self, peer: int, compilers: Compilers) -> None:
        self._peer, self._compilers = peer, compilers
        self._steps = Steps()
        self._reference: ReferenceProcess | None = None
        self._cause = b""  # of a failure to load, which must outlive the callback

    def _load_reference(self, request: Request) -> None:
        self._reference = ReferenceProcess(Files(request, self._steps), request, self._peer)
        # Nothing reads what it prints during a case, and the model's own case shows the same.
        discard_output()

    def _load_case(self, request: Request) -> int:
        reads = Reads()

        @contextmanager
        def around_case(host: Host) -> Iterator[None]:
            try:
                yield
            finally:
                for path in reads.paths():
                    host.reads(path)

        files = Files(request, self._steps)
        variant = Variant("model", tuple, on_gpu=request.place.gpu is not None)
        make_case = functools.partial(GradedCase, files, self._peer, self._steps, self._compilers)
        problem = Problem("problem", variants=[variant], graded=True)
        self._descriptor = Descriptor(problem, around_case=around_case, make_case=make_case)
        self._compilers.pause()  # for the host, which now measures its own instruments
        return ctypes.addressof(self._descriptor.plugin)

    def load(self, _file: bytes, cause: Any) -> int | None:
        try:
            if self._reference is not None:
                self._reference.serve_case()
                return None
            request = Request.current()
            watch_compiling()
            if request.role == "compiler":
                compile_ahead(request, self._steps)
            elif request.role == "reference":
                self._load_reference(request)
            else:
                return self._load_case(request)
        except BaseException as error:
            self._cause = cause[0] = abi.encode(describe(error))
        return None


def serve_grading(channel: int, status_page: int, peer: int, compilers: Compilers) -> None:
    serve_requests(channel, status_page, Worker(peer, compilers).load)
