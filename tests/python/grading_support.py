"""Small problems and solutions in KernelBench's form. They run on a GPU, if there is one."""

import json
import textwrap

from support import QUICK, cases, write

IMPORTS = "import os, time, torch\nimport torch.nn as nn\nimport torch.nn.functional as F\n"


def module(name, forward, init, first):
    """The statements of `forward` and `init` are separated by semicolons."""
    return (
        f"{IMPORTS}{textwrap.dedent(first)}\nclass {name}(nn.Module):\n"
        f"    def __init__(self):\n        super().__init__(); {init}\n"
        f"    def forward(self, x, y=None):\n        {forward}\n"
    )


def problem(forward, init="", first="", inputs="torch.rand(48, 64)", path="problem.py"):
    tail = f"def get_inputs():\n    return [{inputs}]\ndef get_init_inputs():\n    return []\n"
    return write(path, module("Model", forward, init, first), tail)


def solution(name, forward, init="", first=""):
    return write(f"{name}.py", module("ModelNew", forward, init, first))


def graded(*words, **environment):
    """By variant."""
    return cases("grade", *words, *QUICK, **environment)


def line_for(problem_path, solution_path):
    return json.dumps({"problem": problem_path, "solution": solution_path}) + "\n"


def verdicts(found):
    """Of the solutions: "ok", or the stage that failed."""
    return {
        name: case["grade"].get("stage", case["status"])
        for name, case in found.items()
        if name != "model"
    }
