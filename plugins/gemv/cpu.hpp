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
void multiply_block(const Problem<T>& problem, Range rows, Range cols,
                    Accumulator<T>* __restrict__ sums) {
  using Sum = Accumulator<T>;
  if (problem.row_major) {
    const T* const x = problem.x + cols.first;
    for (std::size_t row = rows.first; row < rows.last; ++row) {
      const T* const a = problem.a + row * problem.cols + cols.first;
      sums[row] = parts::sum_in_lanes<Sum>(cols.last - cols.first,
                                           [=](std::size_t i) { return a[i] * x[i]; });
    }
    return;
  }
  std::fill(sums + rows.first, sums + rows.last, Sum{0});
  for (std::size_t col = cols.first; col < cols.last; ++col) {
    const T* const a = problem.a + col * problem.rows;
    const Sum x = problem.x[col];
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
    using Sum = Accumulator<T>;
    const bool writes_y = splits == 1 && std::is_same_v<Sum, T>;
    Sum* const sums =
        writes_y ? reinterpret_cast<Sum*>(problem.y)
                 : gpuhost::Scratch<Sum>(setup, "split_sums", splits * problem.rows).data();

    return [=, host = gpuhost::Host(setup)](gpuhost::Stream) {
      parts::for_each_run(
          host, elements, row_blocks * splits, 1, [&](std::size_t task, std::size_t) {
            const std::size_t row = task % row_blocks * block_rows, split = task / row_blocks;
            const std::size_t col = split * block_cols;
            multiply_block(problem, {row, std::min(row + block_rows, problem.rows)},
                           {col, std::min(col + block_cols, problem.cols)},
                           sums + split * problem.rows);
          });
      if (writes_y) return;
      for (std::size_t split = 1; split < splits; ++split) {
        const Sum* const more = sums + split * problem.rows;
        for (std::size_t row = 0; row < problem.rows; ++row) sums[row] += more[row];
      }
      std::transform(sums, sums + problem.rows, problem.y, [](Sum sum) { return T(sum); });
    };
  }
};

}  // namespace gemv
