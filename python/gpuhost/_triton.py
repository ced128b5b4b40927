"""All that knows Triton's insides: how an autotuner is given an entry, and a kernel compiled later.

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
import types
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol, cast

from ._problem import Value
from ._tunables import label_of

Values = dict[str, Value]
Compilation = Callable[[], Exception | None]  # returns why the card could not run the kernel


class Undrivable(RuntimeError):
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


def prepare_for_forks() -> None:
    """Triton hashes its own library at a process's first launch, which takes half a second."""
    if "triton" in sys.modules:
        with contextlib.suppress(ImportError):
            from triton.runtime.cache import triton_key

            triton_key()


def compile_in_fork(compile_kernel: Callable[[], Any], most_shared: int) -> Exception | None:
    """A kernel that needs too much shared memory is the slowest to assemble, so that is spared. The
    launcher is C, which Triton would otherwise compile at the first launch."""
    from triton.backends.nvidia.compiler import CUDABackend
    from triton.runtime import OutOfResources, driver

    assemble = CUDABackend.make_cubin

    def assemble_if_it_fits(backend: Any, ptx: str, metadata: Any, *more: Any) -> Any:
        if metadata["shared"] > most_shared:
            raise OutOfResources(metadata["shared"], most_shared, "shared memory")
        return assemble(backend, ptx, metadata, *more)

    CUDABackend.make_cubin = assemble_if_it_fits
    try:
        kernel = compile_kernel()
    except OutOfResources as refusal:
        return cast(Exception, refusal)
    finally:
        CUDABackend.make_cubin = assemble
    driver.active.launcher_cls(kernel.src, kernel.metadata)
    return None


def compile_instead_of_launching(capability: int) -> None:
    """For the rest of this process, which needs no GPU. Kernels go to Triton's cache on disk, for
    every entry of an autotuner's list."""
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.backends.nvidia.driver import CudaLauncher
    from triton.runtime.autotuner import Autotuner

    run = triton.JITFunction.run
    driver = types.SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )

    def compile_kernel(kernel: Any, *args: Any, **kwargs: Any) -> None:
        with contextlib.suppress(Exception):  # its launch will show that
            made = run(kernel, *args, **kwargs | {"warmup": True})
            CudaLauncher(made.src, made.metadata)

    def compile_entries(tuner: Any, *args: Any, **kwargs: Any) -> None:
        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        for config in tuner.prune_configs(kwargs):
            tuner.fn.run(*args, **kwargs, **config.all_kwargs())

    triton.runtime.driver.set_active(driver)
    triton.JITFunction.run, Autotuner.run = compile_kernel, compile_entries


class Deferred:
    """An executor for Triton's AsyncCompileMode that only keeps the work. A compilation needs
    neither the GPU nor the arguments, and leaves its kernel in Triton's cache on disk."""

    def __init__(self) -> None:
        self.has_skipped = False
        self.wanted: list[Compilation] = []  # one for each launch, of a kernel that is not loaded
        self.refusals: dict[Compilation, Exception] = {}  # that such a launch is to raise
        self._compilations: dict[object, Compilation] = {}

    def submit(self, compile_kernel: Callable[[], Any]) -> Future[None]:
        from triton.runtime import driver

        card = driver.active.utils.get_device_properties(driver.active.get_current_device())
        future: Future[None] = Future()
        future.set_result(None)
        self._compilations[future] = functools.partial(
            compile_in_fork, compile_kernel, card["max_shared_mem"]
        )
        return future

    @contextlib.contextmanager
    def instead_of_launches(self) -> Iterator[None]:
        """Before Triton 3.5 there is no such mode, and each kernel is compiled where it is met."""
        import triton

        kind, run = triton.JITFunction, triton.JITFunction.run
        has_mode = hasattr(triton, "AsyncCompileMode")
        mode = triton.AsyncCompileMode(self) if has_mode else contextlib.nullcontext()

        def skip(kernel: Any, *args: Any, **kwargs: Any) -> Any:
            self.has_skipped = True
            with mode:  # here, since it is a thread's own, and autograd has a thread
                made = run(kernel, *args, **kwargs | {"warmup": True})
            if compilation := self._compilations.get(getattr(made, "future", None)):
                self.wanted.append(compilation)
                if compilation in self.refusals and not kwargs.get("warmup"):
                    raise self.refusals[compilation]
            return made

        kind.run = skip
        try:
            yield
        finally:
            kind.run = run
