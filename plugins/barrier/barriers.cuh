// The barriers, each with the group of threads that it joins and memory that the group shares.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>
#include <cuda/barrier>

#include "../parts/stopwatch.cuh"

namespace {

constexpr unsigned max_block = 1024;

// Each kind of barrier gives: size() and rank() in its group; sync(); and slot(side, rank), a word
// for each thread on each of two sides. Rounds alternate sides, so one barrier a round is enough.
struct Syncthreads {
  __device__ explicit Syncthreads(uint32_t*) {}
  __device__ unsigned size() const { return blockDim.x; }
  __device__ unsigned rank() const { return threadIdx.x; }
  __device__ void sync() { __syncthreads(); }
  __device__ uint32_t* slot(unsigned side, unsigned rank) const {
    __shared__ uint32_t slots[2][max_block];
    return &slots[side][rank];
  }
};

// Where a warp has not diverged, the compiler turns this into a no-op.
struct Syncwarp : Syncthreads {
  using Syncthreads::Syncthreads;
  __device__ unsigned size() const { return 32; }
  __device__ unsigned rank() const { return threadIdx.x % 32; }
  __device__ void sync() { __syncwarp(); }
  __device__ uint32_t* slot(unsigned side, unsigned rank) const {
    return Syncthreads::slot(side, threadIdx.x / 32 * 32 + rank);
  }
};

// Faulty: nothing makes a warp wait for the one whose words it reads.
struct FenceOnly : Syncthreads {
  using Syncthreads::Syncthreads;
  __device__ void sync() { __threadfence_block(); }
};

class CudaBarrier : public Syncthreads {
 public:
  __device__ explicit CudaBarrier(uint32_t* global) : Syncthreads(global) {
    __shared__ __align__(alignof(Barrier)) char storage[sizeof(Barrier)];
    barrier_ = reinterpret_cast<Barrier*>(storage);
    if (threadIdx.x == 0) init(barrier_, blockDim.x);
    __syncthreads();
  }
  __device__ void sync() { barrier_->arrive_and_wait(); }

 private:
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  Barrier* barrier_;
};

class GridSync {
 public:
  __device__ explicit GridSync(uint32_t* global) : slots_(global) {}
  __device__ unsigned size() const { return gridDim.x * blockDim.x; }
  __device__ unsigned rank() const { return blockIdx.x * blockDim.x + threadIdx.x; }
  __device__ void sync() { cooperative_groups::this_grid().sync(); }
  __device__ uint32_t* slot(unsigned side, unsigned rank) const {
    return slots_ + side * size() + rank;
  }

 private:
  uint32_t* slots_;
};

// The whole grid is one cluster, whose blocks read each other's shared memory. Compiled for an
// earlier card this is a grid sync, and setup skips it.
struct ClusterSync : GridSync {
  using GridSync::GridSync;
#if __CUDA_ARCH__ >= 900
  __device__ void sync() { cooperative_groups::this_cluster().sync(); }
  __device__ uint32_t* slot(unsigned side, unsigned rank) const {
    __shared__ uint32_t slots[2][max_block];
    return cooperative_groups::this_cluster().map_shared_rank(&slots[side][rank % blockDim.x],
                                                              rank / blockDim.x);
  }
#endif
};

// Far enough away to be in another warp, and in another block if the group has several.
__host__ __device__ inline unsigned partner_of(unsigned rank, unsigned size) {
  return (rank + size / 2 + 1) % size;
}

struct Rounds {
  unsigned count;
  const uint32_t* first;  // each thread's word before the exchanges, and after them
  uint32_t* last;
  uint32_t* global_slots;
  uint64_t* bare;
  uint64_t* exchanging;
};

// Times barriers back to back, then with a word passed across each. The second loop is the proof:
// a barrier that lets one thread through early, once, changes the final words.
template <class Barrier>
__global__ void __launch_bounds__(max_block) meet(Rounds rounds) {
  Barrier barrier(rounds.global_slots);
  const std::size_t thread = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const unsigned rank = barrier.rank();
  const unsigned partner = partner_of(rank, barrier.size());
  barrier.sync();

  const parts::Stopwatch bare;
#pragma unroll 16
  for (unsigned round = 0; round < rounds.count; ++round) barrier.sync();
  if (thread == 0) bare.read(rounds.bare);

  uint32_t word = rounds.first[thread];
  const parts::Stopwatch exchanging;
#pragma unroll 2
  for (unsigned round = 0; round < rounds.count; ++round) {
    *barrier.slot(round % 2, rank) = word;
    barrier.sync();
    word = 5 * *barrier.slot(round % 2, partner) + rank;
  }
  if (thread == 0) exchanging.read(rounds.exchanging);
  rounds.last[thread] = word;
  barrier.sync();  // A block must outlive the reads of its shared memory.
}

}  // namespace
