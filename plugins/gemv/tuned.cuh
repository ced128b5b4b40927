// Chooses the tuned kernel and its launch shape, from the sizes of the matrix and of the card.
//
// The aim is always the same: every multiprocessor busy, all of a small matrix in flight at once,
// and as few steps as possible after the last load. The thresholds come from sweeps on an H100.
#pragma once

#include <algorithm>
#include <climits>

#include "../parts/cpu_loops.hpp"
#include "along_rows.cuh"
#include "down_columns.cuh"
#include "problem.hpp"

namespace gemv {

template <class T, int Width>
class Tuner {
 public:
  Tuner(gpuhost::Setup& setup, Problem<T> problem)
      : setup_(setup),
        problem_(problem),
        multiprocessors_(setup.device().multiprocessors),
        kib_each_(problem.rows * problem.cols * sizeof(T) / 1024 / multiprocessors_) {}

  Launch best() const { return problem_.row_major ? row_major() : column_major(); }

 private:
  static constexpr unsigned pack_bytes = Width * sizeof(T);
  // The lanes of a band that is a cache line wide, or else a warp wide.
  static constexpr unsigned line_lanes = Width == 1 ? 32 : 128 / pack_bytes;

  Launch row_major() const {
    const auto row_blocks = [&](unsigned lanes) {
      return gpuhost::blocks(problem_.rows, row_threads / lanes);
    };
    const auto batch = [](unsigned lanes) {
      return std::size_t{lanes} * Width * row_loads<T, Width>;
    };
    const auto rounds = [&](unsigned lanes) {
      return parts::divide_up(problem_.cols, batch(lanes));
    };
    // Enough lanes to load a row in one batch, and to read whole sectors while the card has room.
    unsigned lanes = 1;
    while (lanes < row_threads && rounds(lanes) > 1) lanes *= 2;
    while (lanes * pack_bytes < 32 && 4 * lanes * Width <= problem_.cols &&
           row_blocks(2 * lanes) <= multiprocessors_) {
      lanes *= 2;
    }
    // Fewer, if that saves a small matrix a second wave of blocks, or if a fifth of the loads would
    // fall past the end of the row: a round takes as long however few it has.
    const auto too_many = [&] {
      const bool wasteful = 5 * problem_.cols < 4 * rounds(lanes) * batch(lanes);
      if (lanes > parts::warp_threads) return wasteful || kib_each_ < 160;
      return lanes == parts::warp_threads && wasteful && rounds(lanes) > 1;
    };
    while (row_blocks(lanes) > 4 * multiprocessors_ && too_many()) lanes /= 2;

    // Few rows are split between blocks, unless passing the sums would cost more than it saves.
    const unsigned blocks = row_blocks(lanes);
    const bool small = kib_each_ <= 128;
    const bool split = rounds(lanes) > 3 && blocks < (small ? 1 : 2) * multiprocessors_;
    const unsigned splits =
        split ? parts::at_most(rounds(lanes), (small ? 8 : 4) * multiprocessors_ / blocks) : 1;
    return through_mailboxes(along_rows<T, Width>, {blocks, splits}, {lanes, row_threads / lanes});
  }

  Launch column_major() const {
    // Past this size only bandwidth counts. It also keeps the indices within 32 bits.
    if (kib_each_ > 2048 || problem_.rows * problem_.cols > INT_MAX) return in_grid();

    // A tall matrix has enough line-wide bands, and each is a few rounds of loads.
    const unsigned lines = bands(line_lanes), waves = gpuhost::blocks(lines, multiprocessors_);
    if (lines >= multiprocessors_ && batches(line_lanes) <= 8 && kib_each_ <= 512 &&
        (waves <= 4 || problem_.cols >= 72)) {
      return alone<band_threads, line_lanes>();
    }
    // Line-wide bands that happen to fill one or two waves of blocks.
    const unsigned idle = waves * multiprocessors_ - lines;
    if (waves <= 2 && 10 * idle <= 3 * multiprocessors_ && problem_.cols >= 256 &&
        kib_each_ <= 1024) {
      return alone<2 * band_threads, line_lanes>();
    }
    // Few columns: narrow bands spread the work, with no sums to pass between blocks.
    constexpr unsigned narrow = 16 / Width;
    const bool few_cols =
        batches(narrow) == 1 || (bands(narrow) >= multiprocessors_ && problem_.cols <= 512);
    if (few_cols && bands(narrow) <= (problem_.cols >= 96 ? 8 : 2) * multiprocessors_) {
      return alone<band_threads, narrow>();
    }
    if (kib_each_ > 768) return in_grid();
    if constexpr (Width > 1) {
      if (fills_card(2 * line_lanes)) return in_clusters<2 * line_lanes>();
    }
    return fills_card(line_lanes) || batches(line_lanes) <= 32 ? in_clusters<line_lanes>()
                                                               : in_grid();
  }

