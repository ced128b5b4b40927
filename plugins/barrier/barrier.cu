// What synchronizing really costs: each kind of barrier, from a warp to the whole grid.
#include <cstdint>
#include <string>
#include <vector>

#include "gpuhost/plugin.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "barriers.cuh"

namespace {

enum class Scope { warp, block, cluster, grid };
using Kernel = void (*)(Rounds);

constexpr unsigned max_cluster = 8;  // the most that every card with clusters allows

// The threads of the launch. Skips the case unless the card can join `scope` at this shape.
std::size_t threads_for(const gpuhost::Setup& s, Kernel kernel, Scope scope) {
  const std::size_t block = s.size("block"), blocks = s.size("blocks");
  if (scope == Scope::warp && block % 32 != 0) s.skip("block must be whole warps of 32");
  if (scope == Scope::cluster) {
    cudaFuncAttributes built{};
    gpuhost::require(cudaFuncGetAttributes(&built, kernel));
    if (built.ptxVersion < 90)
      s.skip("clusters need compute capability 9.0, and code built for it");
    if (blocks > max_cluster) s.skip("a cluster holds at most 8 blocks");
  }
  if (scope == Scope::grid) {
    int resident = 0;
    gpuhost::require(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel,
                                                                   static_cast<int>(block), 0));
    const std::size_t most = std::size_t{s.device().multiprocessors} * resident;
    if (blocks > most) {
      s.skip("a grid sync needs every block resident, and only " + std::to_string(most) + " fit");
    }
  }
  return block * blocks;
}

class Barriers {
 public:
  Barriers(gpuhost::Setup& s, Kernel kernel, Scope scope)
      : kernel_(kernel),
        scope_(scope),
        rounds_(s.size("rounds")),
        block_(s.size("block")),
        first_(s, "first", threads_for(s, kernel, scope), gpuhost::random_bits()),
        last_(s, "last", first_.size()),
        slots_(s, "slots", scope == Scope::grid ? 2 * first_.size() : 1),
        bare_(s, "bare"),
        exchanging_(s, "exchanging") {
    s.items(2 * uint64_t{rounds_});
  }

  void launch(cudaStream_t stream) {
    cudaLaunchConfig_t config{};
    config.gridDim = gpuhost::blocks(first_.size(), block_);
    config.blockDim = block_;
    config.stream = stream;
    cudaLaunchAttribute together{};
    if (scope_ == Scope::cluster) {
      together.id = cudaLaunchAttributeClusterDimension;
      together.val.clusterDim = {config.gridDim.x, 1, 1};
    } else {
      together.id = cudaLaunchAttributeCooperative;
      together.val.cooperative = scope_ == Scope::grid ? 1 : 0;
    }
    config.attrs = &together;
    config.numAttrs = 1;
    const Rounds rounds{rounds_,       first_.data(), last_.data(),
                        slots_.data(), bare_.data(),  exchanging_.data()};
    gpuhost::require(cudaLaunchKernelEx(&config, kernel_, rounds), "the launch");
  }

  void verify(gpuhost::Check& check) {
    const std::string key = "groups of " + std::to_string(group());
    const auto expected = check.reference(key.c_str(), [this] { return exchange_on_host(); });
    check.each(last_, [&](std::size_t thread) { return expected[thread]; });
  }

  void observe(gpuhost::Host& host) {
    const parts::Reading bare = bare_.reading();
    host.metric("barrier", bare.ns / rounds_, "ns");
    host.metric("cycles", bare.cycles / rounds_, "cycles");
    host.metric("with_exchange", exchanging_.reading().cycles / rounds_, "cycles");
  }

 private:
  unsigned group() const {
    if (scope_ == Scope::warp) return 32;
    return scope_ == Scope::block ? block_ : static_cast<unsigned>(first_.size());
  }

  std::vector<uint32_t> exchange_on_host() const {
    const unsigned size = group();
    std::vector<unsigned> partners(size);
    for (unsigned rank = 0; rank < size; ++rank) partners[rank] = partner_of(rank, size);
    const auto first = first_.host();
    std::vector<uint32_t> words(first.begin(), first.end()), next(words.size());
    for (unsigned round = 0; round < rounds_; ++round) {
      for (std::size_t base = 0; base < words.size(); base += size) {
        for (unsigned rank = 0; rank < size; ++rank) {
          next[base + rank] = 5 * words[base + partners[rank]] + rank;
        }
      }
      words.swap(next);
    }
    return words;
  }

  Kernel kernel_;
  Scope scope_;
  unsigned rounds_;
  unsigned block_;
  gpuhost::Input<uint32_t> first_;
  gpuhost::Output<uint32_t> last_;
  gpuhost::Scratch<uint32_t> slots_;
  parts::Elapsed bare_, exchanging_;
};

template <class Barrier>
gpuhost::Factory joining(Scope scope) {
  return gpuhost::make<Barriers>(meet<Barrier>, scope);
}

}  // namespace
#endif

GPUHOST_PLUGIN("barrier", "The cost of one barrier, in ns and cycles") {
  plugin.size("rounds", 500, "barriers back to back; as many again then exchange data", 1, 1 << 20);
  plugin.size("block", 256, "threads in a block", 1, 1024);
  plugin.size("blocks", 2, "blocks in the grid, all of which cluster and grid join", 1, 1 << 16);
  plugin.gpu("syncwarp", "__syncwarp", GPUHOST_IF_CUDA(joining<Syncwarp>(Scope::warp)));
  plugin.gpu("syncthreads", "__syncthreads", GPUHOST_IF_CUDA(joining<Syncthreads>(Scope::block)));
  plugin.gpu("cuda_barrier", "cuda::barrier in shared memory, for a block",
             GPUHOST_IF_CUDA(joining<CudaBarrier>(Scope::block)));
  plugin.gpu("cluster", "cluster sync, for up to 8 blocks",
             GPUHOST_IF_CUDA(joining<ClusterSync>(Scope::cluster)));
  plugin.gpu("grid", "grid sync, in a cooperative launch",
             GPUHOST_IF_CUDA(joining<GridSync>(Scope::grid)));
  plugin
      .gpu("fence_only", "__threadfence_block, which orders a thread's writes but waits for nobody",
           GPUHOST_IF_CUDA(joining<FenceOnly>(Scope::block)))
      .faulty();
}
