"""What grading says of times, on a GPU that it has to itself."""

from grading_support import graded, problem, solution
from support import assert_case, findings, needs

pytestmark = needs("torch", gpu=True)


def test_work_on_the_host_counts_and_the_reference_is_no_neighbour():
    found = graded(
        problem("return x.sin().cos().tanh()", inputs="torch.rand(2048, 2048)"),
        solution("slow_host", "time.sleep(0.002); return x.sin().cos().tanh()"),
    )
    slow = found["slow_host"]
    assert slow["time"]["call_ns"] > 2e6 and slow["grade"]["speed_up"] < 0.1
    assert all("shared_gpu" not in findings(one) for one in found.values())


def test_the_model_and_a_solution_take_turns_with_the_memory():
    most = "torch.cuda.get_device_properties(x.device).total_memory * 3 // 5"
    scratch = f"torch.empty({most}, dtype=torch.uint8, device=x.device); "
    workspace = "x.dtype == torch.float64 and (x @ x.T).shape; "  # which cuBLAS keeps
    found = graded(
        problem(scratch + workspace + "return x.relu()"),
        solution("identity", scratch + "return x.clone()"),
    )
    model = found["model"]
    assert_case(model, "ok")
    assert_case(found["identity"], "wrong", "the inputs had negative values")
    assert model["time"]["call_ns"] < 20e6  # with no cudaMalloc in it


@needs("cupy")
def test_own_kernels_are_told_from_pytorchs():
    own = """
        import cupy, types
        twice = cupy.RawKernel(
            'extern "C" __global__ void vectorized_elementwise_kernel(float* y) '
            '{ y[blockIdx.x * 64 + threadIdx.x] *= 2; }', "vectorized_elementwise_kernel")
        def doubled(y):
            stream = torch.cuda.current_stream().cuda_stream
            protocol = types.SimpleNamespace(__cuda_stream__=lambda: (0, stream))
            with cupy.cuda.Stream.from_external(protocol):
                twice((len(y),), (64,), (y.data_ptr(),))
            return y
        """
    layer = "self.layer = nn.Linear(64, 64)"
    found = graded(
        problem("return self.layer(x) * 2", layer),
        solution("pytorch", "y = self.layer(x); return y + y", layer),
        solution("mixed", "return doubled(self.layer(x))", layer, own),
    )
    assert found["pytorch"]["grade"]["own_share"] == 0
    assert 0.05 < found["mixed"]["grade"]["own_share"] < 0.6
