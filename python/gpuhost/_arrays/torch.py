import contextlib
import copy
import ctypes
from collections.abc import Callable, Iterator
from typing import Any

from .._problem import Skip
from .dlpack import Exported
from .layout import Layout, NotPlain, element_type
from .library import Library, Place, Roundings


class Torch(Library):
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
        return self.module.from_dlpack(Exported(layout, pin))

    def convert(self, array: Any, dtype: Any) -> Any:
        return array.detach().to(dtype, copy=True)

    def widen(self, value: Any) -> Any:
        return copy.deepcopy(value).double() if isinstance(value, self.module.nn.Module) else value

    def plain(self, array: Any) -> Any:
        return array.resolve_conj().resolve_neg()

    def _uses_gpu(self, place: Place) -> bool:
        return place.gpu is not None and bool(self.module.cuda.is_available())

    def _tf32(self) -> tuple[bool, bool]:
        """For matrix products and convolutions. Once both forms are in use, the older raises."""
        matmul, cudnn = self.module.backends.cuda.matmul, self.module.backends.cudnn
        if hasattr(cudnn, "conv"):
            return matmul.fp32_precision == "tf32", cudnn.conv.fp32_precision == "tf32"
        return matmul.allow_tf32, cudnn.allow_tf32

    def _set_tf32(self, wanted: tuple[bool, bool]) -> None:
        backends = self.module.backends.cuda.matmul, self.module.backends.cudnn
        for backend, allowed, allow in zip(backends, self._tf32(), wanted, strict=True):
            if allow != allowed:
                backend.allow_tf32 = allow

    @contextlib.contextmanager
    def working_at(self, place: Place) -> Iterator[None]:
        cuda = self.module.cuda
        self._first_tf32 = self._tf32()
        with contextlib.ExitStack() as stack:
            stack.callback(self._set_tf32, self._first_tf32)
            if self._uses_gpu(place):
                stack.enter_context(cuda.device(place.gpu))
                if place.stream:
                    stack.enter_context(cuda.stream(cuda.ExternalStream(place.stream, place.gpu)))
                if place.is_default:
                    stack.enter_context(self.module.device(place.device))
            yield

    @contextlib.contextmanager
    def for_reference(self, precise: bool) -> Iterator[None]:
        variants = self._tf32()
        self._set_tf32((False, False) if precise else self._first_tf32)
        try:
            yield
        finally:
            self._set_tf32(variants)

    @contextlib.contextmanager
    def computing(self, in_double: bool, in_tf32: bool, watch: Roundings | None) -> Iterator[None]:
        from .torch_arithmetic import computing

        with computing(in_double, in_tf32, watch, self._first_tf32):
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
        if self._uses_gpu(place) and cuda.memory_reserved() > place.memory_bytes / 4:
            cuda.empty_cache()
