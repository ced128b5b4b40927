// Chooses the tuned kernel and its launch shape, from the sizes of the matrix and of the card.
//
// The aim is always the same: every multiprocessor busy, all of a small matrix in flight at once,
// and as few steps as possible after the last load. The thresholds come from sweeps of random
// shapes on an H100.
#pragma once

#include "column_plan.cuh"
#include "problem.hpp"
#include "row_plan.cuh"

namespace gemv {

// 16-byte loads need each column (or row) to start on a 16-byte boundary.
struct Tuned {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    constexpr int full = parts::full_width<T>;
    if (problem.row_major) {
      return problem.cols % full == 0 ? plan_rows<full>(setup, problem)
                                      : plan_rows<1>(setup, problem);
    }
    if constexpr (sizeof(T) == 2) {
      setup.skip("in bf16 and f16, tuned is for layout \"row\"");
    } else {
      return problem.rows % full == 0 ? ColumnPlan<T, full>(setup, problem).best()
                                      : ColumnPlan<T, 1>(setup, problem).best();
    }
  }
};

}  // namespace gemv
