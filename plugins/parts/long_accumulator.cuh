// Adds one float from each block of a grid, in a single trip to L2, and alike on every run.
//
// Atomic additions of floats would round differently on each run. Those of integers give the same
// bits in any order, so a term is cut into digits of a fixed-point number that is wide enough for
// any float (Kulisch's long accumulator). Each digit's word also counts the terms in it, which
// tells the last block that it has the total. That block adds the digits in double precision, and
// clears the words for the next launch.
#pragma once

#include <cmath>
#include <cstdint>

#include "gpuhost/plugin.hpp"
#include "pack.cuh"

namespace parts {

class LongAccumulator {
 public:
  static constexpr unsigned lanes = 8, most_terms = 1023;

  LongAccumulator(const gpuhost::Setup& setup, unsigned terms)
      : words_(gpuhost::Scratch<unsigned long long>(setup, "accumulator", lanes).data()),
        terms_(terms) {}

  // Starts to fetch the words into L2, so that adding to them later does not wait for DRAM.
  __device__ void expect() const { prefetch(words_); }

  // The first `lanes` threads of each block call this with its term. One block writes the total.
  __device__ void add(float term, float* total) const {
    constexpr unsigned callers = (1U << lanes) - 1;
    const unsigned lane = threadIdx.x;
    const uint64_t own = (static_cast<uint64_t>(digit_of(term, lane)) << count_bits) + 1;
    uint64_t word = atomicAdd(words_ + lane, own) + own;
    if ((__ballot_sync(callers, is_complete(word)) & 1) == 0) return;
    while (!is_complete(word)) word = atomicAdd(words_ + lane, 0);
    words_[lane] = 0;
    double sum = value_of(static_cast<int64_t>(word) >> count_bits, lane);
    for (int bit = lanes / 2; bit > 0; bit /= 2) sum += __shfl_xor_sync(callers, sum, bit);
    if (lane == 0) *total = static_cast<float>(sum);
  }

 private:
  // The rest of a word is for the sign and the carries. Seven digits hold a float's 277 bits.
  static constexpr int count_bits = 10, digit_bits = 43;
  // The last lane counts infinities of each sign. A NaN is one of each.
  static constexpr unsigned infinities = lanes - 1;
  static constexpr int64_t one_positive = 1, one_negative = 1 << count_bits;

  __device__ bool is_complete(uint64_t word) const { return (word & most_terms) == terms_; }

  __device__ static int64_t digit_of(float term, unsigned lane) {
    const unsigned bits = __float_as_uint(term), size = bits & 0x7fffffff;
    const int exponent = max(static_cast<int>(size >> 23), 1) - 1;
    const uint64_t significand = size - (exponent << 23);
    const int shift = exponent - digit_bits * static_cast<int>(lane);
    const uint64_t placed =
        shift < 0 ? significand >> min(-shift, 63) : significand << min(shift, 63);
    const auto digit = static_cast<int64_t>(placed & ((uint64_t{1} << digit_bits) - 1));
    const int64_t infinite =
        (term < INFINITY ? 0 : one_positive) + (term > -INFINITY ? 0 : one_negative);
    return lane == infinities ? infinite : bits == size ? digit : -digit;
  }

  __device__ static double value_of(int64_t digit, unsigned lane) {
    constexpr int least_exponent = gpuhost::Element<float>::least_exponent;
    const double unit =
        __hiloint2double((1023 + least_exponent + digit_bits * static_cast<int>(lane)) << 20, 0);
    const float infinite =
        (digit % one_negative != 0 ? INFINITY : 0) - (digit >= one_negative ? INFINITY : 0);
    return lane == infinities ? infinite : static_cast<double>(digit) * unit;
  }

  unsigned long long* words_;
  unsigned terms_;
};

}  // namespace parts
