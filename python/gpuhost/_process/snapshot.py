"""What an interpreter holds before its first case, so that a later change to it can be seen.

The user's modules, and most that are installed, are followed down to every object that they hold.
Python's own and the array libraries fill caches at every call, which change no answer and no time.
So of those, only their names and their settings are compared.
"""

import collections
import contextlib
import enum
import functools
import gc
import itertools
import operator
import os
import sys
import threading
import types
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from .._arrays import KINDS, library_named, library_of
from .reads import is_users

LIBRARIES = {*KINDS, "gpuhost", "triton"}
# What those import as they go, unless the user has a module of that name.
THEIR_NEEDS = {
    *sys.stdlib_module_names,
    *"cupyx cupy_backends cuda nvidia jaxlib jax_plugins cuda_utils __triton_launcher".split(),
    *"torchgen functorch sympy mpmath networkx filelock fsspec jinja2 markupsafe".split(),
    *"pynvml tqdm dill".split(),
    *"setuptools packaging typing_extensions ml_dtypes opt_einsum scipy absl".split(),
}
RUNTIMES = "_cy", "cython_runtime", "_sysconfigdata"  # how their names begin
# The libraries' types that hold what a user has put in them.
HOLDERS = (
    *(dict, list, tuple, set, frozenset, collections.deque, collections.ChainMap),
    *(types.MethodType, types.CellType, types.GeneratorType),
    *(types.SimpleNamespace, staticmethod, classmethod, property, threading.local),
    *(functools.partial, type(functools.cache(id)), itertools.cycle),
    *(weakref.WeakKeyDictionary, weakref.WeakValueDictionary),
)
HOLDER_NAMES = {"Module", "Autotuner", "Heuristics", "ContextVar"}
# These adapt to what they have run, out of sight.
ADAPTIVE_NAMES = {"ScriptFunction", "ScriptModule"}
MOST_OBJECTS = 200_000  # beyond this, a new process is about as quick as the search
MISSING = object()


@functools.cache
def is_library(name: str) -> bool:
    if name not in THEIR_NEEDS:
        return name in LIBRARIES or name.startswith(RUNTIMES)
    file = getattr(sys.modules.get(name), "__file__", None)
    return not (isinstance(file, str) and is_users(file))


def is_librarys(module_name: object) -> bool:
    return is_library(str(module_name).partition(".")[0])


def is_mutable_class(value: Any) -> bool:
    immutable = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
    return issubclass(type(value), type) and not value.__flags__ & immutable


def modules() -> dict[str, types.ModuleType]:
    every = list(sys.modules.items())
    return {name: one for name, one in every if issubclass(type(one), types.ModuleType)}


class Role(enum.Enum):
    HOLDER = enum.auto()
    OPAQUE = enum.auto()
    ADAPTIVE = enum.auto()


def role_of(value: object) -> Role:
    kind: Any = type(value)
    return role_of_type(kind)


@functools.cache
def role_of_type(kind: type) -> Role:
    names = {one.__name__ for one in kind.__mro__}
    if names & ADAPTIVE_NAMES:
        return Role.ADAPTIVE
    if issubclass(kind, types.ModuleType):
        return Role.OPAQUE
    holds = issubclass(kind, HOLDERS) or names & HOLDER_NAMES or not is_librarys(kind.__module__)
    return Role.HOLDER if holds else Role.OPAQUE


def parts_of(value: Any) -> list[Any]:
    if issubclass(type(value), type):
        return [] if is_librarys(value.__module__) else list(vars(value).values())
    if type(value) is types.ModuleType:
        return [] if is_librarys(vars(value).get("__name__")) else [vars(value)]
    if type(value) is types.FunctionType:  # whose annotations are made when they are first read
        names = "__code__ __defaults__ __kwdefaults__ __closure__ __dict__ __globals__"
        return [getattr(value, name) for name in names.split()]
    if role_of(value) is not Role.HOLDER:
        return []
    with contextlib.suppress(AttributeError):
        object.__getattribute__(value, "__dict__")  # or it might be made later, and seem a change
    parts = gc.get_referents(value)
    return [*parts, *dict.keys(value)] if issubclass(type(value), dict) else parts


