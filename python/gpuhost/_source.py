"""Runs the user's files as modules."""

import os
import re
import sys
import types

from ._errors import Refused
from ._plugin import Plugin
from ._problem import Problem, summary_of


def run_file(path: str) -> types.ModuleType:
    """From its source, so that no bytecode is written beside it, or read in its place."""
    name = "gpuhost_" + re.sub(r"\W", "_", os.path.basename(path).removesuffix(".py"))
    while name in sys.modules:
        name += "_"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = path
    # Last, since a file named like a library would otherwise hide it.
    if (folder := os.path.dirname(path)) not in sys.path:
        sys.path.append(folder)
    with open(path, "rb") as file:
        source = file.read()
    exec(compile(source, path, "exec"), vars(module))
    return module


def read_plugin(path: str) -> Problem:
    module = run_file(path)
    found = {id(one): one for one in vars(module).values() if type(one) is Plugin}
    if len(found) != 1:
        hint = "; for a KernelBench problem, use gpuhost grade" if "Model" in vars(module) else ""
        raise Refused(f"it must make one gpuhost.Plugin, and makes {len(found)}{hint}")
    problem = next(iter(found.values()))._problem
    if problem.reference is None and problem.check is None:
        raise Refused("it has no @plugin.reference or @plugin.check, so nothing could be checked")
    if not problem.variants:
        raise Refused("it has no variant; mark a function with @plugin.gpu or @plugin.cpu")
    problem.summary = summary_of(module)
    problem.version = str(getattr(module, "__version__", ""))
    return problem
