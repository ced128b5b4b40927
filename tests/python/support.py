"""The tests run GPUHOST_COMMAND, or else the gpuhost on PATH, with their own interpreter."""

import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

COMMAND = os.environ.get("GPUHOST_COMMAND") or shutil.which("gpuhost")
PLUGINS = Path(__file__).parent / "plugins"
ROOT = Path(__file__).parents[2]
QUICK = ("--set", "budget=20ms")

# A plugin that sums rows, less its variants.
ROW_SUMS = """\
import gpuhost
import numpy as np
plugin = gpuhost.Plugin("sums", n=33)
@plugin.inputs
def inputs(n):
    return np.random.randn(n, 8).astype(np.float32)
@plugin.reference
def reference(x):
    return x.sum(1)
"""
PLAIN = "@plugin.cpu\ndef plain(x):\n    return x.sum(1)\n"


def gpuhost(*words, **environment):
    return subprocess.run(
        [COMMAND, *map(str, words)],
        env={**os.environ, "GPUHOST_PYTHON": sys.executable, **environment},
        capture_output=True,
        text=True,
        check=False,
    )


def lines_of(text, kind="case"):
    return [line for line in map(json.loads, text.splitlines()) if line["kind"] == kind]


def cases(*words, **environment):
    """By variant."""
    done = gpuhost(*words, "--out", "-", **environment)
    assert done.returncode in (0, 1, 3), done.stderr
    return {line["variant"]: line for line in lines_of(done.stdout)}


def write(name, *parts):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(map(textwrap.dedent, parts)))
    return name


def every_variant(plugin, folder, *words):
    """The faulty ones too, which run only when they are named."""
    listed = gpuhost("list", plugin)
    assert listed.returncode == 0, listed.stderr
    rows = listed.stdout.split("Variants:\n")[1].split("\n\n")[0].splitlines()
    names = [row.split()[0] for row in rows if row[2] != " "]
    scenario = f"[[bench]]\nplugin = {json.dumps(str(plugin))}\nvariants = {json.dumps(names)}\n"
    return cases("run", write(folder / "all.toml", scenario), *QUICK, *words)


def assert_case(case, status, words=""):
    said = case["message"] + case.get("output", "")
    assert (case["status"], words in case["message"]) == (status, True), said
    assert ("time" in case) == (status == "ok")


def findings(case):
    return {finding["code"] for finding in case["findings"]}


@functools.cache
def has_gpu():
    found = "compute capability" in gpuhost("devices").stdout
    assert found or os.environ.get("GPUHOST_REQUIRE_GPU") != "1"
    return found


def needs(*modules, gpu=False):
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    if gpu and not has_gpu():
        missing.append("a GPU")
    return pytest.mark.skipif(bool(missing), reason="needs " + ", ".join(missing))
