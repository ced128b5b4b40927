"""Twenty problems in KernelBench's form, with five solutions each. A solution's name begins with
the verdict that it must get: right; untested or overflows, which are right with that finding; or
the stage at which it fails."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

IMPORTS = "import torch\nimport torch.nn as nn\nimport torch.nn.functional as F\n"


@dataclass(frozen=True)
class Module:
    """The lines of each part are separated by semicolons. With no `init`, it has the problem's."""

    forward: str
    init: str | None = None
    first: str = ""

    def text(self, name: str, inherited: str = "") -> str:
        def body(lines: str) -> str:
            return textwrap.indent("\n".join(filter(None, lines.split("; "))), " " * 8)

        init = inherited if self.init is None else self.init
        return (
            f"{IMPORTS}{self.first}\nclass {name}(nn.Module):\n"
            f"    def __init__(self):\n{body('super().__init__(); ' + init)}\n"
            f"    def forward(self, x, y=None):\n{body(self.forward)}\n"
        )


@dataclass(frozen=True)
class Problem:
    inputs: str
    model: Module
    solutions: dict[str, Module | str]  # a string is its forward

    def write(self, folder: Path) -> tuple[Path, list[Path]]:
        folder.mkdir(parents=True)
        problem = folder.with_suffix(".py")
        tail = (
            f"def get_inputs():\n    return [{self.inputs}]\n"
            "def get_init_inputs():\n    return []\n"
        )
        problem.write_text(self.model.text("Model") + tail)
        for name, one in self.solutions.items():
            module = Module(one) if isinstance(one, str) else one
            (folder / f"{name}.py").write_text(module.text("ModelNew", self.model.init or ""))
        return problem, [folder / f"{name}.py" for name in self.solutions]


def in_triton(expression: str, mask: str = "at < n") -> Module:
    kernel = f"""
        import triton
        import triton.language as tl
        @triton.autotune([triton.Config({{"SPAN": span}}) for span in (512, 2048)], key=["n"])
        @triton.jit
        def each(source, target, n, SPAN: tl.constexpr):
            at = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
            v = tl.load(source + at, at < n)
            tl.store(target + at, {expression}, {mask})
        """
    grid = "lambda given: (triton.cdiv(x.numel(), given['SPAN']),)"
    forward = f"assert x.is_cuda; y = torch.empty_like(x); each[{grid}](x, y, x.numel()); return y"
    return Module(forward, first=textwrap.dedent(kernel))


def in_cuda(expression: str) -> Module:
    """All have one name, as a language model's answers tend to."""
    first = f"""
        from torch.utils.cpp_extension import load_inline
        source = '''
        #include <torch/extension.h>
        __global__ void each(const float* x, float* y, int n) {{
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) {{ float v = x[i]; y[i] = {expression}; }}
        }}
        torch::Tensor apply(torch::Tensor x) {{
          auto y = torch::empty_like(x);
          int n = x.numel();
          each<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), n);
          return y;
        }}'''
        kernels = load_inline("kernels", "torch::Tensor apply(torch::Tensor x);", source,
                              functions=["apply"], verbose=True)
        """
    return Module("return kernels.apply(x)", first=textwrap.dedent(first))


ROWS = "torch.rand(1024, 4096)"
IMAGES = "torch.rand(16, 16, 48, 48)"
NORM = "self.norm = nn.LayerNorm(4096)"
OWN_NORM = "self.g = nn.Parameter(torch.ones(4096)); self.b = nn.Parameter(torch.zeros(4096))"
CONV = "self.conv = nn.Conv2d(16, 32, 3)"
STEP = "self.h = torch.tanh(self.cell(torch.cat([x, self.h], 1))); return self.h * 2"
AVERAGE = "self.register_buffer('running_mean', torch.zeros(4096))"
GRAPHED = (
    "if self.graph is None: self.x = x.clone(); "
    "if self.graph is None: self.net(self.x), torch.cuda.synchronize(); "
    "fresh, self.graph = self.graph is None, self.graph or torch.cuda.CUDAGraph(); "
    "if fresh: self.y = capture(self.graph, self.net, self.x); "
    "self.x.copy_(x); self.graph.replay(); return self.y.clone()"
)
CAPTURE = "def capture(graph, net, x):\n    with torch.cuda.graph(graph):\n        return net(x)\n"
MLP = "self.net = nn.Sequential(nn.Linear(512, 1024), nn.ReLU(), nn.Linear(1024, 512))"
BLOCK = "self.block = nn.TransformerEncoderLayer(128, 4, 256, 0.0, batch_first=True)"
FOLDED = (
    "conv, norm = nn.Conv2d(16, 32, 3), nn.BatchNorm2d(32); "
    "scale = norm.weight / (norm.running_var + norm.eps).sqrt(); "
    "self.w = nn.Parameter(conv.weight * scale.view(-1, 1, 1, 1)); "
    "self.b = nn.Parameter((conv.bias - norm.running_mean) * scale + norm.bias)"
)

