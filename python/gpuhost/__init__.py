"""Times GPU kernels, and checks every launch that it times. docs/python.md is the manual."""

from ._bench.functions import bench, verify
from ._bench.result import Kernel, Result, Table
from ._plugin import Plugin
from ._problem import Parameter, Skip, Tolerance, Work, constant
from ._read import read
from ._triton.winners import use_winners

__all__ = [
    "Kernel",
    "Parameter",
    "Plugin",
    "Result",
    "Skip",
    "Table",
    "Tolerance",
    "Work",
    "bench",
    "constant",
    "read",
    "use_winners",
    "verify",
]
