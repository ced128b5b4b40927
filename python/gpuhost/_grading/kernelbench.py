"""A KernelBench problem and a solution, loaded and built as KernelBench does it."""

import random
import sys
import types
from collections.abc import Collection, Iterable
from typing import Any

import torch

from .._case.draws import seed_for
from .._errors import Refused
from .._process.source import run_file
from .extensions import Extensions
from .request import Request, Step, Steps

TYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


def member(module: types.ModuleType, name: str) -> Any:
    if not callable(vars(module).get(name)):
        raise Refused(f"{module.__file__} defines no {name}")
    return vars(module)[name]


def plain_tensors(model: Any) -> list[tuple[Any, str, Any]]:
    """The attributes that Module.to() leaves behind, each with its module and its name."""
    return [
        (module, name, one)
        for module in model.modules()
        for name, one in vars(module).items()
        if isinstance(one, torch.Tensor) and one.ndim > 0
    ]


class Files:
    """Making one runs the problem's file. The solution's waits for load_solution()."""

    def __init__(self, request: Request, steps: Steps) -> None:
        self._request, self._steps = request, steps
        self.has_solution = bool(request.solution)
        self._type = TYPES.get(request.precision)
        self.extensions = Extensions(request, steps)
        self.extensions.use_folder_of(request.problem)
        sys.argv = [request.problem]
        self.module = run_file(request.problem)  # the last that has run
        self._class, self._get_inputs, self._get_init_inputs = (
            member(self.module, name) for name in ("Model", "get_inputs", "get_init_inputs")
        )
        torch.set_grad_enabled(False)

    def _seed(self) -> None:
        seed = seed_for(self._request.seed, "weights")
        random.seed(seed)
        torch.manual_seed(seed)
        if "numpy" in sys.modules:
            sys.modules["numpy"].random.seed(seed)

    def _moved(self, values: Iterable[Any], device: str, casts_integers: bool = False) -> list[Any]:
        def moved(one: Any) -> Any:
            casts = one.is_floating_point() or (casts_integers and not one.is_complex())
            return one.to(device, self._type if casts else None)

        return [moved(one) if isinstance(one, torch.Tensor) else one for one in values]

    def inputs(self, device: str, casts_integers: bool) -> list[Any]:
        """They are made on the device, which takes milliseconds where the CPU takes seconds."""
        try:
            with torch.device(device):
                values = self._get_inputs()
        except (RuntimeError, TypeError):  # it has a generator of the CPU's, say
            values = self._get_inputs()
        return self._moved(values, device, casts_integers)

    def load_solution(self, device: str) -> None:
        """Call it before build(), even with no solution. The solution's file begins with a copy of
        the problem's globals, so that it may subclass Model."""
        self._seed()
        self._arguments = self._moved(self._get_init_inputs(), device)
        if not self.has_solution:
            return
        self._steps.enter(Step.IMPORT)
        names = {name: one for name, one in vars(self.module).items() if not name.startswith("__")}
        names.pop("ModelNew", None)
        self.extensions.use_folder_of(self._request.solution)
        self.module = run_file(self._request.solution, names)
        self._class = member(self.module, "ModelNew")

    def build(self) -> Any:
        """On the CPU. Weights match only because every model is built under one seed."""
        self._seed()
        return self._class(*self._arguments)

    def move(self, model: Any, device: str, sizes: Collection[int] | None = None) -> Any:
        """A plain attribute goes too, if it has one of the `sizes` that the problem's have."""
        model = model.to(device=device, dtype=self._type)
        for module, name, tensor in plain_tensors(model):
            if sizes is None or tensor.numel() in sizes:
                (vars(module)[name],) = self._moved([tensor], device)
        return model
