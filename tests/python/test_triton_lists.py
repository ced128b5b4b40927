"""Searches of Triton's autotune lists."""

import pytest
from support import needs
from triton_support import ONE_LIST, Tuning, events, plugin

pytestmark = [needs("torch", "triton"), pytest.mark.usefixtures("triton_kernels")]


def test_each_entry_gets_its_verdict_and_only_a_right_one_wins():
    entries = """2048, 256, 8, 1024, 128, entry(32, num_warps=64), entry(64, maxnreg=64),
        entry(16, num_stages=CRASHES_COMPILER), entry(512, num_stages=HANGS_COMPILER)"""
    tuning = Tuning(plugin(ONE_LIST.format(entries=entries)), GPUHOST_COMPILE_TIMEOUT="30")
    assert [
        (one["tuning"]["SPAN"], one["status"], one.get("cause")) for one in tuning.trials()
    ] == [
        (2048, "crashed", None),
        (256, "wrong", None),
        (8, "error", "compiler"),
        (1024, "error", "resources"),
        (128, "ok", None),
        (32, "error", "resources"),
        (64, "ok", None),
        (16, "crashed", "compiler"),
        (512, "timeout", "compiler"),
    ]
    (best,) = tuning.winners
    assert best["id"] == "doubles/v/kernel=scale" and best["tuning"]["SPAN"] in (64, 128)
    assert best["ended"] == "exhausted" and [one["SPAN"] for one in best["wrong"]] == [2048, 256]
    assert "SPAN=256 num_warps=4 num_stages=3: " in tuning.shown
    assert tuning.cases[-1]["id"] == "doubles/v" and tuning.cases[-1]["tuning"] == best["tuning"]
    assert not events("benchmarked")


def test_each_list_of_both_passes_is_judged_alone_though_the_first_entries_are_wrong():
    variant = """
    class Subclass(triton.runtime.Autotuner):
        def run(self, *args, **kwargs):
            return super().run(*args, **kwargs)

    ahead = tuned(scale, 256, 128, 32)
    back = Subclass(scale, scale.arg_names, [entry(256), entry(64)], [], None, None)

    class Double(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: scaled(ahead, x, 2.0))
        backward = staticmethod(lambda ctx, dy: scaled(back, dy.contiguous(), 2.0))

    plugin.inputs(lambda n: torch.randn(n, requires_grad=True))
    plugin.reference(lambda x: 2 * x, backward=True)
    variant(lambda x: Double.apply(x), name="v")
    """
    tuning = Tuning(plugin(variant))
    assert tuning.statuses("kernel=scale/") == {256: "wrong", 128: "ok", 32: "ok"}
    assert tuning.statuses("kernel=scale#2/") == {256: "wrong", 64: "ok"}
    used = [one["values"] for one in tuning.cases[-1]["autotuned"]]
    assert used == [one["tuning"] for one in tuning.winners] and len(used) == 2
    assert tuning.cases[-1]["status"] == "ok"


def test_no_entry_is_blamed_for_a_variant_that_is_wrong_with_them_all():
    variant = """
    first, second = tuned(scale, 128, 64), tuned(masked_add_to, 32, 128)
    variant(lambda x: added(second, scaled(first, x, 3.0), torch.zeros_like(x)), name="v")
    """
    tuning = Tuning(plugin(variant), code=1)
    (case,) = tuning.cases
    assert case["message"].startswith("every choice of entries that was tried failed")


def test_hooks_pruning_and_heuristics_hold_and_a_finalist_must_take_signed_inputs():
    variant = """
    def zero(given):
        given["y"].zero_()

    def prune(configs, given, **_):
        return [one for one in configs if one.kwargs["SPAN"] < given["n"]]

    entries = [entry(span, pre_hook=zero) for span in (64, 256, 512)]
    kernel = tuned(masked_add_to, *entries, 128, prune_configs_by={"early_config_prune": prune})
    plugin.inputs(lambda n: torch.rand(n))
    variant(lambda x: added(kernel, 2 * x, torch.ones_like(x)), name="v")
    """
    tuning = Tuning(plugin(variant))
    assert tuning.statuses() == {64: "ok", 256: "ok", 128: "wrong"}
    assert tuning.winners[0]["tuning"]["SPAN"] == 256
    assert "SPAN=64 num_warps=4 num_stages=3: when values are signed: " in tuning.shown


def test_a_reference_that_calls_the_same_kernel_does_not_get_the_entry_on_trial():
    variant = """
    kernel = tuned(scale, 128, 256)
    plugin.reference(lambda x: scaled(kernel, x, 2.0))
    variant(lambda x: scaled(kernel, x, 2.0), name="v")
    """
    assert Tuning(plugin(variant)).statuses() == {128: "ok", 256: "wrong"}


def test_an_entry_is_tried_though_the_variant_kept_what_an_earlier_one_made():
    variant = """
    kernel, kept = tuned(scale, 128, 256, 64), {}
    @variant
    def v(x):
        if not kept:
            kept["twos"] = scaled(kernel, torch.ones_like(x), 2.0)
        return x * kept["twos"]
    """
    assert Tuning(plugin(variant)).statuses() == {128: "ok", 256: "wrong", 64: "ok"}
