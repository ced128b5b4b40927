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

  // Adds what senders `first`, `first + step` and so on, below `senders`, put in `Count`
  // neighbouring boxes each, and empties those. Sender i's begin at `box + i * pitch`. Several
  // senders are read at once, since each read is a trip to L2.
  template <int Batch, int Count>
  __device__ void collect(Pack<T, Count>& sums, std::size_t box, std::size_t pitch, unsigned first,
                          unsigned step, unsigned senders) const {
    for (; first < senders; first += Batch * step) {
      const auto each_word = [&](const auto& use) {
#pragma unroll
        for (int k = 0; k < Batch; ++k) {
          if (k != 0 && first + k * step >= senders) continue;
          uint64_t* const words = words_ + (box + (first + k * step) * pitch) * words_each;
          for (int i = 0; i < Count * words_each; ++i) use(words + i, k, i);
        }
      };
      uint32_t halves[Batch][Count * words_each] = {};
      for (uint64_t all = 0; all < full;) {
        all = full;
        each_word([&](const uint64_t* address, int k, int i) {
          const uint64_t word = read(address);
          halves[k][i] = static_cast<uint32_t>(word);
          all &= word;
        });
      }
      each_word([](uint64_t* address, int, int) { write(address, 0); });
      for (const auto& sent : halves) {
        Pack<T, Count> values;
        memcpy(&values, sent, sizeof values);
        for (int i = 0; i < Count; ++i) sums.at[i] += values.at[i];
      }
    }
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
