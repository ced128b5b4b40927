// The launch shape for a row-major matrix.
#pragma once

#include "../parts/cpu_loops.hpp"
#include "along_rows.cuh"

namespace gemv {

template <int Width, class T>
Launch plan_rows(gpuhost::Setup& setup, Problem<T> problem) {
  const unsigned multiprocessors = setup.device().multiprocessors;
  const std::size_t kib_each = problem.kib_each(multiprocessors);
  const auto row_blocks = [&](unsigned lanes) {
    return gpuhost::blocks(problem.rows, row_threads / lanes);
  };
  const auto batch = [](unsigned lanes) {
    return std::size_t{lanes} * Width * row_loads<T, Width>;
  };
  const auto rounds = [&](unsigned lanes) { return parts::divide_up(problem.cols, batch(lanes)); };
  // Enough lanes to load a row in one batch, and to read whole sectors while the card has room.
  unsigned lanes = 1;
  while (lanes < row_threads && rounds(lanes) > 1) lanes *= 2;
  while (lanes * Width * sizeof(T) < 32 && 4 * lanes * Width <= problem.cols &&
         row_blocks(2 * lanes) <= multiprocessors) {
    lanes *= 2;
  }
  // Fewer, if that saves a second wave of blocks that is mostly empty or is for a small matrix, or
  // if a fifth of the loads would fall past the end of the row: a round takes as long however few
  // it has.
  const unsigned wave = 4 * multiprocessors;
  const auto too_many = [&] {
    const bool wasteful = 5 * problem.cols < 4 * rounds(lanes) * batch(lanes);
    if (lanes > parts::warp_threads)
      return wasteful || kib_each < 160 || 2 * row_blocks(lanes) < 3 * wave;
    // Only lone elements gain from this below a warp, and only while they fill a sector.
    const bool half_idle = 20 * problem.cols < 11 * batch(lanes);
    if (Width == 1 && lanes * sizeof(T) > 32 && kib_each >= 160 && half_idle) return true;
    return lanes == parts::warp_threads && wasteful && rounds(lanes) > 1;
  };
  while (row_blocks(lanes) > wave && too_many()) lanes /= 2;

  // Few rows are split between blocks, unless passing the sums would cost more than it saves.
  const unsigned blocks = row_blocks(lanes);
  const bool small = kib_each <= 128;
  const bool split = rounds(lanes) > 3 && blocks < (small ? 1 : 2) * multiprocessors;
  const unsigned splits =
      split ? parts::at_most(rounds(lanes), (small ? 2 : 1) * wave / blocks) : 1;

  using Mailboxes = parts::Mailboxes<Accumulator<T>>;
  const auto split_sums = splits == 1 ? Mailboxes() : Mailboxes(setup, splits * problem.rows);
  constexpr bool unaligned = Width == 1;
  const bool is_long = rounds(lanes) > 3 && lanes >= parts::warp_threads;
  const auto kernel = is_long ? along_rows<T, Width, unaligned> : along_rows<T, Width>;
  const dim3 grid(blocks, splits), block(lanes, row_threads / lanes);
  return [=](gpuhost::Stream stream) { kernel<<<grid, block, 0, stream>>>(problem, split_sums); };
}

}  // namespace gemv
