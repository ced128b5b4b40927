// The kernel and the launch shape for a column-major matrix.
#pragma once

#include <algorithm>
#include <climits>

#include "../parts/cpu_loops.hpp"
#include "down_columns.cuh"

namespace gemv {

template <class T, int Width>
class ColumnPlan {
 public:
  ColumnPlan(gpuhost::Setup& setup, Problem<T> problem)
      : setup_(setup),
        problem_(problem),
        multiprocessors_(setup.device().multiprocessors),
        kib_each_(problem.kib_each(multiprocessors_)) {}

  // The less that threads must pass on, the better.
  Launch best() const {
    const unsigned half_waves = packed || problem_.cols <= 256 ? 2 : 3;
    if (2 * bands(band_threads) >= half_waves * multiprocessors_ && problem_.cols <= 1536)
      return by_threads();
    // Past this size only bandwidth counts. It also keeps the indices within 32 bits.
    if (kib_each_ > 3800 || problem_.rows * problem_.cols > INT_MAX) return in_grid();
    if (Launch launch = by_blocks()) return launch;
    if (Launch launch = by_clusters()) return launch;
    return in_grid();
  }

 private:
  static constexpr bool packed = Width > 1;
  static constexpr unsigned pack_bytes = Width * sizeof(T);
  // The lanes of a band that is a cache line wide, or else a warp wide; and of half of that.
  static constexpr unsigned line_lanes = packed ? 128 / pack_bytes : 32;
  static constexpr unsigned narrow_lanes = line_lanes / 2;

  Launch by_threads() const {
    constexpr unsigned threads = band_threads / 2;
    return [problem = problem_, blocks = bands(threads)](gpuhost::Stream stream) {
      threads_alone<T, Width><<<blocks, threads, 0, stream>>>(problem);
    };
  }

  // Empty unless the bands alone keep the card busy, or each is a single round of loads.
  Launch by_blocks() const {
    if constexpr (packed) {
      if (8 * bands(32) >= 9 * multiprocessors_) return alone<band_threads, 32>();
    }
    const unsigned lines = bands(line_lanes);
    const std::size_t rounds = batches(line_lanes);
    if (2 * lines >= 5 * multiprocessors_ && rounds <= 5)
      return alone<band_threads / 2, line_lanes>();
    if (rounds == 1 || (lines >= multiprocessors_ && rounds <= (packed ? 2 : 8)))
      return alone<band_threads, line_lanes>();
    if (bands(narrow_lanes) <= multiprocessors_) {
      const std::size_t loads = parts::divide_up(problem_.cols, band_threads / narrow_lanes);
      if (loads <= column_loads<Width>) return alone<band_threads, narrow_lanes>();
      if constexpr (packed) {
        if (loads <= 16) return alone<band_threads, narrow_lanes, 16>();
        if (loads <= 20) return alone<band_threads, narrow_lanes, 20>();
      }
    }
    // Line-wide bands that happen to fill whole waves of blocks.
    const unsigned waves = gpuhost::blocks(lines, multiprocessors_);
    const unsigned idle = waves * multiprocessors_ - lines;
    const bool fills = packed ? waves == 1 && 10 * idle <= multiprocessors_
                              : waves <= 2 && 3 * idle <= multiprocessors_;
    if (kib_each_ > 1024) return {};
    if (fills) return alone<2 * band_threads, line_lanes>();
    const bool one_wave = 2 * lines >= 3 * multiprocessors_ && waves <= 3;
    return one_wave ? alone<band_threads, line_lanes>() : Launch();
  }

  // The widest bands whose clusters fill the card. Empty if there are none, or the matrix is large.
  Launch by_clusters() const {
    if (kib_each_ > (packed ? 620 : 240)) return {};
    if constexpr (packed) {
      if (fills_card(4 * line_lanes)) return in_clusters<4 * line_lanes>();
      if (fills_card(2 * line_lanes)) return in_clusters<2 * line_lanes>();
    }
    const bool suits = fills_card(line_lanes) || batches(line_lanes) <= (packed ? 32 : 24);
    return suits ? in_clusters<line_lanes>() : Launch();
  }

  template <unsigned Threads, unsigned Lanes, int Loads = column_loads<Width>>
  Launch alone() const {
    return [problem = problem_, blocks = bands(Lanes)](gpuhost::Stream stream) {
      bands_alone<T, Width, Threads, Lanes, Loads><<<blocks, Threads, 0, stream>>>(problem);
    };
  }

  // As many splits as fit in one wave, then as few as need no more rounds of loads than that.
  template <unsigned Lanes>
  Launch in_clusters() const {
    const auto kernel = bands_in_clusters<T, Width, Lanes>;
    const unsigned blocks = bands(Lanes);
    const unsigned most = parts::at_most(
        batches(Lanes), std::min(parts::most_cluster_blocks, 2 * multiprocessors_ / blocks));
    if (most < 2 || !parts::runs_in_clusters(kernel)) return {};
    const unsigned splits = gpuhost::blocks(batches(Lanes), parts::divide_up(batches(Lanes), most));
    return [=, problem = problem_](gpuhost::Stream stream) {
      parts::launch(kernel, {blocks, splits}, {1, splits}, band_threads, stream, problem, splits);
    };
  }

  // Wide bands suit DRAM, but there must be several, to share the collecting.
  unsigned grid_lanes() const {
    unsigned narrowest = kib_each_ < 1260 ? narrow_lanes : line_lanes;
    if (packed) narrowest = narrow_lanes * (kib_each_ < 350 ? 1 : kib_each_ < 1070 ? 2 : 4);
    unsigned lanes = 1024 / pack_bytes;
    if (bands(lanes) < 32) lanes /= 2;
    while (lanes > narrowest && bands(lanes) < (packed ? 5 : 8)) lanes /= 2;
    while (lanes > 1 && lanes * Width >= 2 * problem_.rows) lanes /= 2;
    return lanes;
  }

  // Two blocks for each multiprocessor, or more where that many do not divide by the bands.
  Launch in_grid() const {
    const unsigned lanes = grid_lanes(), blocks = bands(lanes);
    unsigned wanted = 2 * multiprocessors_ / blocks;
    if (2 * wanted * blocks < 3 * multiprocessors_)
      wanted = (packed && kib_each_ > 1024 ? 8 : 4) * multiprocessors_ / blocks;
    const unsigned splits = parts::at_most(batches(lanes), std::max(wanted, 1U));
    const auto split_sums =
        splits == 1 ? parts::Mailboxes<T>() : parts::Mailboxes<T>(setup_, splits * problem_.rows);
    const dim3 grid(blocks, splits), block(lanes, band_threads / lanes);
    return [=, problem = problem_](gpuhost::Stream stream) {
      bands_in_grid<T, Width><<<grid, block, 0, stream>>>(problem, split_sums);
    };
  }

  unsigned bands(unsigned lanes) const { return gpuhost::blocks(problem_.rows, lanes * Width); }
  bool fills_card(unsigned lanes) const {
    return bands(lanes) * parts::most_cluster_blocks >= multiprocessors_;
  }
  // The rounds of loads in which one block would pass over all the columns.
  std::size_t batches(unsigned lanes) const {
    return parts::divide_up(problem_.cols, band_threads / lanes * column_loads<Width>);
  }

  gpuhost::Setup& setup_;
  Problem<T> problem_;
  unsigned multiprocessors_;
  std::size_t kib_each_;
};

}  // namespace gemv
