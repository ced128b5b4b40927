"""A KernelBench problem and its solutions, as a problem and its variants."""

import functools
import importlib
import os
import re
import types
from collections.abc import Callable, Sequence
from typing import Any

from ._errors import Refused
from ._problem import Deferred, Function, Problem, Variant, summary_of
from ._source import run_file

LONGEST_NAME = 60  # which leaves room for a number


def member(module: types.ModuleType, name: str) -> Any:
    if not callable(vars(module).get(name)):
        raise Refused(f"{module.__file__} defines no {name}")
    return vars(module)[name]


def name_for(path: str, taken: Sequence[str] = ()) -> str:
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", os.path.basename(path).removesuffix(".py"))
    name = stem = stem[:LONGEST_NAME] or "_"
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def read_problem(path: str, solutions: Sequence[str]) -> Problem:
    """A solution is not run until its case begins, in a process that serves no other."""
    module = run_file(path)
    model, get_inputs, get_init_inputs = (
        member(module, name) for name in ("Model", "get_inputs", "get_init_inputs")
    )
    torch = importlib.import_module("torch")
    torch.set_grad_enabled(False)

    def moved(values: Any, device: str) -> list[Any]:
        return [one.to(device) if isinstance(one, torch.Tensor) else one for one in values]

    def inputs(device: str) -> list[Any]:
        with torch.device(device):
            return moved(get_inputs(), device)

    def deferred(find_class: Callable[[], Any]) -> Deferred:
        # Weights match only because every model is built under one seed.
        def build(device: str, seed: Callable[[], None]) -> Function:
            kind = find_class()
            seed()
            with torch.device(device):
                built: Function = kind(*moved(get_init_inputs(), device)).to(device)
            return built

        return Deferred(build)

    @functools.cache
    def solution_class(file: str) -> Any:
        return member(run_file(file), "ModelNew")

    own = deferred(lambda: model)
    problem = Problem(name_for(path), summary_of(model), inputs=inputs, reference=own, graded=True)
    problem.variants.append(Variant("model", own, on_gpu=True))
    for file in solutions:
        name = name_for(file, [variant.name for variant in problem.variants])
        solution = deferred(functools.partial(solution_class, file))
        problem.variants.append(Variant(name, solution, on_gpu=True))
    return problem
