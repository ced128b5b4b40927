"""The weights of the PyTorch modules that a case can reach, which the host does not hold."""

import contextlib
import functools
import gc
import sys
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._arrays.library import Place
from .._errors import Wrong
from .._process.snapshot import is_librarys
from .._trees import items_of


def names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for one in code.co_consts:
        if isinstance(one, types.CodeType):
            yield from names_in(one)


def parts_of(value: Any) -> Iterator[Any]:
    """What calling or using it may touch."""
    if isinstance(value, types.FunctionType):
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # it is empty
                yield cell.cell_contents
        yield value.__defaults__, value.__kwdefaults__
        yield from (value.__globals__.get(name) for name in names_in(value.__code__))
    elif isinstance(value, types.MethodType):
        yield value.__self__, value.__func__
    elif isinstance(value, functools.partial):
        yield value.func, value.args, value.keywords
    elif isinstance(value, functools._lru_cache_wrapper):
        yield from gc.get_referents(value)  # the function, and what it has returned
    elif (items := items_of(value)) is not None:
        yield from (one for _, one in items)
    elif not is_librarys(type(value).__module__):
        with contextlib.suppress(AttributeError):
            yield object.__getattribute__(value, "__dict__")


def reachable(root: Any, kinds: type | tuple[type, ...]) -> list[Any]:
    found, waiting, seen = [], [root], {id(root): root}
    while waiting:
        value = waiting.pop()
        if isinstance(value, kinds):
            found.append(value)
            continue
        for one in parts_of(value):
            if id(one) not in seen:
                seen[id(one)] = one
                waiting.append(one)
    return found


@dataclass
class Weight:
    name: str
    holder: dict[str, Any]  # a module's parameters or buffers
    key: str
    tensor: Any
    memory: Any  # the tensor's at first
    copy: Any
    gradient: Any
    is_guarded: bool  # a change to it makes the case wrong

    def has_changed(self) -> bool:
        now = self.holder.get(self.key)
        return now is None or not has_bits(now.detach(), self.copy)

    def restore(self) -> None:
        if not has_bits(self.memory, self.copy):
            self.memory.copy_(self.copy)
        self.holder[self.key] = self.tensor
        if not self.tensor.is_set_to(self.memory):
            self.tensor.data = self.memory
        if self.tensor.is_leaf:
            self.tensor.grad = self.gradient


def is_dense(value: Any) -> bool:
    """Whether it is an ordinary tensor, with its elements in memory."""
    torch = sys.modules["torch"]
    is_plain = type(value) in (torch.Tensor, torch.nn.Parameter) and value.layout == torch.strided
    return bool(is_plain and not (value.is_meta or value.is_quantized))


def has_bits(tensor: Any, copy: Any) -> bool:
    """Whether the two are equal bit for bit, NaNs too."""
    torch = sys.modules["torch"]
    if (tensor.dtype, tensor.shape) != (copy.dtype, copy.shape):
        return False
    # A view needs a last stride of 1, which a contiguous tensor of one element may not have.
    a, b = (one.to(copy.device).contiguous().reshape(-1).unsqueeze(1) for one in (tensor, copy))
    return bool(torch.equal(a.view(torch.uint8), b.view(torch.uint8)))


class Weights:
    """All are put back at the end. Those that the variant shares with its reference, or is given as
    arguments, must also stay as they are meanwhile, but for the statistics that training keeps."""

    def __init__(self, shared: Any, own: Any, place: Place) -> None:
        self._weights: dict[int, Weight] = {}
        self._room = place.room_for_copies  # beyond which they go to the CPU
        if torch := sys.modules.get("torch"):
            for root in (shared, own):
                for module in reachable(root, torch.nn.Module):
                    self._add(module, is_shared=root is shared)

    def _add(self, root: Any, is_shared: bool) -> None:
        for path, module in root.named_modules(prefix=type(root).__name__):
            for holder in (module._parameters, module._buffers):
                for key, tensor in holder.items():
                    if not is_dense(tensor) or id(tensor) in self._weights:
                        continue
                    memory = tensor.detach()
                    self._room -= memory.nbytes
                    copy = memory.to(memory.device if self._room > 0 else "cpu", copy=True)
                    gradient = tensor.grad if tensor.is_leaf else None
                    if gradient is not None:
                        tensor.grad = gradient.clone()
                    is_guarded = is_shared and (holder is module._parameters or not module.training)
                    self._weights[id(tensor)] = Weight(
                        f"{path}.{key}", holder, key, tensor, memory, copy, gradient, is_guarded
                    )

    def allow_changes_so_far(self) -> None:
        """They are the reference's own."""
        for weight in self._weights.values():
            weight.is_guarded = weight.is_guarded and not weight.has_changed()

    def require_unchanged(self) -> None:
        for weight in self._weights.values():
            if weight.is_guarded and weight.has_changed():
                raise Wrong(f"the weight {weight.name} was changed")

    def restore(self) -> None:
        for weight in self._weights.values():
            with sys.modules["torch"].inference_mode(weight.memory.is_inference()):
                weight.restore()
