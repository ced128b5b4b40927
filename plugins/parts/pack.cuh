// Neighbouring elements that a thread moves with one instruction.
#pragma once

#include <cstring>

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

// For data that is read once, and so should push nothing else out of the caches.
template <int Width, class T>
__device__ Pack<T, Width> load_once(const T* first) {
  Pack<T, Width> pack;
  if constexpr (Width == 1) {
    pack.at[0] = __ldcs(first);
  } else {
    static_assert(Width == full_width<T>);
    const uint4 bits = __ldcs(reinterpret_cast<const uint4*>(first));
    memcpy(&pack, &bits, sizeof pack);
  }
  return pack;
}

}  // namespace parts
