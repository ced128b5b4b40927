"""What the tests of Triton share. They run on a GPU if there is one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import PLUGINS, gpuhost, has_gpu, lines_of, write

QUICK = ("--set", "budget=5ms", "--set", "min_launches=10")
KERNELS = "import gpuhost, torch, triton\nfrom triton_kernels import *\n"
# 384 is three times 128, and no multiple of 256.
DOUBLES = """
plugin = gpuhost.Plugin("doubles", n=gpuhost.Parameter(384, size=False))
plugin.inputs(lambda n: torch.randn(n))
plugin.reference(lambda x: 2 * x)
variant = plugin.gpu if ON_GPU else plugin.cpu
"""
ONE_LIST = """
kernel = tuned(scale, {entries})
variant(lambda x: scaled(kernel, x, 2.0), name="v")
"""


def use_kernels(monkeypatch):
    shutil.copy(PLUGINS / "triton_kernels.py", ".")
    monkeypatch.setenv("KERNELS_ON", "gpu" if has_gpu() else "cpu")
    monkeypatch.setenv("EVENTS", os.path.abspath("events"))
    monkeypatch.setenv("TRITON_CACHE_DIR", os.path.abspath("cache"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    if ptxas := shutil.which("ptxas") if not has_gpu() else None:
        monkeypatch.setenv("TRITON_PTXAS_PATH", ptxas)


def plugin(*parts):
    return write("doubles.py", KERNELS, DOUBLES, *parts)


def events(kind):
    """The process of each."""
    lines = Path("events").read_text().splitlines() if Path("events").exists() else []
    return [line.split()[1] for line in lines if line.startswith(kind)]


class Tuning:
    def __init__(self, *words, code=0, **environment):
        done = gpuhost("tune", *words, *QUICK, "--out", "-", **environment)
        assert done.returncode == code, done.stderr
        self.shown, self.cases = done.stderr, lines_of(done.stdout)
        self.winners = lines_of(done.stdout, "best")

    def trials(self, kernel=""):
        return [
            one
            for one in self.cases
            if one.get("candidate", {}).get("stage") == "trial" and kernel in one["id"]
        ]

    def statuses(self, kernel=""):
        return {one["tuning"]["SPAN"]: one["status"] for one in self.trials(kernel)}


def run_program(*parts):
    device = "device = 'cuda' if ON_GPU else 'cpu'\n"
    shown = "always::UserWarning"  # as use_winners says by these what it leaves to Triton
    command = [sys.executable, "-W", shown, write("program.py", KERNELS, device, *parts)]
    return subprocess.run(command, capture_output=True, text=True, check=False)