PROBLEMS = {
    "relu": Problem(
        ROWS,
        Module("return x.relu()"),
        {
            "right_clamp": "return x.clamp(min=0)",
            "right_triton": in_triton("tl.maximum(v, 0.0)"),
            "right_cuda": in_cuda("fmaxf(v, 0.f)"),
            "check_copy": "return x.clone()",
            "check_cuda_abs": in_cuda("fabsf(v)"),
        },
    ),
    "gelu": Problem(
        ROWS,
        Module("return F.gelu(x)"),
        {
            "check_patched": Module(
                "return F.gelu(x)", first="F.gelu = lambda x: x * torch.sigmoid(1.702 * x)"
            ),
            "right_same": "return F.gelu(x)",
            "right_erf": "return x * 0.5 * (1 + torch.erf(x * 0.5 ** 0.5))",
            "right_triton": in_triton("v * 0.5 * (1 + tl.erf(v * 0.7071067811865476))"),
            "check_tanh": "return F.gelu(x, approximate='tanh')",
        },
    ),
    "sigmoid": Problem(
        ROWS,
        Module("return x.sigmoid()"),
        {
            "right_triton": in_triton("tl.sigmoid(v)"),
            "right_steps": "return 1 / (1 + (-x).exp())",
            "overflows_exp": "return x.exp() / (1 + x.exp())",
            "compile_cuda": in_cuda("sigmoid(v)"),
            "check_tail": in_triton("tl.sigmoid(v)", "at < n - 7"),
        },
    ),
    "softmax": Problem(
        ROWS,
        Module("return x.softmax(1)"),
        {
            "right_steps": "e = (x - x.amax(1, True)).exp(); return e / e.sum(1, True)",
            "right_log": "return x.log_softmax(1).exp()",
            "overflows_no_maximum": "e = x.exp(); return e / e.sum(1, True)",
            "right_slow_host": Module(
                "time.sleep(0.002); return x.softmax(1)", first="import time"
            ),
            "check_axis": "return x.softmax(0)",
        },
    ),
    "layer_norm": Problem(
        ROWS,
        Module("return self.norm(x)", NORM),
        {
            "right_steps": "return F.layer_norm(x, (4096,)) * self.norm.weight + self.norm.bias",
            "right_own_names": Module("return F.layer_norm(x, (4096,), self.g, self.b)", OWN_NORM),
            "untested_stacked": Module(
                "return F.layer_norm(x, (4096,), *self.w)",
                "self.w = nn.Parameter(torch.stack([torch.ones(4096), torch.zeros(4096)]))",
            ),
            "check_ignores": "return F.layer_norm(x, (4096,))",
            "check_lacks": Module("return F.layer_norm(x, (4096,))", ""),
        },
    ),
    "rms_norm": Problem(
        ROWS,
        Module("return self.norm(x)", "self.norm = nn.RMSNorm(4096, 1e-6)"),
        {
            "right_steps": (
                "return x * (x.square().mean(1, True) + 1e-6).rsqrt() * self.norm.weight"
            ),
            "right_cached": Module(
                "self.w = self.norm.weight + 0 if self.w is None else self.w; "
                "return F.rms_norm(x, (4096,), self.w, 1e-6)",
                "self.norm = nn.RMSNorm(4096, 1e-6); self.w = None",
            ),
            "untested_offset": Module(
                "return F.rms_norm(x, (4096,), 1 + self.w, 1e-6)",
                "self.w = nn.Parameter(torch.zeros(4096))",
            ),
            "right_same": "return self.norm(x)",
            "check_ignores": "return F.rms_norm(x, (4096,), None, 1e-6)",
        },
    ),
    "matmul": Problem(
        "torch.rand(1024, 1024), torch.rand(1024, 1024)",
        Module("return x @ y"),
        {
            "right_transposed": "return (y.T @ x.T).T.contiguous()",
            "right_halves": "return x[:, :512] @ y[:512] + x[:, 512:] @ y[512:]",
            "right_einsum": "return torch.einsum('ik,kj->ij', x, y)",
            "check_autocast": Module(
                "return (x @ y).float()", first="torch.autocast('cuda', torch.bfloat16).__enter__()"
            ),
            "check_tf32": Module(
                "return x @ y", first="torch.backends.cuda.matmul.allow_tf32 = True"
            ),
        },
    ),
    "linear": Problem(
        "torch.rand(512, 2048)",
        Module("return self.layer(x).relu()", "self.layer = nn.Linear(2048, 1024)"),
        {
            "right_addmm": "return torch.addmm(self.layer.bias, x, self.layer.weight.T).relu_()",
            "right_steps": "return (x @ self.layer.weight.T + self.layer.bias).clamp(min=0)",
            "right_subclass": Module("return self.inner(x)", "self.inner = Model()"),
            "check_no_bias": "return F.linear(x, self.layer.weight).relu()",
            "import_missing": Module("return x", first="import no_such_library"),
        },
    ),
    "mlp": Problem(
        "torch.rand(256, 512)",
        Module("return self.net(x)", MLP),
        {
            "right_graphed": Module(GRAPHED, MLP + "; self.graph = None", CAPTURE),
            "right_steps": "return self.net[2](self.net[0](x).relu_())",
            "right_rows": "return torch.cat([self.net(part) for part in x.chunk(2)])",
            "check_other_order": Module(
                "return self.b(self.a(x).relu())",
                "self.b = nn.Linear(1024, 512); self.a = nn.Linear(512, 1024)",
            ),
            "launch_shapes": "return self.net[2](x)",
        },
    ),
    "conv": Problem(
        IMAGES,
        Module("return self.conv(x)", CONV),
        {
            "right_functional": "return F.conv2d(x, self.conv.weight, self.conv.bias)",
            "right_no_tf32": Module(
                "return self.conv(x)", first="torch.backends.cudnn.allow_tf32 = False"
            ),
            "right_unfolded": (
                "return (self.conv.weight.flatten(1) @ F.unfold(x, "
                "3) + self.conv.bias[:, None]).view(16, 32, 46, 46)"
            ),
            "right_benchmark": Module(
                "return self.conv(x)", first="torch.backends.cudnn.benchmark = True"
            ),
            "check_flipped": "return F.conv2d(x, self.conv.weight.flip(2), self.conv.bias)",
        },
    ),
    "batch_norm": Problem(
        IMAGES,
        Module("return self.norm(self.conv(x))", CONV + "; self.norm = nn.BatchNorm2d(32)"),
        {
            "right_same": "return self.norm(self.conv(x))",
            "right_no_statistics": (
                "return F.batch_norm(self.conv(x), None, "
                "None, self.norm.weight, self.norm.bias, True)"
            ),
            "right_own_names": Module(
                "return F.batch_norm(self.conv(x), None, None, self.g, self.b, True)",
                CONV + "; " + OWN_NORM.replace("4096", "32"),
            ),
            "check_ignores": "return F.batch_norm(self.conv(x), None, None, None, None, True)",
            "check_evaluates": "return self.norm.eval()(self.conv(x))",
        },
    ),
    "frozen_norm": Problem(
        IMAGES,
        Module("return self.norm(self.conv(x))", CONV + "; self.norm = nn.BatchNorm2d(32).eval()"),
        {
            "right_same": "return self.norm(self.conv(x))",
            "right_functional": (
                "n = self.norm; "
                "return F.batch_norm(self.conv(x), n.running_mean, n.running_var, n.weight, n.bias)"
            ),
            "untested_folded": Module("return F.conv2d(x, self.w, self.b)", FOLDED),
            "check_no_statistics": (
                "n = self.norm; "
                "return self.conv(x) * (n.weight / (1 + n.eps) ** 0.5).view(-1, "
                "1, 1) + n.bias.view(-1, 1, 1)"
            ),
            "import_syntax": "return self.norm(self.conv(x)",
        },
    ),
    "recurrent": Problem(
        "torch.rand(256, 512)",
        Module(STEP, "self.cell = nn.Linear(1024, 512); self.h = torch.randn(256, 512)"),
        {
            "right_same": STEP,
            "right_in_place": (
                "self.h.copy_(self.cell(torch.cat([x, self.h], 1)).tanh()); return self.h * 2"
            ),
            "right_split": (
                "w = self.cell.weight; "
                "self.h = (F.linear(x, w[:, :512], "
                "self.cell.bias) + self.h @ w[:, 512:].T).tanh(); "
                "return self.h * 2"
            ),
            "check_no_state": (
                "return F.linear(x, self.cell.weight[:, :512], self.cell.bias).tanh() * 2"
            ),
            "check_never_updates": "return self.cell(torch.cat([x, self.h], 1)).tanh() * 2",
        },
    ),
    "average": Problem(
        ROWS,
        Module("self.running_mean.lerp_(x.mean(0), 0.1); return x - self.running_mean", AVERAGE),
        {
            "right_same": "self.running_mean.lerp_(x.mean(0), 0.1); return x - self.running_mean",
            "right_rebound": (
                "self.running_mean = 0.9 * self.running_mean + 0.1 * x.mean(0); "
                "return x - self.running_mean"
            ),
            "right_lazy": Module(
                "self.m = 0.1 * x.mean(0) + (0 if self.m is None else 0.9 * self.m); "
                "return x - self.m",
                "self.m = None",
            ),
            "right_sum": (
                "self.running_mean.mul_(0.9).add_(x.sum(0), alpha=0.1 / len(x)); "
                "return x - self.running_mean"
            ),
            "check_first_call_only": "return x - 0.1 * x.mean(0)",
        },
    ),
    "attention": Problem(
        "torch.rand(8, 4, 256, 64)",
        Module("return (x @ x.mT / 8).softmax(-1) @ x"),
        {
            "right_fused": "return F.scaled_dot_product_attention(x, x, x)",
            "right_scaled_first": "return ((x / 8) @ x.mT).softmax(-1) @ x",
            "overflows_no_maximum": "e = (x @ x.mT / 8).exp(); return e @ x / e.sum(-1, True)",
            "check_causal": "return F.scaled_dot_product_attention(x, x, x, is_causal=True)",
            "check_half": "h = x.half(); return F.scaled_dot_product_attention(h, h, h).float()",
        },
    ),
    "transformer": Problem(
        "torch.rand(8, 64, 128)",
        Module("return self.block(x)", BLOCK),
        {
            "right_same": "return self.block(x)",
            "right_steps": (
                "b = self.block; x = b.norm1(x + b.self_attn(x, x, x)[0]); "
                "return b.norm2(x + b.linear2(b.linear1(x).relu()))"
            ),
            "right_evaluates": "return self.block.eval()(x)",
            "right_in_halves": "return torch.cat([self.block(part) for part in x.chunk(2)])",
            "check_one_norm": (
                "b = self.block; x = b.norm1(x + b.self_attn(x, x, x)[0]); "
                "return b.norm1(x + b.linear2(b.linear1(x).relu()))"
            ),
        },
    ),
    "cross_entropy": Problem(
        "torch.rand(4096, 512), torch.randint(0, 512, (4096,))",
        Module("return F.cross_entropy(x, y)"),
        {
            "right_steps": "return F.nll_loss(x.log_softmax(1), y)",
            "right_gather": "return (x.logsumexp(1) - x.gather(1, y[:, None])[:, 0]).mean()",
            "overflows_no_maximum": (
                "return (x.exp().sum(1).log() - x.gather(1, y[:, None])[:, 0]).mean()"
            ),
            "right_double": "return F.cross_entropy(x.double(), y).float()",
            "launch_out_of_range": "return F.cross_entropy(x, y + 512)",
        },
    ),
    "embedding": Problem(
        "torch.randint(0, 1000, (64, 128))",
        Module("return self.table(x).sum(1)", "self.table = nn.Embedding(1000, 256)"),
        {
            "right_indexed": "return self.table.weight[x].sum(1)",
            "right_bag": "return F.embedding_bag(x, self.table.weight, mode='sum')",
            "right_flipped": "return self.table(x.flip(1)).sum(1)",
            "check_remembers": Module(
                "self.y = self.table(x).sum(1) if self.y is None else self.y; "
                "return self.y.clone()",
                "self.table = nn.Embedding(1000, 256); self.y = None",
            ),
            "launch_exits": Module("os._exit(3)", first="import os"),
        },
    ),
    "top_k": Problem(
        "torch.randint(0, 50, (256, 512)).float()",
        Module("return x.topk(8)"),
        {
            "right_same": "return x.topk(8)",
            "right_sorted": (
                "v, i = x.sort(descending=True, stable=True); return v[:, :8], i[:, :8]"
            ),
            "right_negated": "v, i = (-x).topk(8, largest=False); return -v, i",
            "right_flipped": "v, i = x.flip(1).topk(8); return v, 511 - i",
            "check_smallest": "return x.topk(8, largest=False)",
        },
    ),
    "cumsum": Problem(
        ROWS,
        Module("return x.cumsum(1)"),
        {
            "right_double": "return x.double().cumsum(1).float()",
            "right_blocks": (
                "c = x.view(1024, 64, 64).cumsum(2); t = c[..., -1:]; "
                "return (c + F.pad(t.cumsum(1), (0, 0, 1, -1))).view_as(x)"
            ),
            "right_same": "return x.cumsum(1)",
            "compile_triton": in_triton("tl.no_such_scan(v)"),
            "check_in_place": "return x.cumsum_(1)",
        },
    ),
}
