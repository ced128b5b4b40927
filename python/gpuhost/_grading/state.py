"""What a model holds: its tensors by name, and the state that its calls change."""

import collections
import contextlib
from collections.abc import Callable, Collection, Iterator
from typing import Any

import torch

from .._case.weights import has_bits, is_dense
from .._process.snapshot import is_librarys

Slot = tuple[int, object]  # a container's id and a key; or with None, all of a list or a tensor
ABSENT = object()
MODULES_OWN = "_modules", "_parameters", "_buffers"


def items_in(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return [item for item in value.items() if not str(item[0]).startswith("__")]
    if isinstance(value, list | tuple | collections.deque):
        return list(enumerate(value))
    is_holder = isinstance(value, torch.nn.Module) or not is_librarys(type(value).__module__)
    with contextlib.suppress(AttributeError):
        return [("", object.__getattribute__(value, "__dict__"))] if is_holder else []
    return []


def walk(model: Any, names: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each object that a model or its file's globals hold, once, by a name as in a state_dict."""
    waiting, seen = collections.deque([("", model)]), {id(model): model}
    for later in ([("globals", names)], []):
        while waiting:
            path, value = waiting.popleft()
            yield path, value
            for key, one in [] if isinstance(value, torch.Tensor | type) else items_in(value):
                if id(one) not in seen:
                    seen[id(one)] = one
                    step = "" if isinstance(key, str) and key in MODULES_OWN else str(key)
                    waiting.append((".".join(filter(None, (path, step))), one))
        waiting.extend(later)


def tensors_of(model: Any, names: dict[str, Any]) -> dict[str, Any]:
    """Its parameters come first."""
    found: dict[int, tuple[str, Any]] = {}
    for name, one in (*model.named_parameters(), *model.named_buffers(), *walk(model, names)):
        if is_dense(one):
            found.setdefault(id(one), (name, one))
    return dict(found.values())


def overwrite(tensor: Any, values: Any) -> None:
    with torch.inference_mode(tensor.is_inference()):
        if tensor.shape == values.shape:
            tensor.detach().copy_(values)
        else:
            tensor.data = values.clone()


def is_same(now: Any, before: Any) -> bool:
    if now is before or type(now) is not type(before):
        return now is before
    if is_dense(now):
        return has_bits(now.detach(), before.detach())
    if isinstance(now, list | tuple):
        return len(now) == len(before) and all(map(is_same, now, before))
    return isinstance(now, int | float | str) and now == before


class State:
    """A copy of what a model holds now. Weights beyond `room` bytes are not copied, so a change to
    them cannot be seen or undone."""

    def __init__(self, model: Any, names: dict[str, Any], room: float) -> None:
        self._dicts: list[tuple[dict[Any, Any], dict[Any, Any]]] = []
        self._lists: list[tuple[Any, list[Any]]] = []
        self._tensors: list[tuple[Any, Any]] = []
        self._moving: set[int] = set()  # the tensors that have been seen to change
        for _, one in walk(model, names):
            if isinstance(one, dict):
                self._dicts.append((one, dict(items_in(one))))
            elif isinstance(one, list | collections.deque):
                self._lists.append((one, list(one)))
            elif is_dense(one):
                room -= one.nbytes
                if room >= 0 or type(one) is not torch.nn.Parameter:
                    self._tensors.append((one, one.detach().clone()))

    def changes(self) -> dict[Slot, tuple[Any, Any]]:
        """With what each held, and what it holds."""
        found: dict[Slot, tuple[Any, Any]] = {}
        for holder, before in self._dicts:
            for key in before.keys() | dict(items_in(holder)).keys():
                old, new = before.get(key, ABSENT), holder.get(key, ABSENT)
                if not is_same(new, old):
                    found[id(holder), key] = old, new
        for one, old in self._lists:
            if not is_same(list(one), old):
                found[id(one), None] = old, one
        for one, old in self._tensors:
            if not has_bits(one.detach(), old):
                found[id(one), None] = old, one
                self._moving.add(id(one))
        return found

    def let_weights_go(self) -> None:
        """Forgets the weights that changes() has never found, so that restore() is quick."""
        self._tensors = [
            (one, old)
            for one, old in self._tensors
            if id(one) in self._moving or type(one) is not torch.nn.Parameter
        ]

    def restore(self, spared: Collection[Slot] = ()) -> None:
        for holder, before in self._dicts:
            for key in before.keys() | dict(items_in(holder)).keys():
                if (id(holder), key) in spared:
                    continue
                if key not in before:
                    del holder[key]
                elif holder.get(key, ABSENT) is not before[key]:
                    holder[key] = before[key]
        for one, old in self._lists:
            if (id(one), None) not in spared:
                one.clear()
                one.extend(old)
        for one, old in self._tensors:
            if id(one) in self._moving or not has_bits(one.detach(), old):
                overwrite(one, old)


def training_statistics(model: Any) -> set[Slot]:
    """Those that PyTorch's own layers keep, which are no part of any result while they train."""
    layers = (
        one for one in model.modules() if isinstance(one, torch.nn.modules.batchnorm._NormBase)
    )
    return {(id(one), None) for layer in layers if layer.training for one in layer.buffers()}


def is_empty(value: Any) -> bool:
    return value is ABSENT or value is None or value is False or (type(value) is list and not value)


def distance(first: list[Any], second: list[Any]) -> float:
    gaps = (
        (a.double() - b.double()).nan_to_num().abs().sum()
        for a, b in zip(first, second, strict=True)
    )
    return float(sum(gaps))


def caches_in(state: State, call: Callable[[], list[Any]]) -> set[Slot]:
    """The slots that a solution has filled in its first calls, and need not lose with its state, or
    each launch would be timed with that work in it. `call` gives copies of its results.

    Slots are spared if the results then stay as at first: exactly, or for a solution whose results
    vary from call to call, within four times that variation.
    """
    first = call()
    state.changes()
    call()
    new = {slot: now for slot, (old, now) in state.changes().items() if is_empty(old)}
    state.let_weights_go()

    def error_with(spared: set[Slot]) -> float:
        state.restore(spared)
        try:
            return distance(call(), first)
        except Exception:
            return float("inf")

    choices = (
        set(new),
        {slot for slot, now in new.items() if not isinstance(now, torch.Tensor | list)},
    )
    errors = []
    for spared in choices:
        if (error := error_with(spared)) == 0:
            return spared
        errors.append(error)
    noise = error_with(set())
    return next(
        (one for one, error in zip(choices, errors, strict=True) if error <= 4 * noise), set()
    )
