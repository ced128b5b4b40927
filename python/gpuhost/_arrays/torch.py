"""PyTorch's tensors. Unlike the torch_* modules beside it, this does not import PyTorch."""

import contextlib
import copy
import ctypes
import functools
import importlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from .._problem import Skip
from .dlpack import Exported
from .layout import ALIGNMENT, Layout, NotPlain, element_type
from .library import Library, Place, Roundings, Usage


def intrusive_count(address: int) -> int:
    """A C++ object's reference count, which follows its vtable pointer. PyTorch 2.6 has a function
    for that only if it is built for CUDA."""
    return ctypes.c_uint32.from_address(address + 8).value


class Torch(Library):
    _default_device: Any = None  # a DefaultDevice, while the case has one

    def array_types(self) -> tuple[type, ...]:
        return (self.module.Tensor,)

    def layout(self, array: Any) -> Layout:
        torch, tensor = self.module, self.module.Tensor
        if type(array) not in (tensor, torch.nn.Parameter):
            raise NotPlain(f"a {type(array).__name__}, and a subclass could put off its work")
        with torch._C.DisableTorchFunction():
            is_lazy = tensor.is_neg(array) or tensor.is_conj(array)
            if array.layout != torch.strided or array.is_nested or is_lazy:
                raise NotPlain("a tensor that is sparse, nested, or lazily negated or conjugated")
            device = array.device
            if device.type not in ("cpu", "cuda"):
                raise NotPlain(f"on the device {device}")
            return Layout(
                element_type(str(array.dtype).removeprefix("torch.")),
                tuple(array.shape),
                tensor.stride(array),
                tensor.data_ptr(array),
                device.index if device.type == "cuda" else None,
            )

    def view(self, layout: Layout, pin: int) -> Any:
        if layout.gpu is not None and not self.module.cuda.is_available():
            raise Skip(f"PyTorch {self.module.__version__} cannot use this GPU")
        if layout.type.is_float and layout.type.bytes == 1:  # PyTorch 2.6 has no fp8 in DLPack
            as_bytes = self.view(replace(layout, type=element_type("uint8")), pin)
            return as_bytes.view(getattr(self.module, layout.type.name)).detach()
        offset, rest = divmod(layout.address % ALIGNMENT, layout.type.bytes)
        if offset == 0 or rest != 0:
            return self.module.from_dlpack(Exported(layout, pin))
        # Inductor judges a tensor's alignment by its offset in its storage.
        start, count = layout.address - layout.address % ALIGNMENT, offset + layout.span().count
        whole = self.view(Layout(layout.type, (count,), (1,), start, layout.gpu), pin)
        return whole.as_strided(layout.shape, layout.strides, offset).detach()

    def convert(self, array: Any, dtype: Any) -> Any:
        return array.detach().to(dtype, copy=True)

    def restrided(self, array: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        return array.as_strided(shape, strides)

    def widen(self, value: Any) -> Any:
        return copy.deepcopy(value).double() if isinstance(value, self.module.nn.Module) else value

    def plain(self, array: Any) -> Any:
        return array.resolve_conj().resolve_neg()

    def _uses_gpu(self, place: Place) -> bool:
        return place.gpu is not None and bool(self.module.cuda.is_available())

    def storage(self, array: Any) -> Any:
        with self.module._C.DisableTorchFunction():
            storage = self.module.Tensor.untyped_storage(array)
        return storage if storage.resizable() else None  # borrowed memory is not resizable

    def storage_address(self, storage: Any) -> int:
        return int(storage.data_ptr())

    def holders(self, storage: Any) -> tuple[int, ...]:
        count = getattr(self.module._C, "_storage_Use_Count", intrusive_count)
        return sys.getrefcount(storage), count(storage._cdata)

    def lone_storage(self) -> Any:
        return self.storage(self.module.empty(1, device="cpu"))

    def requires_gradient(self, array: Any) -> bool:
        return bool(array.requires_grad)

    def trainable(self, view: Any) -> Any:
        return view.requires_grad_()

    def writable(self, array: Any) -> Any:
        # Autograd takes it for a new tensor, and not for a view of a leaf.
        return self.module.ops.aten._unsafe_view.default(array, array.shape)

    def note_write(self, array: Any) -> None:
        self.module.autograd.graph.increment_version(array)
        self.module.clear_autocast_cache()  # which keeps a leaf's cast, whatever its version

    def version(self, array: Any) -> object:
        with self.module._C.DisableTorchFunction():
            counted = 0 if array.is_inference() else array._version
            return counted, array.requires_grad, array.shape, list(map(id, vars(array).values()))

    def settings(self) -> Iterator[tuple[str, object]]:
        from .torch_settings import settings

        return settings()

    def is_profiling(self) -> bool:
        return bool(self.module.autograd.profiler._is_profiler_enabled)

    def import_own_needs(self) -> None:
        for name in (".torch_arithmetic", ".torch_device", ".torch_settings", ".._training.passes"):
            importlib.import_module(name, __package__)

    @contextlib.contextmanager
    def generators_restored(self, place: Place) -> Iterator[None]:
        with self.module.random.fork_rng([place.gpu] if self._uses_gpu(place) else []):
            yield

    @contextlib.contextmanager
    def working_at(self, place: Place) -> Iterator[None]:
        from .torch_device import DefaultDevice
        from .torch_settings import Float32

        cuda = self.module.cuda
        self._first, self._on_gpu = Float32.now(), self._uses_gpu(place)
        self._mimics_gpu = place.mimics_gpu
        with contextlib.ExitStack() as stack:
            stack.callback(self._first.apply)
            if self._on_gpu:
                stack.enter_context(cuda.device(place.gpu))
                if place.stream:
                    stack.enter_context(cuda.stream(cuda.ExternalStream(place.stream, place.gpu)))
                if place.is_default:
                    self._default_device = stack.enter_context(DefaultDevice(place.device))
            yield

    @contextlib.contextmanager
    def watching(self, place: Place, usage: Usage) -> Iterator[None]:
        with self._default_device.watching() if self._default_device else contextlib.nullcontext():
            before = self._allocator_counts(place, usage, reset=True)
            yield
        after = self._allocator_counts(place, usage, reset=False)
        if after == before:
            return
        usage.peak_bytes += after[0] - before[0]
        # With the driver's own pool, the driver sees each allocation.
        is_pooled = self.module.cuda.get_allocator_backend() == "native"
        usage.pooled_bytes += after[1] - before[1] if is_pooled else after[0] - before[0]

    def _allocator_counts(self, place: Place, usage: Usage, reset: bool) -> tuple[int, int]:
        """The peaks of what it has handed out, and of what it has reserved."""
        cuda = self.module.cuda
        if not cuda.is_initialized():
            return 0, 0
        try:
            if reset:
                cuda.reset_peak_memory_stats(place.gpu)
            counts = cuda.memory_stats_as_nested_dict(place.gpu)
        except RuntimeError:  # an allocator that the user has plugged in keeps none
            usage.is_known = False
            return 0, 0
        return counts["allocated_bytes"]["all"]["peak"], counts["reserved_bytes"]["all"]["peak"]

    @contextlib.contextmanager
    def unburdened(self) -> Iterator[None]:
        with self._default_device.lifted() if self._default_device else contextlib.nullcontext():
            yield

    def unburdening(self, call: Callable[[], Any], draw: int) -> Callable[[], Any]:
        mode = self._default_device
        return functools.partial(mode.launch, call, draw) if mode else call

    @contextlib.contextmanager
    def for_reference(self, precise: bool) -> Iterator[None]:
        variants = self._first.now()
        (self._first.unrounded(self._on_gpu) if precise else self._first).apply()
        try:
            yield
        finally:
            variants.apply()

    @contextlib.contextmanager
    def computing(self, in_double: bool, in_tf32: bool, watch: Roundings | None) -> Iterator[None]:
        from .torch_arithmetic import TensorCores, computing

        cores = TensorCores("cpu" if self._mimics_gpu else "cuda", *self._first.tf32)
        with computing(in_double, in_tf32, watch, cores):
            yield

    @contextlib.contextmanager
    def untied(self, seed: int, results: Callable[[Library], list[Any]]) -> Iterator[None]:
        from .torch_arithmetic import eagerly
        from .torch_ties import Untied

        with eagerly(), Untied(seed, lambda: results(self)):
            yield

    @contextlib.contextmanager
    def for_bad_indices(self) -> Iterator[Callable[[Any], Any]]:
        with self.module.device("cpu"):
            yield lambda value: value.cpu() if isinstance(value, self.module.Tensor) else value

    def seed(self, number: int, place: Place) -> None:
        self.module.manual_seed(number)

    def random_state(self, place: Place) -> object:
        states = [self.module.get_rng_state()]
        if self._uses_gpu(place):
            states.append(self.module.cuda.get_rng_state())
        return [ctypes.string_at(state.data_ptr(), len(state)) for state in states]

    def release_cache(self, place: Place) -> None:
        cuda = self.module.cuda
        counts = cuda.memory_stats_as_nested_dict() if self._uses_gpu(place) else {}
        if counts and counts["reserved_bytes"]["all"]["current"] > place.most_cached:
            cuda.empty_cache()
