"""How much memory a forward pass keeps for its backward pass."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils.weak import TensorWeakRef

from .._trees import flatten
from .autograd import nodes_behind

Forward = Callable[[], Sequence[Tensor]]


def slots_of(node: Any) -> Iterator[Any]:
    for name in dir(node):
        if name.startswith("_raw_saved_"):
            yield from filter(None, flatten(getattr(node, name))[1])


def saved_storages(forward: Forward) -> dict[int, tuple[StorageWeakRef, int]]:
    """By address, with their sizes. The graph is gone when this returns."""
    packed: list[TensorWeakRef] = []

    def pack(tensor: Tensor) -> Tensor:
        packed.append(TensorWeakRef(alias := tensor.detach()))
        return alias

    try:
        with torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor):
            nodes = nodes_behind(ends := forward())
    except RuntimeError:  # torch.func refuses such hooks, which alone see what a checkpoint keeps
        nodes = nodes_behind(ends := forward())
        for slot in (one for node in nodes for one in slots_of(node)):
            with contextlib.suppress(RuntimeError):  # it is empty, or has hooks of its own
                slot.register_hooks(pack, lambda tensor: tensor)
    in_contexts = flatten([getattr(node, "__dict__", None) for node in nodes])[1]
    storages = [
        one.untyped_storage()
        for one in (*(held() for held in packed), *in_contexts)
        if type(one) is Tensor and one.layout == torch.strided and one.device == ends[0].device
    ]
    return {one.data_ptr(): (StorageWeakRef(one), one.nbytes()) for one in storages}


def saved_bytes(forward: Forward, inputs: Callable[[], Sequence[Any]]) -> int:
    """What outlives the graph, as a weight does, counts only if it is one of the inputs."""
    saved = saved_storages(forward)
    lent = {one.untyped_storage().data_ptr() for one in inputs() if isinstance(one, Tensor)}
    return sum(size for at, (held, size) in saved.items() if held.expired() or at in lent)
