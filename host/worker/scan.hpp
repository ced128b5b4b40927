// What the host can tell of results with no help from the plugin: elements that were never written,
// and NaN or infinity.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "device/cpu/thread_pool.hpp"
#include "worker/buffers.hpp"

namespace gpuhost {

class Scan {
 public:
  Scan(Buffers& buffers, ThreadPool& pool) : buffers_(buffers), pool_(pool) {}

  // After launch number `launch`, whose poison turn was the same number. Throws CaseFailure.
  void run(std::int64_t launch);

  // An integer that holds its poison may be right by chance, so it is followed through the next
  // launches. While there are any, run() must be called after each.
  bool has_suspects() const { return !suspects_.empty(); }
  // To explain a failed verify: "y[5] was never written", or nothing.
  std::string describe_suspects() const;

 private:
  void scan_floats(Loan& loan);
  void follow_integers(Loan& loan, std::int64_t launch);

  Buffers& buffers_;
  ThreadPool& pool_;
  std::map<const Loan*, std::vector<std::uint64_t>> suspects_;
};

}  // namespace gpuhost
