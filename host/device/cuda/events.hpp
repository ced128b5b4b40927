#pragma once

#include <cmath>

#include "device/cuda/context.hpp"

namespace gpuhost::device {

// Two events on the plugin's stream.
class EventPair {
 public:
  explicit EventPair(const Context& context) : context_(context) {}

  void start() const { require(context_.cu.cuEventRecord(start_.get(), context_.stream)); }
  void stop() const { require(context_.cu.cuEventRecord(stop_.get(), context_.stream)); }
  // Once the stream has passed both.
  double elapsed_ns() const {
    float milliseconds = 0;
    require(context_.cu.cuEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
    return std::round(milliseconds * 1e6);
  }

 private:
  const Context& context_;
  std::shared_ptr<CUevent_st> start_ = context_.make_event(), stop_ = context_.make_event();
};

}  // namespace gpuhost::device
