// Shared memory has 32 banks, each of which gives one word a cycle. Lanes that want different words
// of one bank take turns; lanes that want the same word share it.
#include <cstdint>
#include <vector>

#include "gpuhost/plugin.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "../parts/stopwatch.cuh"

namespace {

constexpr unsigned banks = 32;
constexpr unsigned block = 256;
constexpr unsigned loads_per_round = 32;  // each a row further down the lane's bank
constexpr unsigned words = (32 + loads_per_round) * banks;

enum class Sharing { bank, word };

// Each run of `ways` lanes has a bank to itself.
__host__ __device__ unsigned first_word(unsigned lane, unsigned ways, Sharing sharing) {
  const unsigned row = sharing == Sharing::bank ? lane % ways : 0;
  return row * banks + lane / ways;
}

// The loads are volatile, or later rounds would reuse the registers of the first.
__global__ void load_rows(const uint32_t* source, unsigned ways, Sharing sharing, unsigned rounds,
                          uint32_t* hashes, uint64_t* elapsed) {
  const parts::Stopwatch stopwatch;
  __shared__ uint32_t table[words];
  for (unsigned i = threadIdx.x; i < words; i += block) table[i] = source[i];
  __syncthreads();
  const volatile uint32_t* column = table + first_word(threadIdx.x % 32, ways, sharing);
  uint32_t hash = 0;
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
    for (unsigned row = 0; row < loads_per_round; ++row) hash = 3 * hash + column[row * banks];
  }
  const unsigned thread = blockIdx.x * block + threadIdx.x;
  if (thread == 0) stopwatch.read(elapsed);
  hashes[thread] = hash;
}

class Banks {
 public:
  Banks(gpuhost::Setup& s, Sharing sharing)
      : sharing_(sharing),
        ways_(s.size("ways")),
        rounds_(s.size("rounds")),
        table_(s, "table", words, gpuhost::random_bits()),
        hashes_(s, "hashes", s.device().multiprocessors * s.device().threads_per_multiprocessor),
        elapsed_(s, "elapsed") {
    s.items(loads());
    s.rate("shared_rate", loaded_bytes() / 1e9, "GB/s");
  }

  void launch(cudaStream_t stream) {
    load_rows<<<gpuhost::blocks(hashes_.size(), block), block, 0, stream>>>(
        table_.data(), ways_, sharing_, rounds_, hashes_.data(), elapsed_.data());
  }

  void verify(gpuhost::Check& check) {
    const auto table = table_.host();
    std::vector<uint32_t> by_lane(32);
    for (unsigned lane = 0; lane < by_lane.size(); ++lane) {
      const unsigned first = first_word(lane, ways_, sharing_);
      for (unsigned load = 0; load < rounds_ * loads_per_round; ++load) {
        by_lane[lane] = 3 * by_lane[lane] + table[first + load % loads_per_round * banks];
      }
    }
    check.each(hashes_, [&](std::size_t thread) { return by_lane[thread % 32]; });
  }

  // Bytes that a multiprocessor loads in a cycle of the measured clock: at best 128.
  void observe(gpuhost::Host& host) {
    const parts::Reading reading = elapsed_.reading();
    if (!reading.tells_clock()) return;
    const double hertz = reading.hertz();
    host.rate("bytes_per_cycle", loaded_bytes() / hertz / host.device().multiprocessors, "");
  }

 private:
  uint64_t loads() const { return hashes_.size() * rounds_ * loads_per_round; }
  double loaded_bytes() const { return static_cast<double>(loads() * sizeof(uint32_t)); }

  Sharing sharing_;
  unsigned ways_;
  unsigned rounds_;
  gpuhost::Input<uint32_t> table_;
  gpuhost::Output<uint32_t> hashes_;
  parts::Elapsed elapsed_;
};

}  // namespace
#endif

GPUHOST_PLUGIN("banks", "The throughput of shared memory, by the degree of its bank conflicts") {
  plugin.integer("ways", 2, "lanes of a warp that use each bank", 1, 32);
  plugin.size("rounds", 4, "rounds of 32 loads for each thread", 1, 1 << 16);
  plugin.gpu("conflict", "the lanes want different words of their bank",
             GPUHOST_IF_CUDA(gpuhost::make<Banks>(Sharing::bank)));
  plugin.gpu("broadcast", "the lanes want the same word of their bank",
             GPUHOST_IF_CUDA(gpuhost::make<Banks>(Sharing::word)));
}
