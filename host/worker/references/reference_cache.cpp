#include "worker/references/reference_cache.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace gpuhost::worker {

std::uint64_t Reference::present_digest() const {
  if (is_array()) return buffer.digest();
  return hash_bytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

bool Reference::was_computed_by(const std::string& variant) const {
  return digest && computed.contains({*digest, variant});
}

bool may_borrow(const ReferenceCache& cache, const Reference& wanted, const std::string& variant) {
  const auto shows_agreement = [&](const Reference& other) {
    const auto made_both = [&](const auto& entry) {
      return wanted.was_computed_by(entry.second) && other.was_computed_by(entry.second);
    };
    return other.point == wanted.point && other.key == wanted.key &&
           other.was_computed_by(variant) && std::ranges::any_of(wanted.computed, made_both);
  };
  return std::ranges::any_of(cache, shows_agreement);
}

void trim(ReferenceCache& cache) {
  constexpr std::size_t most_draws = 8, most_remembered = 32, fewest_remembered = 2;
  constexpr std::uint64_t most_bytes = 1 << 30;
  // A draw's arrays go together, since one call may have computed several.
  std::set<std::string> newest;
  for (auto one = cache.rbegin(); one != cache.rend() && newest.size() < most_draws; ++one) {
    if (one->is_array()) newest.insert(one->scope);
  }
  cache.remove_if(
      [&](const Reference& one) { return one.is_array() && !newest.contains(one.scope); });

  std::uint64_t count = 0, bytes = 0;
  for (auto one = cache.end(); one != cache.begin();) {
    if ((--one)->is_array()) continue;
    bytes += one->bytes.size();
    ++count;
    if (count > most_remembered || (bytes > most_bytes && count > fewest_remembered))
      one = cache.erase(one);
  }
}

}  // namespace gpuhost::worker
