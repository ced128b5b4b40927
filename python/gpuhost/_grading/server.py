"""The interpreter that has imported PyTorch, and forks a worker whenever the host asks for one:
see host/runner/process/fork_server.hpp. It runs none of the user's files."""

import contextlib
import gc
import importlib
import os
import signal
import socket
import struct
import sys
from typing import NoReturn
from unittest import mock

from .. import _abi as abi
from .._arrays import import_own_needs
from .._errors import describe
from .._process.forks import discard_output, exit_quickly, finalizers, redirect_output
from .._triton.compiling import prepare_for_forks
from .compilers import Compilers

ONLY_COMPILES, NEEDS_TRITON = 1, 2  # the flags of a request
MOST_DESCRIPTORS = 5


def import_libraries() -> None:
    importlib.import_module("torch")
    # This one asks whether there is a GPU, after which no fork could use it.
    with mock.patch("torch.cuda.is_available", lambda: True), contextlib.suppress(ImportError):
        importlib.import_module("torch.utils.cpp_extension")
    import_own_needs()
    importlib.import_module(".worker", __package__)


def become_worker(
    compilers: Compilers, channel: int, output: int, page: int, peer: int = -1
) -> NoReturn:
    from .worker import serve_grading

    os.setpgid(0, 0)
    redirect_output(output)
    inherited = finalizers()
    serve_grading(channel, page, peer, compilers)
    exit_quickly(spared=inherited)


def become_keeper(compilers: Compilers, life: int, *ends: int) -> NoReturn:
    """Forks the worker, and reports its end on the socket `life`: see host/core/keeper.hpp."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for one in ends:
        os.set_inheritable(one, False)
    if not (worker := os.fork()):
        os.close(life)
        become_worker(compilers, *ends)
    for one in ends:
        os.close(one)
    ending = abi.library().gpuhost_keep(worker, life)
    compilers.resume()  # which a worker that has crashed could not do
    with contextlib.suppress(OSError):
        os.write(life, struct.pack("i", ending))
        os.read(life, 1)
    os._exit(0)


def serve(link: socket.socket, compilers: Compilers, onward: socket.socket | None) -> None:
    """Requests for compilers are passed `onward`, if that is given."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    has_triton = False
    while True:
        flags, descriptors, _, _ = socket.recv_fds(link, 1, MOST_DESCRIPTORS)
        if not flags:
            return
        is_passed_on = onward is not None and flags[0] & ONLY_COMPILES
        if onward and is_passed_on:
            socket.send_fds(onward, [flags], descriptors)
        if flags[0] & NEEDS_TRITON and not has_triton:
            has_triton = True
            with contextlib.suppress(Exception):  # the solution will meet that too
                importlib.import_module("triton")
                prepare_for_forks()
        gc.freeze()  # or a collection in the fork would copy every page
        if not is_passed_on and not os.fork():
            for own in filter(None, (link, onward)):
                own.close()
            become_keeper(compilers, *descriptors)
        for one in descriptors:
            os.close(one)


def serve_forks(channel: int) -> NoReturn:
    gc.disable()  # an import makes much that lasts, and little garbage
    try:
        import_libraries()
    except Exception as error:
        sys.exit(describe(error))
    gc.enable()
    discard_output()
    link = socket.socket(fileno=channel)
    onward, theirs = socket.socketpair()
    if not (session := os.fork()):
        link.close()
        onward.close()
        Compilers.begin_session()
        serve(theirs, Compilers(None), None)
        os._exit(0)
    theirs.close()
    link.sendall(struct.pack("i", 0))
    serve(link, Compilers(session), onward)
    exit_quickly(spared=())
