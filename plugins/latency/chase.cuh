// Pointer chases: each load's address is the result of the one before, so nothing overlaps.
#pragma once

#include <cstdint>

#include "../parts/stopwatch.cuh"

namespace {

constexpr unsigned block = 1024;

struct Walk {
  const uint32_t* order;  // the nodes, in the order of the cycle
  unsigned nodes;
  unsigned spacing;  // bytes from one node to its neighbour in memory
  unsigned steps;
  uint32_t* end;  // the node reached, counted from 1
  uint64_t* elapsed;
};

__device__ inline uint64_t address_of(const Walk& walk, const uint64_t* chain, std::size_t place) {
  const std::size_t node = walk.order[place];
  return reinterpret_cast<uint64_t>(chain) + node * walk.spacing;
}

__global__ void link_nodes(Walk walk, uint64_t* chain) {
  const std::size_t place = std::size_t{blockIdx.x} * block + threadIdx.x;
  if (place >= walk.nodes) return;
  *reinterpret_cast<uint64_t*>(address_of(walk, chain, place)) =
      address_of(walk, chain, (place + 1) % walk.nodes);
}

__device__ inline uint64_t load(uint64_t address) {
  uint64_t value = 0;
  asm volatile("ld.global.ca.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
}

// The whole block first reads one lap, in order. The caches then hold what they would after endless
// laps, whatever the host left in them, and the chain's size alone decides which level answers.
__global__ void __launch_bounds__(block) chase_global(Walk walk, const uint64_t* chain) {
  bool broken = false;
  for (std::size_t place = threadIdx.x; place < walk.nodes; place += block) {
    broken |= load(address_of(walk, chain, place)) == 0;
  }
  uint64_t address = address_of(walk, chain, 0);
  if (__syncthreads_or(broken) != 0 || threadIdx.x != 0) return;

  const parts::Stopwatch stopwatch;
#pragma unroll 16
  for (unsigned step = 0; step < walk.steps; ++step) address = load(address);
  if (address == 0) return;  // Never so, but the clock now waits for the last load.
  stopwatch.read(walk.elapsed);
  *walk.end = (address - reinterpret_cast<uint64_t>(chain)) / walk.spacing + 1;
}

// The same cycle, as addresses in shared memory.
__global__ void __launch_bounds__(block) chase_shared(Walk walk) {
  extern __shared__ uint32_t chain[];
  const auto base = static_cast<uint32_t>(__cvta_generic_to_shared(chain));
  for (unsigned place = threadIdx.x; place < walk.nodes; place += block) {
    chain[walk.order[place]] = base + 4 * walk.order[(place + 1) % walk.nodes];
  }
  uint32_t address = base + 4 * walk.order[0];
  __syncthreads();
  if (threadIdx.x != 0) return;

  const parts::Stopwatch stopwatch;
#pragma unroll 16
  for (unsigned step = 0; step < walk.steps; ++step) {
    asm volatile("ld.shared.u32 %0, [%0];" : "+r"(address) : : "memory");
  }
  stopwatch.read(walk.elapsed);
  *walk.end = (address - base) / 4 + 1;
}

}  // namespace
