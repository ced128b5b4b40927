"""`gpuhost check` on Triton's autotune lists."""

import pytest
from support import gpuhost, needs, write
from triton_support import KERNELS, ONE_LIST, QUICK, plugin

pytestmark = [needs("torch", "triton"), pytest.mark.usefixtures("triton_kernels")]


def test_check_fails_only_if_triton_could_pick_a_wrong_entry():
    done = gpuhost("check", plugin(ONE_LIST.format(entries="128, 256, 8")))
    assert done.returncode == 1, done.stdout
    assert (
        "Triton could pick scale with SPAN=256 num_warps=4 num_stages=3, which is wrong"
        in done.stdout
    )
    done = gpuhost("check", plugin(ONE_LIST.format(entries="8, 128, 64")))
    assert done.returncode == 0, done.stdout
    assert "Triton cannot use scale with SPAN=8" in done.stdout
    assert "3 trials of autotune entries" in done.stdout


def test_check_fails_if_an_entry_makes_tritons_autotuner_raise():
    done = gpuhost("check", plugin(ONE_LIST.format(entries="128, 24")))
    assert done.returncode == 1, done.stdout
    assert "Triton's own autotuner fails at the defaults" in done.stdout


def test_a_triton_that_cannot_be_driven_is_named():
    other_insides = """
    def run(self, *args, **kwargs):
        return self.fn.run(*args, **kwargs, **self.configs[0].all_kwargs())
    triton.runtime.Autotuner.run = run
    """
    file = plugin(other_insides, ONE_LIST.format(entries="128, 64"))
    done = gpuhost("tune", file)
    assert done.returncode == 3 and "gpuhost cannot drive the autotuner of Triton 3." in done.stderr
    assert gpuhost("run", file, *QUICK).returncode == 0

    file = plugin(ONE_LIST.format(entries="128, 64"), "del kernel.base_fn\n")
    done = gpuhost("tune", file)
    assert done.returncode == 3 and "has no attribute 'base_fn'" in done.stderr
    assert gpuhost("run", file, *QUICK).returncode == 0


def test_check_tries_every_entry_at_every_size():
    variant = """
    plugin = gpuhost.Plugin("doubles", n=gpuhost.Parameter(1024, size=True, minimum=1024))
    plugin.inputs(lambda n: torch.randn(n))
    plugin.reference(lambda x: 2 * x)
    variant = plugin.gpu if ON_GPU else plugin.cpu
    """
    done = gpuhost(
        "check", write("doubles.py", KERNELS, variant, ONE_LIST.format(entries="64, 128"))
    )
    assert done.returncode == 1 and done.stdout.count("FAILED") == 1, done.stdout
    assert "SPAN=128 num_warps=4 num_stages=3, which is wrong at n=1088" in done.stdout
