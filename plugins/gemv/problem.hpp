// What every variant of the matrix-vector product is given.
#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>

#include "gpuhost/plugin.hpp"

namespace gemv {

using gpuhost::formats::bf16, gpuhost::formats::f16;

// The type in which the products of T are added.
template <class T>
using Accumulator = std::conditional_t<sizeof(T) == 2, float, T>;

// y = A x.
template <class T>
struct Problem {
  const T* a;
  const T* x;
  T* y;
  std::size_t rows, cols;
  bool row_major;

  // Each multiprocessor's share of the matrix, by which launch shapes are chosen.
  std::size_t kib_each(unsigned multiprocessors) const {
    return rows * cols * sizeof(T) / 1024 / multiprocessors;
  }
};

// A variant is a function object that takes (Setup&, Problem<T>), prepares, and returns this.
using Launch = std::function<void(gpuhost::Stream)>;

}  // namespace gemv
