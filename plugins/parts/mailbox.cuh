// Hands a partial sum from one block to another within a launch.
//
// The usual way is to store the value, fence, count with an atomic, and let the last block load it:
// three trips to L2 in a row. Here each 64-bit word holds its own "full" flag beside 32 bits of the
// value, so one store and one load suffice, with no fence. The receiver adds in a fixed order, so
// results are the same on every run, and it leaves the box empty for the next launch.
//
// A receiver must have a higher block index than its senders, and senders must wait for nobody.
// Then, as in a single-pass scan, no block waits for one that cannot start.
#pragma once

#include <cstdint>
#include <cstring>

#include "gpuhost/plugin.hpp"
#include "pack.cuh"

namespace parts {

template <class T>
class Mailboxes {
 public:
  Mailboxes() = default;
  Mailboxes(const gpuhost::Setup& setup, std::size_t count)
      : words_(gpuhost::Scratch<uint64_t>(setup, "mailboxes", count * words_each).data()) {}

  __device__ void put(std::size_t box, T value) const {
    uint32_t halves[words_each];
    memcpy(halves, &value, sizeof value);
    for (int i = 0; i < words_each; ++i) write(words_ + box * words_each + i, full | halves[i]);
  }

  // Starts to fetch a box into L2, so that taking from it later does not wait for DRAM.
  __device__ void expect(std::size_t box) const { prefetch(words_ + box * words_each); }

  // Waits for `Count` neighbouring boxes, and empties them.
  template <int Count = 1>
  __device__ Pack<T, Count> take(std::size_t first_box) const {
    uint64_t* const words = words_ + first_box * words_each;
    uint32_t halves[Count * words_each];
    for (uint64_t all = 0; all < full;) {
      all = full;
      for (int i = 0; i < Count * words_each; ++i) {
        const uint64_t word = read(words + i);
        halves[i] = static_cast<uint32_t>(word);
        all &= word;
      }
    }
    for (int i = 0; i < Count * words_each; ++i) write(words + i, 0);
    Pack<T, Count> values;
    memcpy(&values, halves, sizeof values);
    return values;
  }

 private:
  static constexpr int words_each = sizeof(T) / sizeof(uint32_t);
  static constexpr uint64_t full = uint64_t{1} << 32;

  __device__ static void write(uint64_t* address, uint64_t word) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(address), "l"(word) : "memory");
  }
  __device__ static uint64_t read(const uint64_t* address) {
    uint64_t word = 0;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
    return word;
  }

  uint64_t* words_ = nullptr;
};

}  // namespace parts
