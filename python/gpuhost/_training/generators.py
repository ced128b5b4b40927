"""Random number generators that a variant keeps for itself, beside the libraries' global ones."""

import contextlib
import functools
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

from .._process.snapshot import objects_held_by


def generators_of(root: object) -> list[Any]:
    """Those of Python, PyTorch and NumPy that it can reach."""
    kinds: list[type] = [random.Random, torch.Generator]
    if numpy := sys.modules.get("numpy.random"):
        kinds += [numpy.Generator, numpy.RandomState]
    found = (one for one in objects_held_by(root) if issubclass(type(one), tuple(kinds)))
    return [one for one in found if not isinstance(one, random.SystemRandom)]


def restorer(generator: Any) -> Callable[[], object]:
    """It puts the generator back as it is now."""
    if isinstance(generator, random.Random):
        return functools.partial(generator.setstate, generator.getstate())
    if bits := getattr(generator, "bit_generator", None):
        return functools.partial(setattr, bits, "state", bits.state)
    return functools.partial(generator.set_state, generator.get_state())


@contextlib.contextmanager
def restored(generators: Iterable[Any]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for one in generators:
            stack.callback(restorer(one))
        yield
