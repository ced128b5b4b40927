"""Runs a PyTorch reference in other arithmetic than it was written in."""

import contextlib
import math
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

from .._trees import flatten, is_plain_container, mapped
from .layout import ELEMENT_TYPES
from .library import Roundings

WIDER = {
    **dict.fromkeys([torch.float16, torch.bfloat16, torch.float32], torch.float64),
    **dict.fromkeys([torch.complex32, torch.complex64], torch.complex128),
}
CASTS = {
    **dict.fromkeys(["float", "half", "bfloat16"], torch.Tensor.double),
    **dict.fromkeys(["cfloat", "chalf"], torch.Tensor.cdouble),
}
PRODUCTS = {
    *("linear", "bilinear", "matmul", "__matmul__", "__rmatmul__", "einsum", "tensordot"),
    *("mm", "bmm", "addmm", "addbmm", "baddbmm", "linalg_matmul", "linalg_multi_dot"),
    *("scaled_dot_product_attention", "multi_head_attention_forward"),
}
CUDNN_PREFIXES = ("conv", "lstm", "gru", "rnn_")


class TensorCores(NamedTuple):
    """The kind of device that has them, and what PyTorch's settings let them do in TF32."""

    device_type: str
    products: bool
    convolutions: bool

    def may_use_tf32(self, name: str) -> bool:
        is_cudnns = name.startswith(CUDNN_PREFIXES)
        return (self.products and name in PRODUCTS) or (self.convolutions and is_cudnns)

    def is_operand(self, value: Any) -> bool:
        """Whether it is a matrix of floats on that device. A bias is added without rounding."""
        is_float = isinstance(value, torch.Tensor) and value.is_floating_point()
        return bool(is_float and value.device.type == self.device_type and value.ndim > 1)

    def rounded_to_tf32(self, value: Any) -> Any:
        if not self.is_operand(value):
            return value
        # To nearest, by dropping 13 of an f32's 23 fraction bits.
        bits = value.detach().float().view(torch.int32) + (1 << 12)
        rounded = bits.bitwise_and_(-1 << 13).view(torch.float32).to(value.dtype)
        return value + (rounded - value).detach() if value.requires_grad else rounded

    def terms_of(self, arguments: Any, product: Any) -> int:
        """The length of its sums: the extents that its last two operands share, and it lacks."""
        operands = list(filter(self.is_operand, flatten(arguments, is_plain_container)[1]))
        extents = Counter(extent for one in operands[-2:] for extent in one.shape)
        left = extents - Counter(product.shape)
        return math.prod(extent ** (count // 2) for extent, count in left.items())


class Watching(TorchFunctionMode):
    """Notes the narrow types that values pass through."""

    def __init__(self, roundings: Roundings, cores: TensorCores) -> None:
        super().__init__()
        self._roundings, self._cores = roundings, cores

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        self._roundings.has_watched = True
        result = function(*args, **(kwargs or {}))
        if name in PRODUCTS and self._cores.is_operand(result):
            # The products of its backward pass add along its own rows, and along its columns.
            sums = (math.prod(result.shape[:-1]), result.shape[-1]) if result.requires_grad else ()
            self._roundings.terms = max(
                self._roundings.terms, self._cores.terms_of(args, result), *sums
            )
        for one in flatten(result, is_plain_container)[1]:
            if not isinstance(one, torch.Tensor):
                continue
            if one.dtype in (torch.float16, torch.bfloat16):
                self._roundings.types.add(ELEMENT_TYPES[str(one.dtype).removeprefix("torch.")].code)
            elif one.dtype == torch.float32 and one.device.type == self._cores.device_type:
                self._roundings.tf32 |= self._cores.may_use_tf32(name)
        return result


class InTf32(TorchFunctionMode):
    """Rounds operands as a library may, whether or not it would choose to."""

    def __init__(self, cores: TensorCores) -> None:
        super().__init__()
        self._cores = cores

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if self._cores.may_use_tf32(getattr(function, "__name__", "")):
            args, kwargs = mapped(self._cores.rounded_to_tf32, (args, kwargs))
        return function(*args, **(kwargs or {}))


class InDouble(TorchFunctionMode):
    """Widens every operand and every cast. A narrow tensor, such as a closure's weights, is stood
    in for by one wide twin, which takes any change that is made to it."""

    def __init__(self) -> None:
        super().__init__()
        self._twins: dict[int, tuple[Any, Any]] = {}  # by id, which holding the tensor keeps unique

    def _wide(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or value.dtype not in WIDER:
            return value
        if id(value) not in self._twins:
            twin = value.detach().to(WIDER[value.dtype]).requires_grad_(value.requires_grad)
            self._twins[id(value)] = value, twin
        return self._twins[id(value)][1]

    def _wide_argument(self, value: Any) -> Any:
        return WIDER.get(value, value) if isinstance(value, torch.dtype) else self._wide(value)

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        args, kwargs = mapped(self._wide if name == "view" else self._wide_argument, (args, kwargs))
        result = CASTS.get(name, function)(*args, **(kwargs or {}))
        reads_bits = name == "view" and args[0].dtype == torch.float64 != result.dtype
        if name == "data_ptr" or reads_bits:
            raise TypeError("code that reads a tensor's bytes has its own idea of their type")
        return mapped(self._wide, result)


@contextlib.contextmanager
def modules_restored() -> Iterator[None]:
    """A module that sets an attribute as it runs would otherwise be left with a wide one."""
    saved: dict[int, list[tuple[dict[str, Any], dict[str, Any]]]] = {}

    def save(module: Any, _: Any) -> None:
        saved.setdefault(id(module), [(one, dict(one)) for one in (vars(module), module._buffers)])

    with torch.nn.modules.module.register_module_forward_pre_hook(save):
        try:
            yield
        finally:
            for attributes, before in (pair for pairs in saved.values() for pair in pairs):
                attributes.clear()
                attributes.update(before)


def eagerly() -> Any:
    """Dynamo would compile the reference again for each mode."""
    is_used = "torch._dynamo" in sys.modules
    return torch.compiler.set_stance("force_eager") if is_used else contextlib.nullcontext()


@contextlib.contextmanager
def computing(
    in_double: bool, in_tf32: bool, watch: Roundings | None, cores: TensorCores
) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.enter_context(eagerly())
        if watch is not None:
            stack.enter_context(Watching(watch, cores))
        if in_double:
            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.set_default_dtype(torch.float64)
            stack.enter_context(modules_restored())
        # The mode that is entered last sees a call first.
        if in_tf32:
            stack.enter_context(InTf32(cores))
        if in_double:
            stack.enter_context(InDouble())
        yield
