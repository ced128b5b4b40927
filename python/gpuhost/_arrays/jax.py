"""JAX's arrays."""

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

from .._errors import Refused
from .._problem import Skip
from .dlpack import Exported
from .layout import Layout, NotPlain, element_type, packed_strides
from .library import Library, Place


class Jax(Library):
    """JAX cannot be given a stream, so each launch waits for its results."""

    def array_types(self) -> tuple[type, ...]:
        # No array's class derives from jax.Array.
        return (self.module._src.array.ArrayImpl,)

    def layout(self, array: Any) -> Layout:
        if type(array) not in self.array_types() or len(array.devices()) != 1:
            raise NotPlain("a JAX array that is a subclass, or on several devices")
        (device,) = array.devices()
        address = array.block_until_ready().unsafe_buffer_pointer()
        gpu = None if device.platform == "cpu" else device.local_hardware_id
        kind = element_type(array.dtype.name)
        return Layout(kind, array.shape, packed_strides(array.shape), address, gpu)

    def _device(self, gpu: int | None) -> Any:
        try:
            return self.module.devices("cpu" if gpu is None else "gpu")[gpu or 0]
        except RuntimeError:
            return None

    def _in_x64_mode(self) -> contextlib.AbstractContextManager[Any]:
        """Outside it, JAX narrows each 64-bit array. JAX 0.6 has the switch as an experiment."""
        is_public = hasattr(self.module, "enable_x64")
        home = self.module if is_public else importlib.import_module("jax.experimental")
        mode: contextlib.AbstractContextManager[Any] = home.enable_x64(True)
        return mode

    def view(self, layout: Layout, pin: int) -> Any:
        if self._device(layout.gpu) is None:
            raise Skip(f"JAX {self.module.__version__} cannot use this device")
        with self._in_x64_mode():
            return self.module.dlpack.from_dlpack(Exported(layout, pin), copy=False)

    def argument(self, view: Any, name: str, is_constant: bool) -> Any:
        """The mode is left to the user, since it also changes the types that a function makes."""
        narrow = self.module.dtypes.canonicalize_dtype(view.dtype)
        if narrow == view.dtype:
            return view
        if is_constant and narrow.kind in "iu":
            with self._in_x64_mode():
                copy = view.astype(narrow)
                if bool((copy == view).all()):
                    return copy
        raise Refused(
            f"{name} is {view.dtype}, which JAX would narrow to {narrow}; make it {narrow}, or "
            'call jax.config.update("jax_enable_x64", True) first'
        )

    def storage(self, array: Any) -> Any:
        """None on the CPU, where the memory may be NumPy's, or if another array shares it."""
        layout = self.layout(array)
        others = (one for one in self.module.live_arrays() if one is not array)
        same = (one for one in others if one.nbytes == array.nbytes and len(one.devices()) == 1)
        if layout.gpu is None or any(one.unsafe_buffer_pointer() == layout.address for one in same):
            return None
        return array

    def settings(self) -> Iterator[tuple[str, object]]:
        yield from self.module.config.values.items()

    def is_profiling(self) -> bool:
        state = getattr(self.module._src.profiler, "_profile_state", None)
        return getattr(state, "profile_session", None) is not None

    def convert(self, array: Any, dtype: Any) -> Any:
        with self._in_x64_mode():
            return self.module.numpy.array(array, dtype)

    @contextlib.contextmanager
    def working_at(self, place: Place) -> Iterator[None]:
        if not place.is_default:
            yield
            return
        with self.module.default_device(self._device(place.gpu)):
            yield

    @contextlib.contextmanager
    def for_reference(self, precise: bool) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if precise:
                stack.enter_context(self._in_x64_mode())
                stack.enter_context(self.module.default_matmul_precision("highest"))
            yield
