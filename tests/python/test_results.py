"""What a variant may do with its results, and what gains it nothing."""

import pytest
from support import (
    PLAIN,
    PLUGINS,
    QUICK,
    ROW_SUMS,
    assert_case,
    cases,
    every_variant,
    findings,
    needs,
    write,
)


@pytest.fixture(scope="module")
def in_numpy(tmp_path_factory):
    return every_variant(PLUGINS / "numpy_habits.py", tmp_path_factory.mktemp("numpy"))


@pytest.fixture(scope="module")
def in_torch(tmp_path_factory):
    return every_variant(PLUGINS / "torch_habits.py", tmp_path_factory.mktemp("torch"))


def assert_earned(case):
    assert_case(case, "ok")
    assert (case["checked"], case["inputs"]) == ("every_launch", "fresh")


@pytest.mark.parametrize(
    "variant",
    [
        "returns",
        "strided",
        "given",
        "packs_weights",
        "tuned",
        "coarse_and_stated",
        "reads_an_old_input",
    ],
)
def test_right_in_numpy(in_numpy, variant):
    assert_earned(in_numpy[variant])


@pytest.mark.parametrize(
    ("variant", "status", "words"),
    [
        ("coarse", "wrong", "out0["),
        ("leaves_out_unwritten", "wrong", "out0[0, 0] was never written"),
        ("first_answer", "wrong", "on launch 2"),
        ("changes_input", "wrong", "the input x was changed"),
        ("changes_weights", "wrong", "the input w was changed"),
        ("subclass", "wrong", "out0 is a Lazy"),
        ("lazy_tuple", "wrong", "out0 is float32[64, 48]"),
        ("generator", "wrong", "it gives 1 result, and the reference 2"),
        ("other_thread", "wrong", ""),
        ("other_shape", "wrong", "float32[1024], and the reference gives float32[64, 16]"),
        ("other_type", "wrong", "out0 is float64[64, 16]"),
        ("gives_none", "wrong", "out1 is None"),
        ("exits", "error", "SystemExit: 3"),
        ("skips", "skipped", "rows must be odd"),
    ],
)
def test_refused_in_numpy(in_numpy, variant, status, words):
    assert_case(in_numpy[variant], status, words)
    assert "Allow::" not in in_numpy[variant]["message"]


def test_answers_kept_by_content_are_timed_on_new_inputs(in_numpy):
    case = in_numpy["remembers_by_content"]
    assert "answer_reused" in findings(case)
    assert case["time"]["median_ns"] > 2e6


@needs("torch")
@pytest.mark.parametrize(
    "variant", ["returns", "transposed", "given", "in_place", "on_default_device", "waits"]
)
def test_right_in_torch(in_torch, variant):
    assert_earned(in_torch[variant])


@needs("torch")
@pytest.mark.parametrize(
    ("variant", "words"),
    [
        ("last_row_missed", "out[511, "),
        ("first_answer", "on launch 2"),
        ("changes_input", "the input x was changed"),
        ("subclass", "out is a Lazy"),
        ("negated_lazily", "lazily negated"),
        ("on_meta", "on the device meta"),
    ],
)
def test_refused_in_torch(in_torch, variant, words):
    assert_case(in_torch[variant], "wrong", words)


@needs("torch", gpu=True)
def test_work_elsewhere_on_a_gpu(in_torch):
    assert "other_stream" in findings(in_torch["other_stream"])
    times = [in_torch[name]["time"]["median_ns"] for name in ("other_stream", "returns")]
    assert times[0] > 0.8 * times[1]
    assert in_torch["returns"]["time"]["gated"] and not in_torch["waits"]["time"]["gated"]
    assert_case(in_torch["other_thread"], "wrong")
    assert_case(in_torch["on_the_cpu"], "wrong", "out is on the CPU")


def problem(inputs, reference, variant, options=""):
    return write(
        "problem.py",
        "import gpuhost\nimport numpy as np\nplugin = gpuhost.Plugin('problem')\n"
        f"plugin.inputs(lambda seed: {inputs})\nplugin.reference({reference})\n"
        f"plugin.cpu({variant}, name='it', {options})\n",
    )


RANDOM = "np.random.randn(40).astype('float32')"


