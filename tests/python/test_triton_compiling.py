"""Compiling a declared space's Triton kernels ahead."""

import pytest
from support import needs
from triton_support import Tuning, events, plugin

pytestmark = [needs("torch", "triton"), pytest.mark.usefixtures("triton_kernels")]


def test_declared_values_are_compiled_ahead_in_other_processes():
    variant = """
    @variant(tune={"span": [128, 256, 64], "stages": [3, CRASHES_COMPILER]})
    def v(x, span, stages):
        note("called")
        return scaled(scale, x, 2.0, SPAN=span, num_stages=stages)
    """
    tuning = Tuning(plugin(variant))
    found = {
        tuple(one["tuning"].values()): one.get("cause", one["status"]) for one in tuning.trials()
    }
    crashes = {(span, 6): "compiler" for span in (128, 256, 64)}
    assert found == {(128, 3): "ok", (256, 3): "wrong", (64, 3): "ok"} | crashes
    compilers = events("compiled")
    assert len(compilers) == 6 and len(set(compilers)) > 1
    assert not set(compilers) & set(events("called"))


def test_a_kernel_that_does_not_fit_is_not_assembled_unless_the_variant_does_without_it():
    variant = """
    @variant(tune={"span": [128, 1024], "catches": [False]})
    def v(x, span, catches):
        try:
            return scaled(scale, x, 2.0, SPAN=span)
        except triton.OutOfResources if catches else ():
            return 2 * x
    """
    too_large = Tuning(plugin(variant)).trials()[1]
    assert too_large["cause"] == "resources" and "shared memory" in too_large["message"]
    assert len(events("compiled")) == 1
    caught = Tuning(plugin(variant.replace("False", "True")))
    assert [one["status"] for one in caught.trials()] == ["ok", "ok"]
