// Whether jumps of the reference explain the elements of a result that are far from the truth.
#pragma once

#include "worker/buffers/buffer.hpp"
#include "worker/buffers/case_memory.hpp"
#include "worker/references/probe.hpp"

namespace gpuhost::worker {

class JumpSearch {
 public:
  // `digits` are those of the coarsest arithmetic behind the result. Throws CaseFailure.
  JumpSearch(const Buffer& result, int digits, CaseMemory& case_memory);

  std::uint8_t* marks() const { return reinterpret_cast<std::uint8_t*>(marks_.region.data); }
  Probe next_probe() const;
  // `condition` is that of the reference's noise.
  void take(const Run& run, const device::Comparison& comparison, double condition);

  // Whether more runs may explain what a comparison with the marks has left.
  bool has_hope(const device::Deviation& left);
  bool found_no_jump() const { return !has_jumped_; }

 private:
  bool is_coarse() const;

  const Buffer& result_;
  int digits_;
  device::Allocation marks_;
  std::uint64_t runs_ = 0, last_gain_ = 0;
  std::uint64_t untied_ = 0;           // quantized values that the first fine runs did not move
  std::vector<std::uint64_t> jumped_;  // in each of the first coarse runs
  bool has_jumped_ = false;
};

}  // namespace gpuhost::worker
