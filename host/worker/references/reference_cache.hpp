// The references that a worker keeps for later launches and variants: arrays in a device's memory,
// and bytes that a plugin has asked it to remember.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "worker/buffers/buffer.hpp"
#include "worker/references/noise_estimate.hpp"

namespace gpuhost::worker {

struct Reference {
  std::string point;  // the parameters
  std::string scope;  // those, and the inputs
  std::string key;
  std::string maker;  // the variant whose verify computed it, and its configuration
  Buffer buffer;      // named as its result is; or with no memory, if it is `bytes`
  std::vector<std::byte> bytes;
  std::optional<std::uint64_t> digest;  // once that verify has returned
  // By digest, the variants that have computed it. Each may use one whose bits it has had itself.
  std::set<std::pair<std::uint64_t, std::string>> computed;
  std::shared_ptr<NoiseEstimate> noise;  // as a truth

  bool is_array() const { return buffer.memory != nullptr; }
  std::uint64_t present_digest() const;
  bool was_computed_by(const std::string& variant) const;
};

using ReferenceCache = std::list<Reference>;

// Whether `variant` has computed this reference too; or has agreed, on another draw, with one that
// has.
bool may_borrow(const ReferenceCache& cache, const Reference& wanted, const std::string& variant);

// Between cases. The variants of a point run one after another, so only the newest matter.
void trim(ReferenceCache& cache);

}  // namespace gpuhost::worker
