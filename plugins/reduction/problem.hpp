// What every variant of the reduction is given.
#pragma once

#include <cstddef>
#include <functional>

#include "gpuhost/plugin.hpp"

namespace reduction {

// *result is the sum of x[i], or of x[i] * y[i] if there is a y.
template <class T>
struct Problem {
  const T* x;
  const T* y;
  std::size_t n;
  T* result;
};

// A variant is a function object that takes (Setup&, Problem<T>), prepares, and returns this.
using Launch = std::function<void(gpuhost::Stream)>;

}  // namespace reduction