  template <unsigned Threads, unsigned Lanes>
  Launch alone() const {
    return [problem = problem_, blocks = bands(Lanes)](gpuhost::Stream stream) {
      bands_alone<T, Width, Threads, Lanes><<<blocks, Threads, 0, stream>>>(problem);
    };
  }

  // As many splits as fit in one wave, then as few as need no more rounds of loads than that.
  template <unsigned Lanes>
  Launch in_clusters() const {
    const auto kernel = bands_in_clusters<T, Width, Lanes>;
    const unsigned blocks = bands(Lanes);
    const unsigned most = parts::at_most(
        batches(Lanes), std::min(parts::most_cluster_blocks, 2 * multiprocessors_ / blocks));
    if (most < 2 || !parts::runs_in_clusters(kernel)) return in_grid();
    const unsigned splits = gpuhost::blocks(batches(Lanes), parts::divide_up(batches(Lanes), most));
    return [=, problem = problem_](gpuhost::Stream stream) {
      parts::launch(kernel, {blocks, splits}, {1, splits}, band_threads, stream, problem, splits);
    };
  }

  Launch in_grid() const {
    unsigned lanes = Width == 1 ? 128 : 32;
    // Wider bands for a tall matrix, so that each thread has columns to keep in flight.
    while (lanes < band_threads && 2 * batch_cols(lanes) > problem_.cols + 1 &&
           bands(2 * lanes) >= multiprocessors_) {
      lanes *= 2;
    }
    // Narrower ones for a wide matrix, so that several blocks share the collecting.
    const unsigned narrowest_bytes = kib_each_ > 256 ? 128 : 64;
    while (lanes * pack_bytes > narrowest_bytes && bands(lanes) < 8) lanes /= 2;
    while (lanes > 1 && lanes * Width >= 2 * problem_.rows) lanes /= 2;
    const unsigned blocks = bands(lanes);
    const bool several_waves = kib_each_ > 1024 && 4 * blocks >= multiprocessors_;
    const unsigned wanted = (several_waves ? 8 : 2) * multiprocessors_ / blocks;
    const unsigned splits = parts::at_most(batches(lanes), std::max(wanted, 1U));
    return through_mailboxes(bands_in_grid<T, Width>, {blocks, splits},
                             {lanes, band_threads / lanes});
  }

  Launch through_mailboxes(void (*kernel)(Problem<T>, parts::Mailboxes<T>), dim3 grid,
                           dim3 block) const {
    const auto split_sums =
        grid.y == 1 ? parts::Mailboxes<T>() : parts::Mailboxes<T>(setup_, grid.y * problem_.rows);
    return [=, problem = problem_](gpuhost::Stream stream) {
      kernel<<<grid, block, 0, stream>>>(problem, split_sums);
    };
  }

  unsigned bands(unsigned lanes) const { return gpuhost::blocks(problem_.rows, lanes * Width); }
  bool fills_card(unsigned lanes) const {
    return bands(lanes) * parts::most_cluster_blocks >= multiprocessors_;
  }
  // The columns that a block has in flight, and how many such batches the matrix holds.
  static std::size_t batch_cols(unsigned lanes) {
    return band_threads / lanes * column_loads<Width>;
  }
  std::size_t batches(unsigned lanes) const {
    return parts::divide_up(problem_.cols, batch_cols(lanes));
  }

  gpuhost::Setup& setup_;
  Problem<T> problem_;
  unsigned multiprocessors_;
  std::size_t kib_each_;  // of the matrix, for each multiprocessor
};

// 16-byte loads need each column (or row) to start on a 16-byte boundary.
struct Tuned {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    constexpr int full = parts::full_width<T>;
    const bool aligned = (problem.row_major ? problem.cols : problem.rows) % full == 0;
    return aligned ? Tuner<T, full>(setup, problem).best() : Tuner<T, 1>(setup, problem).best();
  }
};

}  // namespace gemv
