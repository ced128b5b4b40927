"""Times GPU kernels, and checks every launch that it times. docs/python.md is the manual."""

from ._bench import Kernel, Result, bench
from ._plugin import Plugin
from ._problem import Parameter, Skip, Tolerance, Work, constant
from ._read import read

__all__ = [
    "Kernel",
    "Parameter",
    "Plugin",
    "Result",
    "Skip",
    "Tolerance",
    "Work",
    "bench",
    "constant",
    "read",
]
