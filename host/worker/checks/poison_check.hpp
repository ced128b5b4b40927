// What the host can tell of results with no help from the plugin: elements that were never written,
// and NaN or infinity.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "device/cpu/thread_pool.hpp"
#include "worker/buffer_reader.hpp"

namespace gpuhost::worker {

class PoisonCheck {
 public:
  PoisonCheck(Buffers& buffers, BufferReader& reader, device::ThreadPool& pool)
      : buffers_(buffers), reader_(reader), pool_(pool) {}

  // After every launch on one draw, with its poison's turn. An integer that holds its poison may be
  // right by chance, so it is followed through the next launches. Throws CaseFailure.
  void run(std::int64_t turn, bool new_results);

  // What a failed verify said, after the name of any element that is all but surely unwritten.
  std::string explain(const std::string& message) const;

 private:
  struct Suspects {
    std::vector<std::uint64_t> indices;
    std::uint64_t launches = 0;  // in a row that have left them poisoned
  };

  void scan_floats(Buffer& buffer);
  void follow_integers(Buffer& buffer, std::int64_t turn, bool new_results);

  Buffers& buffers_;
  BufferReader& reader_;
  device::ThreadPool& pool_;
  std::map<const Buffer*, Suspects> suspects_;
};

}  // namespace gpuhost::worker
