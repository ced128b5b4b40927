// What watches a launch: a timer, a profiler, hardware counters. The worker's launcher drives each
// in the same way, and none calls anything back. Failures are thrown as CaseFailure.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "core/enums.hpp"
#include "device/memory.hpp"

namespace gpuhost::device {

inline double now_ns() {
  const auto since_boot = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::nano>(since_boot).count();
}

// The state in which a launch is to find the cache.
struct CacheState {
  Cache cache = Cache::cold;
  std::vector<Region> drawn;    // inputs just written, which are first sent on to memory
  std::vector<Region> buffers;  // all that the case borrowed in the device's own memory
};

// How a GPU goes from one launch of a series to the next with no trip to the host. If the launch
// has left the digests of one that was verified, it makes the next one's writes. If not, it changes
// nothing.
struct Turnover {
  std::vector<Region> digested;
  std::vector<std::uint64_t> verified;  // a digest for each
  std::vector<Write> writes;
  std::optional<CacheState> cache;  // none leaves the cache as it is
};

// The members are in the order of their calls. If a launch fails, its instrument must be destroyed
// before the device is used again, since it may be holding the stream.
class Instrument {
 public:
  virtual ~Instrument() = default;

  // Whether end_in_series() may take the place of end(), with a turnover that prepares this cache.
  virtual bool suits_series(std::optional<Cache> /*cache*/) const { return false; }

  // The launch is prepared, and is about to be called.
  virtual void begin() {}
  // It has returned. True to have it called again at once, with nothing between.
  virtual bool wants_another() { return false; }
  // Returns when the device is idle.
  virtual void end() = 0;
  // True if the turnover was made: the device may then still be preparing the cache, and the next
  // call is begin(). If not, this has done what end() does.
  virtual bool end_in_series(const Turnover& /*turnover*/) {
    end();
    return false;
  }
  // The results have been digested. False if what it read must not count.
  virtual bool close() { return true; }
};

}  // namespace gpuhost::device