def objects_held_by(root: object) -> list[Any]:
    """The nearest first, up to MOST_OBJECTS."""
    found: list[Any] = [root]
    seen = {id(root), id(sys.modules)}
    for value in found:
        is_method = type(value) is types.BuiltinMethodType
        with contextlib.suppress(Exception):  # objects may do anything when they are looked at
            for one in [value.__self__] if is_method else parts_of(value):
                if id(one) not in seen and len(found) < MOST_OBJECTS:
                    seen.add(id(one))
                    found.append(one)
    return found


def contents_of(value: Any) -> object:
    """Of what can change with no change to its parts."""
    if type(value) in (itertools.count, bytearray):
        return repr(value)
    library = library_of(value) if role_of(value) is Role.OPAQUE else None
    return library.version(value) if library else None


def settings() -> Iterator[tuple[str, object]]:
    yield "the environment", dict(os.environ)
    yield "the path", list(sys.path)
    yield "Python", (gc.isenabled(), gc.get_threshold(), sys.getswitchinterval())
    yield "tracing", (sys.gettrace(), sys.getprofile())
    yield "threads", threading.active_count()
    for name in KINDS:
        if name in sys.modules:
            yield from library_named(name).settings()


def is_patch(name: str, old: object, new: object, in_class: bool) -> bool:
    """A library counts and remembers in its classes and under private names, fills in what was
    None, and adds its own parts as it needs them."""
    is_code = any(callable(one) or isinstance(one, property) for one in (old, new))
    if old is None or issubclass(type(new), types.ModuleType):
        return False
    if old is not MISSING:
        return is_code or not (in_class or name.startswith("_"))
    if in_class:
        return is_code and not isinstance(new, type)
    return not (is_librarys(getattr(new, "__module__", None)) if is_code else name.startswith("__"))


class Snapshot:
    def __init__(self) -> None:
        self._settings = dict(settings())
        self._names: dict[int, tuple[str, Mapping[str, Any], dict[str, Any]]] = {}
        self._modules: dict[str, types.ModuleType] = {}
        self._objects: list[tuple[Any, list[Any], object]] = []
        self._is_whole = self._follow(self._add_modules())

    def _add_modules(self) -> list[dict[str, Any]]:
        """Returns the names of the new ones that are no library's."""
        others = []
        for name, module in modules().items():
            if self._modules.get(name) is module:
                continue
            self._modules[name] = module
            names = object.__getattribute__(module, "__dict__")
            if not is_librarys(name) and not is_librarys(names.get("__name__")):
                others.append(names)
                continue
            self._names[id(module)] = name, names, dict(names)
            for one in list(names.values()):
                if is_mutable_class(one) and id(one) not in self._names:
                    self._names[id(one)] = one.__qualname__, vars(one), dict(vars(one))
        return others

    def _follow(self, waiting: list[Any]) -> bool:
        seen = {id(names) for _, names, _ in self._names.values()} | set(map(id, waiting))
        seen.add(id(sys.modules))
        while waiting and len(seen) < MOST_OBJECTS:
            value = waiting.pop()
            if role_of(value) is Role.ADAPTIVE:
                return False
            parts, contents = parts_of(value), contents_of(value)
            if parts or contents is not None or role_of(value) is Role.HOLDER:
                self._objects.append((value, parts, contents))
            for one in parts:
                if id(one) not in seen:
                    seen.add(id(one))
                    waiting.append(one)
        return not waiting

    def changes(self) -> Iterator[str]:
        """What a library has imported since counts from now on."""
        if not self._is_whole:
            yield "too much to tell"
        for name, value in settings():
            if self._settings.setdefault(name, value) != value:
                yield name
        for owner, now, before in self._names.values():
            if len(now) == len(before) and all(map(operator.is_, now.values(), before.values())):
                continue
            for name in now.keys() | before.keys():
                old, new = before.get(name, MISSING), now.get(name, MISSING)
                if old is not new and is_patch(str(name), old, new, type(now) is not dict):
                    yield f"{owner}.{name}"
        for value, parts, contents in self._objects:
            now_parts = parts_of(value)
            same = len(now_parts) == len(parts) and all(map(operator.is_, now_parts, parts))
            if not same or contents_of(value) != contents:
                yield f"a {type(value).__name__}"
        yield from (f"the import of {one.get('__name__')}" for one in self._add_modules())
