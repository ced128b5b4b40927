"""Backward passes as a training step makes them, and the graphs that they run on."""

import contextlib
import warnings
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.graph import get_gradient_edge

from .._arrays.layout import Layout, packed_strides
from .._arrays.library import Place

Gradients = Sequence[Tensor | None]
without_modes = torch._C.DisableTorchFunction


@contextlib.contextmanager
def recording() -> Iterator[None]:
    """Autograd records, whatever mode the caller or the plugin's file has left PyTorch in."""
    with torch.inference_mode(False), torch.enable_grad():
        yield


@contextlib.contextmanager
def on_the_cases_stream(place: Place) -> Iterator[None]:
    """Spares the caller two warnings that come of how gpuhost makes a backward pass.

    Autograd's thread has no CUDA context until it has launched a kernel, which cuBLAS warns of. And
    from PyTorch 2.10 it warns if a graph that the caller still holds was made on another stream.
    """
    with without_modes():
        leaf = torch.ones(1, device=place.device, requires_grad=True)
        torch.autograd.grad(2 * leaf, leaf, leaf.detach())
    warnings.filterwarnings("ignore", "The AccumulateGrad node's stream does not match")
    added = warnings.filters[0]
    try:
        yield
    finally:
        filters: Any = warnings.filters
        with contextlib.suppress(ValueError):  # the variant has reset them
            filters.remove(added)


def nodes_behind(ends: Sequence[Tensor], stops: Container[Any] = ()) -> list[Any]:
    nodes = list(dict.fromkeys(one.grad_fn for one in ends if one.grad_fn is not None))
    seen = set(nodes)
    for node in nodes:
        for earlier, _ in () if node in stops else node.next_functions:
            if earlier is not None and earlier not in seen:
                seen.add(earlier)
                nodes.append(earlier)
    return nodes


class Graph(NamedTuple):
    leaves: list[Tensor]
    is_reentrant: bool  # it has a checkpoint of the older kind, which autograd.grad refuses


def graph_behind(ends: Sequence[Tensor], given: Sequence[Tensor] = ()) -> Graph:
    """It begins at any of `given`, which count as leaves: the graph behind them is the caller's."""
    nodes = nodes_behind(ends, {one.grad_fn for one in given})
    # The last node to be reached is that of the first operation.
    leaves = [one.variable for one in reversed(nodes) if one.name().endswith("::AccumulateGrad")]
    return Graph(
        leaves
        + [one for one in given if one.grad_fn in nodes]
        + [one for one in ends if one.is_leaf],
        any("CheckpointFunction" in one.name() for one in nodes),
    )


def take_grad(tensor: Tensor) -> Tensor | None:
    if not tensor.is_leaf:
        return None
    gradient, tensor.grad = tensor.grad, None
    return gradient


def backward(
    ends: Sequence[Any],
    given: Sequence[Tensor],
    leaves: Sequence[Tensor],
    is_reentrant: bool,
    targets: Sequence[Any] = (),
) -> Gradients:
    """Pass what it returns to `gathered`. `targets` may stand in for the leaves.

    It is autograd.grad, so the time has no copy into `.grad` and no sum with it, just as for the
    activations inside a model. A reentrant checkpoint refuses that, and gets backward() on cleared
    `.grad` fields. No graph is retained, so a kernel may write over what it saved.
    """
    with without_modes():
        for leaf in leaves:
            take_grad(leaf)
    with torch._C._DisableAutocast():  # a caller's, which is meant for the forward pass
        if not is_reentrant:
            return tuple(torch.autograd.grad(ends, targets or leaves, given, allow_unused=True))
        torch.autograd.backward(ends, given)
    return [None] * len(leaves)


def reference_backward(
    ends: Sequence[Tensor], given: Sequence[Tensor], leaves: Sequence[Tensor], is_reentrant: bool
) -> list[Tensor | None]:
    """On this thread, and in its function modes, which PyTorch lifts unless it is given edges."""
    with without_modes():
        edges, targets = ([get_gradient_edge(one) for one in some] for some in (ends, leaves))
    with torch.autograd.set_multithreading_enabled(False):
        found = backward(edges, given, leaves, is_reentrant, targets)
    with without_modes():
        return gathered(found, leaves)


def gathered(returned: Gradients, leaves: Sequence[Tensor]) -> list[Tensor | None]:
    """With what a nested backward pass has left in `.grad`, which is cleared."""
    gradients = []
    for gradient, leaf in zip(returned, leaves, strict=True):
        left = take_grad(leaf)
        gradients.append(
            gradient if left is None else left if gradient is None else gradient + left
        )
    return gradients


def dense(gradient: Tensor | None, like: Layout) -> Tensor:
    """With its elements in memory. No gradient stands for zeros."""
    if gradient is None or gradient._is_zerotensor():
        return torch.zeros(
            like.shape, dtype=getattr(torch, like.type.name), device=Place(like.gpu).device
        )
    return gradient.detach().to_dense().resolve_conj().resolve_neg()


def drawn_gradients(results: Sequence[Layout], seed: int) -> list[Tensor]:
    """Normal values, each laid out as its result is. That of a loss is from 1.5 to 1.75: well away
    from 0, and from the 1 that would let a backward pass ignore it."""
    drawn = []
    for number, layout in enumerate(results):
        kind, device = getattr(torch, layout.type.name), Place(layout.gpu).device
        generator = torch.Generator(device).manual_seed(seed + number)
        wide = torch.complex64 if layout.type.is_complex else torch.float32
        values = torch.randn(layout.shape, dtype=wide, device=device, generator=generator)
        if layout.count == 1:
            values = 1.5 + values.abs().tanh() / 4
        is_dense = layout.span().count == layout.count and not layout.overlaps
        strides = layout.strides if is_dense else packed_strides(layout.shape)
        gradient = torch.empty_strided(layout.shape, strides, dtype=kind, device=device)
        drawn.append(gradient.copy_(values))
    return drawn
