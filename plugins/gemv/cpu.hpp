// The CPU baseline. Each core takes a block of the matrix, and reads it in the order of memory.
#pragma once

#include <algorithm>

#include "../parts/cpu_loops.hpp"
#include "problem.hpp"

namespace gemv {

struct Range {
  std::size_t first, last;
};

// Writes sums[row] for the given rows, from the given columns alone.
template <class T>
void multiply_block(const Problem<T>& problem, Range rows, Range cols, T* __restrict__ sums) {
  if (problem.row_major) {
    const T* const x = problem.x + cols.first;
    for (std::size_t row = rows.first; row < rows.last; ++row) {
      const T* const a = problem.a + row * problem.cols + cols.first;
      sums[row] = parts::sum_in_lanes<T>(cols.last - cols.first,
                                         [=](std::size_t i) { return a[i] * x[i]; });
    }
    return;
  }
  std::fill(sums + rows.first, sums + rows.last, T{0});
  for (std::size_t col = cols.first; col < cols.last; ++col) {
    const T* const a = problem.a + col * problem.rows;
    const T x = problem.x[col];
    for (std::size_t row = rows.first; row < rows.last; ++row) sums[row] += a[row] * x;
  }
}

struct Cpu {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    using parts::divide_up;
    const std::size_t elements = problem.rows * problem.cols;
    const std::size_t cores =
        elements < parts::least_parallel_elements ? 1 : setup.device().host_threads;
    // Column-major blocks are tall, for the prefetcher, yet their sums stay in L1. The columns are
    // split only if the rows cannot keep the cores busy.
    const std::size_t block_rows = problem.row_major ? divide_up(problem.rows, cores) : 2048;
    const std::size_t row_blocks = divide_up(problem.rows, block_rows);
    const std::size_t block_cols = divide_up(problem.cols, divide_up(cores, row_blocks));
    const std::size_t splits = divide_up(problem.cols, block_cols);
    T* const sums = splits == 1
                        ? problem.y
                        : gpuhost::Scratch<T>(setup, "split_sums", splits * problem.rows).data();

    return [=, host = gpuhost::Host(setup)](gpuhost::Stream) {
      parts::for_each_run(
          host, elements, row_blocks * splits, 1, [&](std::size_t task, std::size_t) {
            const std::size_t row = task % row_blocks * block_rows, split = task / row_blocks;
            const std::size_t col = split * block_cols;
            multiply_block(problem, {row, std::min(row + block_rows, problem.rows)},
                           {col, std::min(col + block_cols, problem.cols)},
                           sums + split * problem.rows);
          });
      if (splits == 1) return;
      std::copy_n(sums, problem.rows, problem.y);
      for (std::size_t split = 1; split < splits; ++split) {
        const T* const more = sums + split * problem.rows;
        for (std::size_t row = 0; row < problem.rows; ++row) problem.y[row] += more[row];
      }
    };
  }
};

}  // namespace gemv
