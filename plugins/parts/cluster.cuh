// Hands partial sums to the first block of a cluster, straight into its shared memory.
//
// An asynchronous store that counts its bytes on the receiver's barrier needs no fence, and takes a
// third as long as a hand-over through L2. It needs compute capability 9.0.
#pragma once

#include <cstdint>
#include <cstring>

#include "gpuhost/plugin.hpp"

namespace parts {

// The largest cluster that every card with clusters supports.
inline constexpr unsigned most_cluster_blocks = 8;

// Lives in shared memory.
template <class T, unsigned Slots>
class ClusterInbox {
 public:
  // Every thread of the cluster calls open() first, then wait_until_open() as late as it can. One
  // thread of the first block `leads` in both, and says how many values will be sent.
  __device__ void open([[maybe_unused]] bool leads) {
#if __CUDA_ARCH__ >= 900
    if (leads) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" : : "r"(address(&barrier_)));
      asm volatile("fence.mbarrier_init.release.cluster;");
    }
    asm volatile("barrier.cluster.arrive.relaxed;");
#endif
  }

  __device__ void wait_until_open([[maybe_unused]] bool leads, [[maybe_unused]] unsigned values) {
#if __CUDA_ARCH__ >= 900
    asm volatile("barrier.cluster.wait;" : : : "memory");
    if (leads) {
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                   :
                   : "r"(address(&barrier_)), "r"(static_cast<unsigned>(values * sizeof(T))));
    }
#endif
  }

  __device__ void send([[maybe_unused]] unsigned slot, [[maybe_unused]] T value) {
#if __CUDA_ARCH__ >= 900
    const uint32_t to = in_first_block(slots_ + slot), barrier = in_first_block(&barrier_);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    if constexpr (sizeof(T) == sizeof(uint64_t)) {
      asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];"
                   :
                   : "r"(to), "l"(bits), "r"(barrier)
                   : "memory");
    } else {
      asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
                   :
                   : "r"(to), "r"(static_cast<uint32_t>(bits)), "r"(barrier)
                   : "memory");
    }
#endif
  }

  // In the first block: the slots, once all the values have arrived.
  __device__ const T* receive() const {
#if __CUDA_ARCH__ >= 900
    for (uint32_t done = 0; done == 0;) {
      asm volatile(
          "{ .reg .pred arrived;"
          "  mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 arrived, [%1], 0;"
          "  selp.u32 %0, 1, 0, arrived; }"
          : "=r"(done)
          : "r"(address(&barrier_))
          : "memory");
    }
#endif
    return slots_;
  }

 private:
#if __CUDA_ARCH__ >= 900
  __device__ static uint32_t address(const void* shared) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
  }
  __device__ static uint32_t in_first_block(const void* shared) {
    uint32_t mapped = 0;
    asm("mapa.shared::cluster.u32 %0, %1, 0;" : "=r"(mapped) : "r"(address(shared)));
    return mapped;
  }
#endif

  uint64_t barrier_;
  T slots_[Slots];
};

// A new card may be running code that was compiled for an old one, so this asks about the kernel.
template <class... Parameters>
bool runs_in_clusters(void (*kernel)(Parameters...)) {
  cudaFuncAttributes attributes{};
  gpuhost::require(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
  return attributes.ptxVersion >= 90;
}

// Launches with clusters of the given shape, or with none if that is a single block.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 cluster, dim3 block, cudaStream_t stream,
            const Parameters&... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  const unsigned attributes = cluster.x * cluster.y * cluster.z > 1 ? 1 : 0;
  const cudaLaunchConfig_t config{grid, block, 0, stream, &attribute, attributes};
  gpuhost::require(cudaLaunchKernelEx(&config, kernel, arguments...), "the launch");
}

}  // namespace parts
