"""Has Triton compile a kernel without launching it, so that another process can do the work."""

import contextlib
import functools
import sys
import types
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, cast

Compilation = Callable[[], Exception | None]  # returns why the card could not run the kernel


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
