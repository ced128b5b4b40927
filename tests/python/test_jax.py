"""JAX's arrays, on the GPU if there is one."""

import pytest
from support import QUICK, assert_case, cases, has_gpu, needs, write

pytestmark = needs("jax")
IMPORTS = "import gpuhost, jax, jax.numpy as jnp, numpy as np\n"
X64 = 'jax.config.update("jax_enable_x64", True)\n'


def run(source, first=""):
    variant = f"variant = plugin.{'gpu' if has_gpu() else 'cpu'}\n"
    path = write("problem.py", IMPORTS, first, 'plugin = gpuhost.Plugin("p")\n', variant, source)
    return cases("run", path, *QUICK)


def test_the_truth_is_in_double_precision():
    found = run("""
        plugin.inputs(lambda seed: jax.random.normal(jax.random.key(seed), (64, 64)))
        plugin.reference(lambda x: jnp.tanh(x).sum(1))
        variant(jax.jit(lambda x: jnp.tanh(x[:, ::-1]).sum(1)), name="right")
        variant(jax.jit(lambda x: 1.001 * jnp.tanh(x).sum(1)), name="off")
        """)
    assert_case(found["right"], "ok")
    assert (found["right"]["truth"], found["right"]["inputs"]) == ("f64", "fresh")
    assert_case(found["off"], "wrong")


@pytest.mark.parametrize(("kind", "narrow"), [("float64", "float32"), ("int64", "int32")])
def test_wide_inputs_are_never_narrowed(kind, narrow):
    source = f"""
        plugin.inputs(lambda: (2.0**40 * np.random.rand(256)).astype("{kind}"))
        plugin.reference(lambda x: 3 * x)
        variant(lambda x: 3 * x, name="whole", library="jax")
        variant(lambda x: 3 * x.astype("float32").astype(x.dtype), name="rounded", library="jax")
        """
    for case in run(source).values():
        assert_case(case, "error", f"x is {kind}, which JAX would narrow to {narrow}")
        assert "jax_enable_x64" in case["message"]
    found = run(source, first=X64)
    assert_case(found["whole"], "ok")
    assert_case(found["rounded"], "wrong")


@pytest.mark.parametrize(
    ("values", "status"), [("[3, 1, 2]", "ok"), ("[3, 1, 2**40]", "error"), ("[3.1]", "error")]
)
def test_a_wide_constant_is_narrowed_only_if_it_is_of_integers_that_fit(values, status):
    found = run(f"""
        plugin.inputs(lambda: (np.random.rand(8).astype("f"), gpuhost.constant(np.array({values}))))
        plugin.reference(lambda x, at: x[at.astype("i")])
        variant(lambda x, at: x[at.astype("i")], name="gather", library="jax")
        """)
    assert_case(found["gather"], status, "" if status == "ok" else "JAX would narrow")


def test_a_check_sees_a_wide_result_whole():
    found = run("""
        def widened(x):
            with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True):
                return x.astype("float64") + 2.0**-40
        plugin.inputs(lambda: 1 + np.random.rand(8).astype("f"))
        plugin.check(lambda y, x: (np.asarray(y) - x == 2.0**-40).all())
        variant(widened, library="jax")
        """)
    assert_case(found["widened"], "ok")
