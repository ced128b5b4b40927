#include "analysis/contrast.hpp"

#include <fmt/core.h>

#include "analysis/rates.hpp"
#include "core/units.hpp"

namespace gpuhost::analysis {

std::vector<std::string> contrast(const CaseRecord& record, const CaseRecord& baseline) {
  constexpr double much = 1.5;  // the least ratio of two counters that is worth a mention
  constexpr double least_conflict_share = 0.2;  // of all passes through shared memory
  std::vector<std::string> phrases;
  const auto both = [&](const char* name) {
    return std::pair(counter_of(record, name).value_or(NAN),
                     counter_of(baseline, name).value_or(NAN));
  };
  if (const auto [own, other] = both("tensor_cycles"); own == 0 && other > 0)
    phrases.emplace_back("no tensor cores, where that uses them");
  for (const auto& [name, what] : {std::pair("instructions", "instructions"),
                                   {"dram_bytes", "bytes of device memory"},
                                   {"shared_wavefronts", "passes through shared memory"}}) {
    if (const auto [own, other] = both(name); other > 0 && own >= much * other)
      phrases.push_back(fmt::format("{} times the {}", show_number(own / other), what));
  }
  if (const auto [own, other] = both("sectors_per_request"); other > 0 && own >= much * other) {
    phrases.push_back(
        fmt::format("{} sectors for each load, against {}", show_number(own), show_number(other)));
  }
  if (const auto [own, other] = both("bank_conflicts");
      own > much * other && own > least_conflict_share * both("shared_wavefronts").first) {
    phrases.push_back(fmt::format("{:.0f} bank conflicts, against {:.0f}", own, other));
  }
  if (const auto [own, other] = both("achieved_occupancy"); much * own < other)
    phrases.push_back(fmt::format("{:.0f}% occupancy, against {:.0f}%", own, other));
  if (record.activity && baseline.activity &&
      record.activity->operations > 2 * baseline.activity->operations) {
    phrases.push_back(fmt::format("{} operations, against {}", record.activity->operations,
                                  baseline.activity->operations));
  }
  return phrases;
}

}  // namespace gpuhost::analysis
