// Causal attention in bf16, softmax(q k^T / sqrt(64)) v, on tensors of {heads, seq, 64}.
#include <cuda_bf16.h>

#include <type_traits>

#include <gpuhost/plugin.hpp>

namespace {

using bf16 = __nv_bfloat16;

constexpr int warp = 32;
constexpr int threads = 128;
constexpr size_t dim = 2 * warp;  // a lane holds one pair of each row
constexpr float scale = 0.125F;   // 1 / sqrt(dim)

enum class Mode { online, bf16_probs, no_diagonal, stale_sum };

__device__ float2 load_pair(const bf16* matrix, size_t row, unsigned lane) {
  return __bfloat1622float2(reinterpret_cast<const __nv_bfloat162*>(matrix + row * dim)[lane]);
}

// One warp a query and one key a step, so that no seq leaves a partial tile to mask.
template <Mode mode>
__global__ void attend(const bf16* q, const bf16* k, const bf16* v, bf16* out, size_t rows,
                       size_t seq) {
  const size_t row = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) / warp;
  const unsigned lane = threadIdx.x % warp;
  if (row >= rows) return;
  const size_t first = row - row % seq;
  // Fault (no_diagonal): a query does not see its own key. The first does, or its 0 / 0 would give
  // the fault away with no need for a tolerance.
  const size_t last = mode == Mode::no_diagonal && row > first ? row - 1 : row;

  const float2 query = load_pair(q, row, lane);
  float peak = -INFINITY, sum = 0;
  float2 mix = {0, 0};
  for (size_t j = first; j <= last; ++j) {
    const float2 key = load_pair(k, j, lane), value = load_pair(v, j, lane);
    float score = (query.x * key.x + query.y * key.y) * scale;
    for (int step = warp / 2; step > 0; step /= 2) score += __shfl_xor_sync(~0U, score, step);
    const float new_peak = fmaxf(peak, score);
    const float rescale = expf(peak - new_peak);
    float prob = expf(score - new_peak);
    peak = new_peak;
    // Fault (stale_sum): the sum is not rescaled when the maximum rises, so it ends too large.
    sum = (mode == Mode::stale_sum ? sum : sum * rescale) + prob;
    // FlashAttention rounds here to feed tensor cores, so this must count as right.
    if (mode == Mode::bf16_probs) prob = __bfloat162float(__float2bfloat16(prob));
    mix = {mix.x * rescale + prob * value.x, mix.y * rescale + prob * value.y};
  }
  reinterpret_cast<__nv_bfloat162*>(out + row * dim)[lane] =
      __floats2bfloat162_rn(mix.x / sum, mix.y / sum);
}

// Finds the maximum in a pass of its own, so that it cannot share a mistake in rescaling.
template <class Out, class Real = std::conditional_t<std::is_same_v<Out, double>, Out, float>>
__global__ void reference(const float* q, const float* k, const float* v, Out* out, size_t rows,
                          size_t seq) {
  const size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  const size_t first = row / seq * seq;
  const auto score = [&](size_t j) {
    Real dot = 0;
    for (size_t d = 0; d < dim; ++d) dot += Real{q[row * dim + d]} * k[j * dim + d];
    return dot * scale;
  };
  Real peak = -INFINITY, sum = 0, mix[dim] = {};
  for (size_t j = first; j <= row; ++j) peak = fmax(peak, score(j));
  for (size_t j = first; j <= row; ++j) {
    const Real prob = exp(score(j) - peak);
    sum += prob;
    for (size_t d = 0; d < dim; ++d) mix[d] += prob * v[j * dim + d];
  }
  for (size_t d = 0; d < dim; ++d) out[row * dim + d] = static_cast<Out>(mix[d] / sum);
}

struct Attention {
  using Kernel = void (*)(const bf16*, const bf16*, const bf16*, bf16*, size_t, size_t);
  Kernel kernel;
  size_t heads, seq, rows;
  gpuhost::Input<bf16> q, k, v;
  gpuhost::Output<bf16> out;

  Attention(gpuhost::Setup& s, Kernel chosen)
      : kernel(chosen),
        heads(s.size("heads")),
        seq(s.size("seq")),
        rows(heads * seq),
        q(s, "q", {heads, seq, dim}, gpuhost::normal()),
        k(s, "k", q.shape(), gpuhost::normal()),
        v(s, "v", q.shape(), gpuhost::normal()),
        out(s, "out", q.shape()) {
    s.flops<float>(2 * rows * (seq + 1) * dim);  // two products, each over a triangle
  }

  void launch(cudaStream_t stream) {
    kernel<<<gpuhost::blocks(rows * warp, threads), threads, 0, stream>>>(
        q.data(), k.data(), v.data(), out.data(), rows, seq);
  }

  void verify(gpuhost::Check& check) {
    // The error that passes through exp depends on the scores, so it is measured, not assumed.
    check.measured(out, [&](auto* expected) {
      reference<<<gpuhost::blocks(rows, threads), threads, 0, check.stream()>>>(
          check.as<float>(q), check.as<float>(k), check.as<float>(v), expected, rows, seq);
    });
  }
};

}  // namespace

GPUHOST_PLUGIN("attention", "Causal attention in bf16, with an online softmax") {
  using gpuhost::make;
  plugin.size("heads", 8, "independent heads", 1, 128);
  plugin.size("seq", 512, "tokens of each head", 1, 1 << 14);
  plugin.gpu("online", "float until the store", make<Attention>(attend<Mode::online>));
  plugin.gpu("bf16_probs", "rounds probabilities", make<Attention>(attend<Mode::bf16_probs>));
  plugin.gpu("no_diagonal", "drops own key", make<Attention>(attend<Mode::no_diagonal>)).faulty();
  plugin.gpu("stale_sum", "sum not rescaled", make<Attention>(attend<Mode::stale_sum>)).faulty();
}
