"""Weights that start as ones or zeros, which a solution could ignore and still be right at first.

They are given other values for one launch. Since they draw no random numbers, a solution may make
them in any order and under any names. So a tensor of the solution's is taken for such a weight if
it has the same value and size, and those that cannot be told apart all get the same values.
"""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

from .._case.draws import seed_for
from .._case.weights import is_dense
from .._trees import flatten, is_plain_container
from .state import overwrite

READERS = "item", "tolist", "numpy", "data_ptr", "__float__", "__array__"
MOVES = "cuda", "cpu", "to"  # which leave a tensor that looks the same


class Look(NamedTuple):
    """All that tells one tensor of ones or zeros from another."""

    value: float  # of every element
    size: int


class Held(NamedTuple):
    """One of the model's tensors, as it was built."""

    shape: tuple[int, ...]
    look: Look | None
    is_weight: bool


def look_of(value: Any) -> Look | None:
    """None unless it is all ones or all zeros, in memory of its own."""
    if not is_dense(value) or not value.is_floating_point() or value.numel() == 0:
        return None
    if any(
        step == 0 and extent > 1 for step, extent in zip(value.stride(), value.shape, strict=True)
    ):
        return None
    first = float(value.detach()[(0,) * value.ndim])
    return Look(first, value.numel()) if first in (0, 1) and bool((value == first).all()) else None


def may_hold(tensor: Any, count: int) -> bool:
    """Whether a weight of so many elements could be a part of it, as it is or as w - 1."""
    return tensor.numel() >= count and int(((tensor == 0) | (tensor == 1)).sum()) >= count


def other_values(look: Look, key: str, seed: int) -> Any:
    """From 1/8 to 1/2 away from its own, in steps of 1/128, which f16 and bf16 hold exactly."""
    generator = torch.Generator().manual_seed(seed_for(seed, (look, key)))
    steps = torch.randint(-48, 48, (look.size,), generator=generator, device="cpu")
    return look.value + torch.where(steps < 0, steps - 15, steps + 16) / 128


@contextlib.contextmanager
def changed(
    tensors: Mapping[str, Any], keys: Collection[tuple[str, Look, str]], seed: int
) -> Iterator[None]:
    try:
        for name, look, key in keys:
            overwrite(tensors[name], other_values(look, key, seed).view(tensors[name].shape))
        yield
    finally:
        for name, look, _ in keys:
            overwrite(tensors[name], torch.full_like(tensors[name], look.value))


class Readings(TorchFunctionMode):  # type: ignore[misc]
    """Notes the tensors of ones or zeros whose values a constructor makes something of."""

    def __init__(self) -> None:
        super().__init__()
        self.looks: set[Look] = set()

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        operands = [one for one in flatten((args, kwargs), is_plain_container)[1] if is_dense(one)]
        looks = list(map(look_of, operands))
        result = function(*args, **kwargs)
        is_move = name in MOVES and result.dtype == args[0].dtype
        if is_move or name.endswith("_like") or name.startswith(("new_", "__set__")):
            return result
        for place, (operand, look) in enumerate(zip(operands, looks, strict=True)):
            is_written = place == 0 and (result is operand or name == "__setitem__")
            if (
                look
                and not is_written
                and (name in READERS or is_dense(result) or name == "__setitem__")
            ):
                is_alias = is_dense(result) and result.is_set_to(operand)
                self.looks |= set() if is_alias else {look}
        return result


@dataclass
class Changes:
    """For each tensor that is to change: its name, its look, and the key of its new values."""

    models: list[tuple[str, Look, str]] = field(default_factory=list)
    solutions: list[tuple[str, Look, str]] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)


class Matching:
    """Pairs the model's weights with the tensors of a solution that is built but not called."""

    def __init__(
        self, model: Mapping[str, Held], solution: Any, tensors: Mapping[str, Any]
    ) -> None:
        self._model, self.tensors = model, tensors
        self._weights: dict[Look, list[str]] = defaultdict(list)
        for name, held in model.items():
            if held.is_weight and held.look:
                self._weights[held.look].append(name)
        self._alike: dict[Look | None, list[str]] = defaultdict(list)
        for name, tensor in tensors.items() if self._weights else ():
            twin = model.get(name)
            if twin is None or twin.is_weight or twin.shape != tensor.shape:
                self._alike[look_of(tensor)].append(name)
        modules = list(solution.modules())
        self._is_opaque = any(isinstance(one, torch.jit.ScriptModule) for one in modules)
        self._numbers = {
            one for module in modules for one in vars(module).values() if type(one) is float
        }

    def _spare(self) -> list[Any]:
        """Its tensors that no weight of the model's accounts for."""
        return [
            self.tensors[name]
            for look, names in self._alike.items()
            if look is None or len(names) > len(self._weights.get(look, ()))
            for name in names
            if self.tensors[name].is_floating_point()
        ]

    def _is_in_doubt(self, look: Look, read: Collection[Look]) -> bool:
        """Whether it could fail on these weights, though it has them."""
        weights, alike = self._weights[look], self._alike.get(look, [])
        if look in read or self._is_opaque:
            return True
        if len(alike) < len(weights):
            is_number = look.size == 1 and look.value in self._numbers
            return is_number or any(may_hold(one, look.size) for one in self._spare())
        # A matrix may lie the other way round.
        shapes = [self._model[name].shape for name in weights] + [
            self.tensors[name].shape for name in alike
        ]
        matrices = {axes for one in shapes if len(axes := tuple(n for n in one if n > 1)) > 1}
        return len(alike) > len(weights) or (len(matrices) > 1 and set(alike) != set(weights))

    def changes(self, read: Collection[Look] | None = None) -> Changes:
        """Changes to all such weights. Given the looks that the solution's constructor has `read`,
        only to those that a right solution is sure to follow."""
        changes = Changes()
        for look, weights in self._weights.items():
            if read is not None and self._is_in_doubt(look, read):
                changes.untested += weights
                continue
            alike = self._alike.get(look, [])
            is_common = len(alike) >= len(weights) and set(alike) != set(weights)
            lacking = [name for name in weights if name not in alike] or [""]
            changes.models += [(name, look, "" if is_common else name) for name in weights]
            for name in alike:
                changes.solutions.append(
                    (name, look, "" if is_common else name if name in weights else lacking[0])
                )
        return changes
