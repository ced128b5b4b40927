"""The tensors that a function trains besides its inputs, and how two functions' are paired."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.weak import TensorWeakRef

from .._case.weights import reachable
from .._errors import Refused
from .autograd import take_grad, without_modes


class Candidate(NamedTuple):
    """It is held weakly, since a leaf that lasts for only one call is no parameter."""

    name: str
    held: TensorWeakRef
    is_own: bool  # the function is its module


class Trained(NamedTuple):
    name: str
    tensor: Tensor
    has_gradient: bool

    def __str__(self) -> str:
        return f"{self.name}{list(self.tensor.shape)}"

    def is_like(self, other: "Trained") -> bool:
        return (self.tensor.shape, self.tensor.dtype) == (other.tensor.shape, other.tensor.dtype)

    def equals(self, other: "Trained") -> bool:
        return self.is_like(other) and torch.equal(self.tensor, other.tensor.to(self.tensor.device))


def derived_weights(function: Any, constants: Any) -> list[Tensor]:
    """Before a call: the tensors in its reach that have a history, as one that was cast has."""
    return [one for one in reachable((function, constants), Tensor) if one.grad_fn is not None]


def candidates_of(
    function: Any, constants: Any, leaves: Sequence[Tensor], inputs: Sequence[Tensor]
) -> list[Candidate]:
    """Those that it, or a constant argument, refers to; and then the other leaves of its graph."""
    found: dict[int, Candidate] = {}
    kinds = torch.nn.Module, Tensor
    holders = reachable(function, kinds) + reachable(constants, kinds)
    holders = [one for one in holders if not isinstance(one, Tensor) or one.is_leaf]
    for holder in (*holders, *leaves):
        named = [("parameter", holder)] if isinstance(holder, Tensor) else holder.named_parameters()
        for name, tensor in named:
            if tensor.requires_grad and id(tensor) not in found:
                plain_name = name.replace("_orig_mod.", "")  # of a compiled module
                found[id(tensor)] = Candidate(plain_name, TensorWeakRef(tensor), holder is function)
    return [one for key, one in found.items() if key not in map(id, inputs)]


@contextlib.contextmanager
def gradients_set_aside(held: Sequence[Callable[[], Any]]) -> Iterator[None]:
    """Each tensor's `.grad` is the same object afterwards, and has not been added to."""
    with without_modes():  # one that watches would take their types for the function's
        callers = [take_grad(one()) for one in held]
    try:
        yield
    finally:
        for one, gradient in zip(held, callers, strict=True):
            if (tensor := one()) is not None and tensor.is_leaf:
                tensor.grad = gradient


def trained_among(candidates: Sequence[Candidate], gradients: Sequence[Any]) -> dict[int, Trained]:
    """By their places, once the graph is gone. Any of its own may get a gradient later."""
    return {
        place: Trained(one.name, one.held(), gradient is not None)
        for place, (one, gradient) in enumerate(zip(candidates, gradients, strict=True))
        if one.held() is not None and (one.is_own or gradient is not None)
    }


def paired_by_value(ours: dict[int, Trained], theirs: Sequence[Trained]) -> dict[int, int]:
    likenesses: list[Callable[[Trained, Trained], bool]] = [
        lambda a, b: a.tensor is b.tensor,
        lambda a, b: a.has_gradient == b.has_gradient and a.equals(b),
        Trained.equals,
    ]
    left, pairs = dict(ours), dict[int, int]()
    for is_twin in likenesses:
        for index, wanted in enumerate(theirs):
            twins = (place for place, one in left.items() if is_twin(one, wanted))
            if index not in pairs and (place := next(twins, None)) is not None:
                pairs[index] = place
                del left[place]
    return pairs


def paired(ours: dict[int, Trained], theirs: Sequence[Trained]) -> dict[int, int]:
    """For each of the reference's parameters, the place in `ours` of its counterpart, if any.

    They are paired by value, since equal results usually need equal weights. If that leaves one
    over, as when a variant stores w - 1 for w, they are paired by their order.
    """
    pairs = paired_by_value(ours, theirs)
    used = [place for place, one in ours.items() if one.has_gradient]
    if set(used) <= set(pairs.values()):
        return pairs
    wanted = [index for index, one in enumerate(theirs) if one.has_gradient]
    for indices, places in ((list(range(len(theirs))), list(ours)), (wanted, used)):
        pairs = dict(zip(indices, places, strict=False))
        are_alike = all(theirs[index].is_like(ours[place]) for index, place in pairs.items())
        if len(indices) == len(places) and are_alike:
            return pairs
    raise Refused(
        f"it trains {', '.join(str(ours[place]) for place in used)}, and the reference "
        f"{', '.join(str(theirs[index]) for index in wanted) or 'no parameter'}; give both "
        "parameters of the same shapes, or freeze those that need no gradient"
    )