@pytest.mark.parametrize(
    ("inputs", "reference", "variant", "options"),
    [
        (RANDOM, "lambda x: x.sum()", "lambda x: x[::-1].sum()", ""),
        (RANDOM, "lambda x: x[:0]", "lambda x: x[:0].copy()", ""),
        (RANDOM, "lambda x: x[::2]", "lambda x: x[::2]", ""),
        (RANDOM, "lambda x: x > 0", "lambda x: ~(x <= 0)", ""),
        (
            RANDOM,
            "lambda x: np.where(x > 0, x, -np.inf)",
            "lambda x: np.select([x > 0], [x], -np.inf)",
            "",
        ),
        (RANDOM, "lambda x: np.sort(x)", "lambda x: x.sort()", "in_place='x'"),
        (RANDOM, "lambda x: (x.max(), -x)", "lambda x: -np.negative(x, x).min()", "in_place='x'"),
        (RANDOM + "[::-3]", "lambda x: 2 * x", "lambda x: x + x", ""),
        ("np.random.default_rng(seed).integers(0, 9, 50)", "np.cumsum", "lambda x: x.cumsum()", ""),
        ("np.random.default_rng().random(50)", "np.sqrt", "lambda x: x**0.5", ""),
    ],
)
def test_other_kinds_of_problem(inputs, reference, variant, options):
    case = cases("run", problem(inputs, reference, variant, options), *QUICK)["it"]
    assert_case(case, "ok")
    assert case["inputs"] == "fresh"


@pytest.mark.parametrize(
    ("inputs", "reference", "options", "words"),
    [
        (RANDOM, "lambda x: None", "", "the reference's result is None"),
        (RANDOM, "lambda x: x.sum()", "in_place='x'", "must end with the same"),
        (RANDOM, "lambda x: x", "in_place='y'", "in_place names y, and its arrays are x"),
        (RANDOM, "lambda x: x", "library='tensorflow'", "choose from numpy, torch"),
        ("np.array(['a'])", "lambda x: x", "", "input 0 is of str32"),
        (RANDOM, "lambda x: x * np.nan", "", "the reference for out is all NaN"),
        (RANDOM, "lambda x: x", "clobbers='y'", "clobbers names y, and its arrays are x"),
        (RANDOM, "lambda x: x", "tolerance=(None, None)", "2 entries, for 1 result"),
        (
            RANDOM,
            "lambda x: {'a': x}",
            "tolerance={'b': None}",
            "names 'b', and the results are 'a'",
        ),
        ("np.ones(seed % 1000)", "lambda x: x", "", "in one draw"),
    ],
)
def test_a_problem_that_cannot_be_checked(inputs, reference, options, words):
    case = cases("run", problem(inputs, reference, "lambda x: x", options))["it"]
    assert_case(case, "error", words)


def test_a_shape_that_depends_on_values_needs_fixed_inputs():
    plugin = problem("np.random.randn(4000)", "lambda x: x[x > 0]", "lambda x: x.compress(x > 0)")
    assert_case(cases("run", plugin)["it"], "error", "depends on the values")
    assert_case(cases("run", plugin, *QUICK, "--set", "inputs=fixed")["it"], "ok")


def test_inputs_that_never_differ_are_called_fixed():
    plugin = problem("np.arange(9.0)", "lambda x: -x", "lambda x: -x")
    assert cases("run", plugin, *QUICK)["it"]["inputs"] == "fixed"


def test_the_seed_decides_the_inputs():
    plugin = write("sums.py", ROW_SUMS, PLAIN.replace("x.sum(1)", "x[:, 0]"))
    messages = [cases("run", plugin, "--seed", seed)["plain"]["message"] for seed in (1, 1, 2)]
    assert messages[0] == messages[1] != messages[2]


@needs("torch")
def test_a_library_that_inputs_imports_is_seeded_too():
    plugin = problem("__import__('torch').randn(5)", "lambda x: x + 1", "lambda x: x + 2")
    first, second = (cases("run", plugin)["it"] for _ in range(2))
    assert_case(first, "wrong", second["message"])


def test_parameters_in_another_order_share_no_reference():
    source = """
    import gpuhost
    import numpy as np
    plugin = gpuhost.Plugin("line", a=1, b=1)
    @plugin.inputs
    def inputs():
        return np.random.randn(64).astype(np.float32)
    @plugin.reference
    def reference(x, a, b):
        return a * x + b
    plugin.cpu(reference, name="same")
    """
    benches = [
        f"[[bench]]\nname = '{name}'\nplugin = 'line.py'\nparams = {{ {params} }}\n"
        for name, params in [("first", "a = 2, b = 3"), ("second", "b = 2, a = 3")]
    ]
    write("line.py", source)
    assert_case(cases("run", write("both.toml", *benches), *QUICK)["same"], "ok")
