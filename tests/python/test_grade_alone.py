"""What grading says of times, on a GPU that it has to itself."""

from grading_support import graded, problem, solution
from support import findings, needs

pytestmark = needs("torch", gpu=True)


def test_work_on_the_host_counts_and_the_reference_is_no_neighbour():
    found = graded(
        problem("return x.sin().cos().tanh()", inputs="torch.rand(2048, 2048)"),
        solution("slow_host", "time.sleep(0.002); return x.sin().cos().tanh()"),
    )
    slow = found["slow_host"]
    assert slow["time"]["call_ns"] > 2e6 and slow["grade"]["speed_up"] < 0.1
    assert all("shared_gpu" not in findings(one) for one in found.values())


@needs("cupy")
def test_own_kernels_are_told_from_pytorchs():
    own = """
        import cupy
        twice = cupy.RawKernel(
            'extern "C" __global__ void vectorized_elementwise_kernel(float* y) '
            '{ y[blockIdx.x * 64 + threadIdx.x] *= 2; }', "vectorized_elementwise_kernel")
        def doubled(y):
            with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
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
