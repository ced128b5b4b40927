"""Runs the user's files as modules, whose imports work as they do under `python FILE`."""

import importlib
import importlib.util
import os
import stat
import sys
import types
from collections.abc import Mapping
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from typing import Any

from .._errors import Refused
from .._plugin import Plugin
from .._problem import Problem, summary_of
from . import reads

# What Python had imported before any script began, which no folder hides.
unshadowed = {"gpuhost", *sys.builtin_module_names}


class FromSource(SourceFileLoader):
    """No bytecode is written beside the file, or read in its place."""

    def get_code(self, fullname: str) -> types.CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def spec_for(name: str, path: str) -> ModuleSpec:
    spec = importlib.util.spec_from_file_location(name, path, loader=FromSource(name, path))
    assert spec is not None
    return spec


class ByPath:
    """Finds a file whose own name would not do, by one that any process can import."""

    PREFIX = "gpuhost_file_"

    @classmethod
    def name_of(cls, path: str) -> str:
        return cls.PREFIX + os.fsencode(path).hex()

    @classmethod
    def find_spec(cls, name: str, *_: Any) -> ModuleSpec | None:
        if not name.startswith(cls.PREFIX):
            return None
        return spec_for(name, os.fsdecode(bytes.fromhex(name.removeprefix(cls.PREFIX))))


class Unhidden:
    """Finds these modules as if the folder were not on the path."""

    def __init__(self, folder: str, names: set[str]) -> None:
        self._folder, self._names = folder, names

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name not in self._names:
            return None
        return PathFinder.find_spec(name, [one for one in sys.path if one != self._folder])


def package_of(folder: str) -> tuple[str, list[str]]:
    """The project's root, and the packages from there down to the folder."""
    names: list[str] = []
    while os.path.isfile(folder + "/__init__.py") and os.path.basename(folder).isidentifier():
        folder, name = os.path.split(folder)
        names.insert(0, name)
    return folder, names


def put_first(folder: str, spared: set[str]) -> None:
    """A module that it hides is forgotten, though gpuhost or a problem may go on using it."""
    sys.path.insert(0, folder)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), Unhidden(folder, spared))
    for name in {entry.partition(".")[0] for entry in os.listdir(folder)} - unshadowed - spared:
        spec = PathFinder.find_spec(name, [folder]) if name in sys.modules else None
        if spec and spec.origin and spec.origin != getattr(sys.modules[name], "__file__", None):
            for one in [one for one in sys.modules if one.partition(".")[0] == name]:
                del sys.modules[one]


def module_name(path: str, packages: list[str]) -> str:
    """Its own, if that leads to it, so that a module which imports it does not run it again."""
    stem = os.path.basename(path).removesuffix(".py")
    name = ".".join(packages if stem == "__init__" and packages else [*packages, stem])
    if stem and "." not in stem:
        known = sys.modules.get(name)
        spec = getattr(known, "__spec__", None) if known else importlib.util.find_spec(name)
        if spec is not None and os.path.realpath(spec.origin or "") == path:
            return name
    return ByPath.name_of(path)


def run_file(given: str, names: Mapping[str, Any] | None = None) -> types.ModuleType:
    """It begins with `names` among its globals."""
    path = os.path.realpath(given)
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise Refused(f"{path} is not a plain file")
    folder = os.path.dirname(path)
    root, packages = package_of(folder)
    reads.own_folders.append(root)
    # A file that is named like a library does not hide it, nor does a package's module hide one of
    # Python's own.
    spared = {os.path.basename(path).removesuffix(".py")}
    if packages:
        put_first(root, set())
        spared |= {packages[0], *sys.stdlib_module_names}
    put_first(folder, spared)
    if os.path.islink(given):
        sys.path.append(os.path.dirname(given))

    name = module_name(path, packages)
    if name not in sys.modules:
        spec = spec_for(name, path if packages else os.path.abspath(given))
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        vars(module).update(names or {})
        FromSource(name, str(spec.origin)).exec_module(module)
    return sys.modules[name]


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
