"""CuPy's arrays, which are on a GPU only."""

import contextlib
import types
from collections.abc import Iterator
from typing import Any

from .._errors import Refused
from .dlpack import Exported
from .layout import Layout, NotPlain
from .library import Library, Place, Usage
from .numpy import element_strides, type_of


class CuPy(Library):
    def array_types(self) -> tuple[type, ...]:
        return (self.module.ndarray,)

    def layout(self, array: Any) -> Layout:
        if type(array) is not self.module.ndarray:
            raise NotPlain(f"a {type(array).__name__}, and a subclass could put off its work")
        kind = type_of(array.dtype)
        return Layout(kind, array.shape, element_strides(array), array.data.ptr, array.device.id)

    def view(self, layout: Layout, pin: int) -> Any:
        if layout.gpu is None:
            raise Refused('CuPy has no arrays on the CPU; give library="numpy" or "torch"')
        return self.module.from_dlpack(Exported(layout, pin))

    def storage(self, array: Any) -> Any:
        memory = array.data.mem
        return (
            memory if type(memory).__name__ in ("Memory", "PooledMemory", "MemoryAsync") else None
        )

    def storage_address(self, storage: Any) -> int:
        return int(storage.ptr)

    def settings(self) -> Iterator[tuple[str, object]]:
        yield "CuPy's allocator", self.module.cuda.get_allocator()

    def _stream_at(self, place: Place) -> Any:
        """CuPy 14 deprecates ExternalStream for version 0 of the CUDA stream protocol."""
        cuda = self.module.cuda
        if not hasattr(cuda.Stream, "from_external"):
            return cuda.ExternalStream(place.stream, place.gpu)
        hosts = types.SimpleNamespace(__cuda_stream__=lambda: (0, place.stream))
        return cuda.Stream.from_external(hosts)

    @contextlib.contextmanager
    def working_at(self, place: Place) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if place.gpu is not None:
                stack.enter_context(self.module.cuda.Device(place.gpu))
            if place.stream:
                stack.enter_context(self._stream_at(place))
            yield

    @contextlib.contextmanager
    def watching(self, place: Place, usage: Usage) -> Iterator[None]:
        held = peak = 0

        def count(sign: int) -> Any:
            def hook(_hook: object, device_id: int, mem_size: int, mem_ptr: int, **_: int) -> None:
                nonlocal held, peak
                if device_id == place.gpu and mem_ptr:
                    held += sign * mem_size
                    peak = max(peak, held)

            return hook

        def pooled(_hook: object, mem_size: int, **_: int) -> None:
            usage.pooled_bytes += mem_size

        hooks = {
            "malloc_postprocess": count(1),
            "free_postprocess": count(-1),
            "alloc_postprocess": pooled,
        }
        with type("Watch", (self.module.cuda.MemoryHook,), hooks)():
            yield
        usage.peak_bytes += peak

    def seed(self, number: int, place: Place) -> None:
        if self.module.is_available():
            self.module.random.seed(number)

    def release_cache(self, place: Place) -> None:
        pool = self.module.get_default_memory_pool()
        if place.gpu is not None and pool.total_bytes() > place.most_cached:
            pool.free_all_blocks()
