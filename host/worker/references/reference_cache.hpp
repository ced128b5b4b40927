// The references in a device's memory that a worker keeps, for later launches and variants.
#pragma once

#include <list>
#include <optional>
#include <string>

#include "worker/buffer.hpp"
#include "worker/references/allowance.hpp"

namespace gpuhost::worker {

struct Reference {
  std::string point;  // the parameters
  std::string scope;  // those, and the inputs
  std::string key;
  std::string variant;  // whose verify computed it, and its configuration
  Buffer buffer;        // named as its result is
  bool filled = false;  // that verify has returned
  // Found at first need: its RMS; and as a yardstick, its error against the truth at that address.
  std::optional<double> scale;
  std::optional<std::pair<const void*, ErrorLevel>> error;
};

using ReferenceCache = std::list<Reference>;

}  // namespace gpuhost::worker
