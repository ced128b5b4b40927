// Why is (1,2,3,4)·(1,2,3,4) = 14? Sums and dot products, from a faulty last warp to a tuned
// kernel.
#include <numeric>

#include "../parts/cpu_loops.hpp"
#include "experiment.hpp"
#include "gpuhost/plugin.hpp"
#include "problem.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "cub.cuh"
#include "tree.cuh"
#include "tuned.cuh"
#endif

namespace reduction {
namespace {

// The pieces do not depend on the number of cores, so neither does the result.
struct Cpu {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    constexpr std::size_t piece = 1 << 16;
    const gpuhost::Scratch<T> pieces(setup, "pieces", parts::divide_up(problem.n, piece));
    return [=, host = gpuhost::Host(setup)](gpuhost::Stream) {
      parts::for_each_run(
          host, problem.n, problem.n, piece, [&](std::size_t first, std::size_t last) {
            const T* const x = problem.x + first;
            const T* const y = problem.y == nullptr ? nullptr : problem.y + first;
            pieces.data()[first / piece] =
                y == nullptr
                    ? parts::sum_in_lanes<T>(last - first, [=](std::size_t i) { return x[i]; })
                    : parts::sum_in_lanes<T>(last - first,
                                             [=](std::size_t i) { return x[i] * y[i]; });
          });
      *problem.result = std::accumulate(pieces.data(), pieces.data() + pieces.size(), T{0});
    };
  }
};

}  // namespace
}  // namespace reduction

GPUHOST_PLUGIN("reduction", "The sum of an array, or the dot product of two") {
  using namespace reduction;
  declare_parameters(plugin);

  plugin
      .gpu("warp_unsynced", "the last warp adds six steps with no synchronization",
           GPUHOST_IF_CUDA(with<Tree<WarpUnsynced>>()))
      .faulty();
  plugin
      .gpu("warp_volatile", "the same through a volatile pointer: still a race",
           GPUHOST_IF_CUDA(with<Tree<WarpVolatile>>()))
      .faulty();
  plugin
      .gpu("warp_divergent_barrier", "__syncthreads() inside the last warp's branch",
           GPUHOST_IF_CUDA(with<Tree<WarpDivergentBarrier>>()))
      .faulty();
  plugin.gpu("syncthreads", "the whole block meets after every step",
             GPUHOST_IF_CUDA(with<Tree<Syncthreads>>()));
  plugin.gpu("syncwarp", "the last warp calls __syncwarp() after every step",
             GPUHOST_IF_CUDA(with<Tree<Syncwarp>>()));
  plugin.gpu("shuffle", "the last warp adds through shuffles",
             GPUHOST_IF_CUDA(with<Tree<Shuffle>>()));
  plugin.gpu("tuned", "one launch, 16-byte loads, shuffles", GPUHOST_IF_CUDA(with<Tuned>()));
  plugin.gpu("cub", "cub::DeviceReduce", GPUHOST_IF_CUDA(with<Cub>()));
  plugin.cpu("cpu", "threaded and vectorized", with<Cpu>());
}
