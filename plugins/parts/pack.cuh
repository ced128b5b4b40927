// Neighbouring elements that a thread moves with one instruction.
#pragma once

#include <cstddef>
#include <type_traits>

namespace parts {

// The elements of T in the widest load, of 16 bytes.
template <class T>
inline constexpr int full_width = 16 / sizeof(T);

template <class T, int Width = full_width<T>>
struct alignas(Width * sizeof(T)) Pack {
  T at[Width];
};

// For data that is read again, by this thread or by its neighbours.
template <int Width, class T>
__device__ Pack<T, Width> load(const T* first) {
  return *reinterpret_cast<const Pack<T, Width>*>(first);
}

template <class T>
__device__ T streamed(const T* address) {
#ifdef __NVCC__
  return __ldcs(address);
#else
  return *address;  // clang's CUDA headers lack the cache hints
#endif
}

// For data that is read once, and so should push nothing else out of the caches.
template <int Width, class T>
__device__ Pack<T, Width> load_once(const T* first) {
  static_assert(Width == full_width<T>);
  // Each type has its own vector: converting from another's would wait for the load to finish.
  if constexpr (std::is_same_v<T, double>) {
    const double2 two = streamed(reinterpret_cast<const double2*>(first));
    return {{two.x, two.y}};
  } else {
    using Four = std::conditional_t<std::is_same_v<T, float>, float4, uint4>;
    const Four four = streamed(reinterpret_cast<const Four*>(first));
    return {{four.x, four.y, four.z, four.w}};
  }
}

// Starts to fetch a line into L2, and its page into the TLB.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

// Keeps the compiler from working a pointer out afresh under the condition of each load.
template <class T>
__device__ const T* in_register(const T* pointer) {
  asm volatile("" : "+l"(pointer));
  return pointer;
}

// Narrows a count to 32 bits, in which the tests between a thread's loads are half as long.
__host__ __device__ inline unsigned at_most(std::size_t count, unsigned limit) {
  return count < limit ? static_cast<unsigned>(count) : limit;
}

}  // namespace parts
