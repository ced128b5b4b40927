"""How one of Triton's autotuners is given an entry of its list.

An autotuner looks its key up in its cache, and benchmarks only if that is missing. So for the
length of a call, its cache is one that answers with our choice. Keys, hooks and heuristics stay
Triton's own work.
"""

import contextlib
import functools
import hashlib
import inspect
import math
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

from .._problem import Value
from .._tunables import label_of

Values = dict[str, Value]


class Undrivable(RuntimeError):
    """An autotuner does not work as that of Triton 3.6 does."""

    def __init__(self, why: str) -> None:
        version = getattr(sys.modules.get("triton"), "__version__", "of this version")
        super().__init__(f"gpuhost cannot drive the autotuner of Triton {version}: {why}")


class ListName(NamedTuple):
    """The same in every program that has this kernel, and calls it with this key."""

    kernel: str
    source: str
    key: str


@dataclass(frozen=True)
class Entry:
    """One configuration in an autotuner's list."""

    values: Values
    config: Any


def stored(value: object) -> Value:
    """As it comes back from a file."""
    if isinstance(value, bool):
        return value
    if isinstance(value, Real) and math.isfinite(value) and abs(float(value)) < 1 << 63:
        is_whole = isinstance(value, Integral) or float(value).is_integer()
        return int(math.trunc(value)) if is_whole else float(value)
    return label_of(value)


def values_of(config: Any) -> Values:
    values = {name: stored(value) for name, value in config.all_kwargs().items()}
    if values.get("num_ctas") == 1:
        del values["num_ctas"]
    return values


def source_hash(kernel: Any) -> str:
    """Its text has no decorators, so a winner outlasts a change to the rest of its list."""
    while not hasattr(kernel, "src") and hasattr(kernel, "fn"):
        kernel = kernel.fn
    text = inspect.getsource(kernel) if inspect.isfunction(kernel) else kernel.src  # interpreted
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def leave_out(why: str) -> None:
    """Tells whoever wanted to choose that an autotuner was left to choose for itself."""
    if hooks.case:
        hooks.case.was_left_out(Undrivable(why))
    if hooks.winners:
        warnings.warn(str(Undrivable(why)), stacklevel=1)


class Call:
    """One call of an autotuner, and its cache for that long."""

    def __init__(self, run: Callable[..., Any], tuner: Any, args: Any, kwargs: Any) -> None:
        self._run, self.tuner, self._args, self._kwargs = run, tuner, args, kwargs
        self._own = tuner.cache
        self.key: tuple[Any, ...] | None = None  # once Triton has looked it up
        self._pinned: Entry | None = None

    def __contains__(self, key: tuple[Any, ...]) -> bool:
        if self.key is None:
            self.key = key
            try:
                self._pinned = hooks.case.entry_for(self) if hooks.case else None
                is_open = self._pinned is None and key not in self._own
                if is_open and hooks.winners and (winner := hooks.winners(self)):
                    self._own[key] = winner.config
            except AttributeError as error:
                leave_out(str(error))
        return self._pinned is not None or key in self._own

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        return self._pinned.config if self._pinned else self._own[key]

    def __setitem__(self, key: tuple[Any, ...], config: Any) -> None:
        self._own[key] = config

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def name(self) -> ListName:
        key = ", ".join(map(label_of, self.key or ()))
        return ListName(self.tuner.base_fn.__name__, source_hash(self.tuner.fn), key)

    def entries(self) -> list[Entry]:
        """Those that pruning leaves. Some that differ only in their hooks are numbered."""
        self.tuner.nargs = dict(zip(self.tuner.arg_names, self._args, strict=False))
        entries: list[Entry] = []
        by_values: dict[frozenset[tuple[str, Value]], list[Any]] = {}
        for config in self.tuner.prune_configs(self._kwargs):
            values = values_of(config)
            twins = by_values.setdefault(frozenset(values.items()), [])
            if all(twin.pre_hook is not config.pre_hook for twin in twins):
                entries.append(
                    Entry(values | {"hook": len(twins) + 1} if twins else values, config)
                )
                twins.append(config)
        return entries

    def used(self) -> Values:
        return self._pinned.values if self._pinned else values_of(self.tuner.best_config)

    def rehearse(self, entry: Entry) -> None:
        """The same call with another entry, and no launch."""
        pinned, self._pinned = self._pinned, entry
        with contextlib.suppress(Exception):  # its own trial will show that
            self._run(self.tuner, *self._args, **self._kwargs | {"warmup": True})
        self._pinned = pinned


class CaseHooks(Protocol):
    def entry_for(self, call: Call) -> Entry | None:
        """With none, the choice is left to the winners, and then to Triton."""

    def called(self, call: Call) -> None: ...

    def was_left_out(self, why: Undrivable) -> None: ...


class Hooks:
    """One for the process, as Triton's classes are patched for the whole process."""

    case: CaseHooks | None = None
    winners: Callable[[Call], Entry | None] | None = None


hooks = Hooks()


def intercepted(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def wrapper(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        own, case = getattr(tuner, "cache", None), hooks.case
        if type(own) is Call or not (case or hooks.winners):
            return run(tuner, *args, **kwargs)
        if own is None:
            leave_out("it has no cache")
            return run(tuner, *args, **kwargs)
        tuner.cache = call = Call(run, tuner, args, kwargs)
        try:
            kernel = run(tuner, *args, **kwargs)
            try:
                if call.key is None and len(tuner.configs) > 1:
                    leave_out(f"{type(tuner).__name__} chooses without its cache")
                elif case and call.key is not None:
                    case.called(call)
            except AttributeError as error:
                leave_out(str(error))
            return kernel
        finally:
            tuner.cache = own

    vars(wrapper)["consults_hooks"] = True
    return wrapper


def family_of(kind: Any) -> set[Any]:
    return {kind}.union(*map(family_of, kind.__subclasses__()))


def intercept() -> Callable[[], None]:
    """Every autotuner consults the hooks, until what this returns is called while there are no
    winners. Raises Undrivable."""
    try:
        from triton.runtime.autotuner import Autotuner, Config

        _ = Autotuner.run, Autotuner.prune_configs, Config.all_kwargs
    except (ImportError, AttributeError) as error:
        raise Undrivable(str(error)) from error
    plain = {
        kind: run
        for kind in family_of(Autotuner)
        if (run := vars(kind).get("run")) and not hasattr(run, "consults_hooks")
    }
    for kind, run in plain.items():
        kind.run = intercepted(run)

    def undo() -> None:
        for kind, run in () if hooks.winners else plain.items():
            kind.run = run

    return undo
