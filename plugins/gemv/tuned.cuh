// Chooses the tuned kernel and its launch shape, from the matrix and the card.
#pragma once

#include <algorithm>

#include "problem.hpp"
#include "tuned_kernels.cuh"

namespace gemv {

struct Tuned {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    constexpr int full = parts::full_width<T>;
    const bool aligned = (problem.row_major ? problem.cols : problem.rows) % full == 0;
    const unsigned width = aligned ? full : 1;
    const dim3 block = problem.row_major ? dim3(64, 4) : dim3(16 / width, 32 * width);
    dim3 grid(gpuhost::blocks(problem.rows, problem.row_major ? block.y : block.x * width));
    grid.y = std::max(setup.device().multiprocessors / grid.x, 1U);
    const auto kernel = problem.row_major ? (aligned ? along_rows<T, full, 4> : along_rows<T, 1, 8>)
                        : aligned         ? down_columns<T, full, 4>
                                          : down_columns<T, 1, 8>;
    const parts::Mailboxes<T> split_sums(setup, grid.y * problem.rows);
    return [=](gpuhost::Stream stream) { kernel<<<grid, block, 0, stream>>>(problem, split_sums); };
  }
};

}  // namespace gemv
