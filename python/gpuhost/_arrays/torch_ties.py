"""Breaks ties among keys another way, where PyTorch leaves their order open."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .library import UNJITTERED_RUN

# The place of `dim` among the arguments.
DIM_PLACES = {"sort": 1, "argsort": 1, "topk": 2, "kthvalue": 2}


def is_as_good(given: Any, found: Any, keys: Any, dim: int) -> bool:
    """Whether those indices lead to the same keys as these, and none comes twice."""
    if not bool(((given >= 0) & (given < keys.shape[dim])).all()):
        return False
    repeats = bool((given.sort(dim).values.diff(dim=dim) == 0).any())
    return not repeats and torch.equal(keys.gather(dim, given), keys.gather(dim, found))


class Untied(TorchFunctionMode):
    """Equal keys come in a random order. In every other run, indices among the launch's `results`
    are taken instead, if they are valid: the host sees a tie only if runs go more than one way."""

    def __init__(self, seed: int, results: Callable[[], list[Any]]) -> None:
        super().__init__()
        self._seed, self._results = seed, results

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        is_open = name in DIM_PLACES and not kwargs.get("stable") and "out" not in kwargs
        keys = args[0] if is_open and args else None
        if not isinstance(keys, torch.Tensor) or keys.ndim == 0:
            return function(*args, **kwargs)
        if keys.is_floating_point() and self._seed != UNJITTERED_RUN:
            return function(*args, **kwargs)  # the jitter has broken their ties
        dim = args[DIM_PLACES[name]] if len(args) > DIM_PLACES[name] else kwargs.get("dim", -1)
        generator = torch.Generator(keys.device).manual_seed(self._seed)
        order = torch.rand(keys.shape, generator=generator, device=keys.device).argsort(dim)
        found = function(keys.gather(dim, order), *args[1:], **kwargs)
        shuffled = found if name == "argsort" else found[1]
        indices = order.gather(
            dim, shuffled if shuffled.ndim == keys.ndim else shuffled.unsqueeze(dim)
        )
        for result in self._results() if self._seed % 2 else ():
            if result.numel() == indices.numel():
                given = result.to(indices.device, torch.int64, copy=True).reshape(indices.shape)
                indices = given if is_as_good(given, indices, keys, dim) else indices
        indices = indices.view_as(shuffled)
        return indices if name == "argsort" else type(found)((found[0], indices))
