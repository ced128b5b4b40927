"""Exceptions, and how they read in a case's message."""

import os
import site
import sys
import sysconfig
import traceback

PACKAGE = os.path.dirname(__file__) + os.sep


class Refused(Exception):
    """A mistake in how a problem is stated. Its text is the whole message."""


class Wrong(Exception):
    """A launch's results are not right."""


class HostFailed(Exception):
    """A service of the host's failed, and the host knows why."""


def outside_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [one for one in frames if not one.filename.startswith((PACKAGE, "<frozen"))]


def from_outside(error: BaseException) -> BaseException | None:
    """With its traceback starting in the user's code; None if it never got there."""
    frame = error.__traceback__
    while frame is not None and frame.tb_frame.f_code.co_filename.startswith(PACKAGE):
        frame = frame.tb_next
    return None if frame is None else error.with_traceback(frame)


def place_of(error: BaseException) -> str:
    """The innermost line that is the user's own, and not a library's."""
    frames = outside_frames(error)
    libraries = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    own = [one for one in frames if not one.filename.startswith(libraries)]
    if isinstance(error, SyntaxError) and error.filename:
        file, line = error.filename, error.lineno
    elif frames:
        # Cython names its frames by files that are not there.
        frame = ([one for one in own if one.line] or own or frames)[-1]
        file, line = frame.filename, frame.lineno
    else:
        return ""
    return f"{file.removeprefix(os.getcwd() + os.sep)}:{line}: "


def describe(error: BaseException) -> str:
    if isinstance(error, Refused):
        return str(error)
    words = error.msg if isinstance(error, SyntaxError) else str(error).strip()
    message = place_of(error) + type(error).__name__ + (f": {words}" if words else "")
    if isinstance(error, ModuleNotFoundError):
        message += f"; install it for {sys.executable}, or name another Python in GPUHOST_PYTHON"
    return message


def describe_assertion(error: AssertionError) -> str:
    lines = [one.line for one in outside_frames(error) if one.line]
    words = str(error).strip() or (lines[-1] if lines else "AssertionError")
    return f"the check failed: {place_of(error)}{words}"


def print_traceback(error: BaseException) -> None:
    if len(frames := outside_frames(error)) > 1:
        print("".join(traceback.format_list(frames)), end="", file=sys.stderr)
