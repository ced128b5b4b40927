"""PyTorch's settings for the whole process."""

import contextlib
import functools
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

from .torch_device import compiled_frames

# PyTorch 2.9 added a precision for each of these, beside the two older settings. The older ones set
# them too, and cannot be read while they disagree.
OPERATIONS = [
    *(("cuda", name) for name in ("matmul", "conv", "rnn")),
    *(("mkldnn", name) for name in ("matmul", "conv", "rnn")),
]
GETTERS = re.compile(
    r"_?is_\w+_enabled|get_(default_dtype|num_threads)|_len_torch_\w+_stack|_get_\w+_sdp_enabled"
)
SELF_SET = {"_get_thread_name", "_get_sdp_priority_order"}  # by PyTorch, on first use
native: Any = torch._C


def unless_mixed(getter: Callable[[], Any]) -> Any:
    """None if the older and the newer settings disagree."""
    with contextlib.suppress(RuntimeError):
        return getter()
    return None


class Float32(NamedTuple):
    """What f32 operands may be rounded to."""

    matmul: str | None
    cudnn: bool | None
    operations: dict[tuple[str, str], str]

    @classmethod
    def now(cls) -> "Float32":
        known = OPERATIONS if hasattr(native, "_get_fp32_precision_getter") else []
        return cls(
            unless_mixed(torch.get_float32_matmul_precision),
            unless_mixed(native._get_cudnn_allow_tf32),
            {one: native._get_fp32_precision_getter(*one) for one in known},
        )

    @property
    def tf32(self) -> tuple[bool, bool]:
        """For matrix products and convolutions."""
        if not self.operations:
            return self.matmul != "highest", bool(self.cudnn)
        products, convolutions = (self.operations["cuda", one] for one in ("matmul", "conv"))
        return products == "tf32", convolutions == "tf32"

    def unrounded(self, on_gpu: bool) -> "Float32":
        """The same settings, with full f32 arithmetic wherever the case's device has a choice."""

        def strict(backend: str, precision: str) -> str:
            return (
                precision if precision == "none" or (backend == "cuda" and not on_gpu) else "ieee"
            )

        operations = {one: strict(one[0], value) for one, value in self.operations.items()}
        if self.matmul is not None and self.tf32[0]:
            operations.update({one: "ieee" for one in operations if one[1] == "matmul"})
        return Float32(self.matmul and "highest", self.cudnn and not on_gpu, operations)

    def apply(self) -> None:
        now = self.now()
        if now == self:
            return
        if self.matmul not in (None, now.matmul):
            torch.set_float32_matmul_precision(str(self.matmul))
        if self.cudnn not in (None, now.cudnn):
            native._set_cudnn_allow_tf32(self.cudnn)
        for one, wanted in self.operations.items():
            # With "none" it follows its backend's, as it may have before.
            for precision in ("none", wanted):
                if native._get_fp32_precision_getter(*one) != wanted:
                    native._set_fp32_precision_setter(*one, precision)


# PyTorch 2.9.0 warns once in a process that the older settings are deprecated, even if they are
# only read. They must be, so that a user's choice can be put back.
with warnings.catch_warnings():
    warnings.simplefilter("ignore", UserWarning)
    Float32.now()


@functools.cache
def getter_names() -> list[str]:
    """Found by their names, so that a setting of a later PyTorch is watched too."""
    names = set(dir(native))
    paired = {one.replace("set_", "get_", 1) for one in names if re.match("_?(cuda_)?set_", one)}
    return sorted((paired & names) - SELF_SET | set(filter(GETTERS.fullmatch, names)))


def settings() -> Iterator[tuple[str, object]]:
    yield "f32 precision", Float32.now()
    for name in getter_names():
        if "autocast_" not in name:  # those are deprecated for the ones below
            with contextlib.suppress(Exception):  # it takes arguments
                yield name, getattr(native, name)()
    for device in ("cpu", "cuda"):
        yield (
            f"autocast on {device}",
            (torch.is_autocast_enabled(device), torch.get_autocast_dtype(device)),
        )
    yield "operators", len(torch.library._impls)
    hooks = vars(torch.nn.modules.module).items()
    yield "hooks", [len(one) for name, one in hooks if re.fullmatch(r"_global_\w+_hooks", name)]
    # Dynamo specializes on the sizes that it has seen.
    yield "compiled", compiled_frames()
    for name in ("torch._dynamo.config", "torch._inductor.config"):
        if name in sys.modules:
            yield name, repr(sys.modules[name].get_config_copy())
