#include "analysis/fleet/outlier_evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "analysis/case_summary.hpp"

namespace gpuhost::analysis {
namespace {

// The median of a reading; zero if no record has it.
template <class Reading>
double typical(const Records& records, Reading reading) {
  std::vector<double> values;
  for (const CaseRecord* record : records) {
    if (!record->conditions) continue;
    const double value = std::invoke(reading, *record->conditions);
    if (value > 0) values.push_back(value);
  }
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

double sm_mhz(const Conditions& conditions) {
  const double before = conditions.sm_mhz_before, after = conditions.sm_mhz_after;
  return before > 0 && after > 0 ? std::min(before, after) : std::max(before, after);
}

// For each disturbance, the share of the records that saw it.
std::map<std::string, double> disturbances(const Records& records) {
  std::map<std::string, double> shares;
  const double each = 1 / static_cast<double>(records.size());
  for (const CaseRecord* record : records) {
    if (!record->conditions) continue;
    for (const std::string& cause : record->conditions->throttles) {
      shares["throttled by " + cause] += each;
    }
    if (record->conditions->other_processes > 0) shares["shared with another process"] += each;
  }
  return shares;
}

// A clock counts if it is 1% off, a temperature if it is 10 °C higher, and a disturbance if it is
// twice as frequent as on the peers.
std::vector<std::string> differing_conditions(const Records& own, const Records& peers) {
  constexpr double clock_tolerance = 0.01, temperature_tolerance_c = 10;
  std::vector<std::string> phrases;
  const auto compare_clocks = [&](const char* name, auto reading) {
    const double here = typical(own, reading), usual = typical(peers, reading);
    if (here > 0 && usual > 0 && std::fabs(here / usual - 1) > clock_tolerance) {
      phrases.push_back(fmt::format("{} clock {:.0f} MHz against {:.0f}", name, here, usual));
    }
  };
  compare_clocks("SM", sm_mhz);
  compare_clocks("memory", &Conditions::memory_mhz);

  std::map<std::string, double> usual_shares = disturbances(peers);
  for (const auto& [name, share] : disturbances(own)) {
    if (share > 2 * usual_shares[name]) phrases.push_back(name);
  }

  const auto link = [](const Records& records) {
    const double width = typical(records, &Conditions::pcie_width);
    if (width == 0) return std::string();
    return fmt::format("gen {:.0f} x{:.0f}", typical(records, &Conditions::pcie_generation), width);
  };
  const std::string own_link = link(own), usual_link = link(peers);
  if (!own_link.empty() && !usual_link.empty() && own_link != usual_link) {
    phrases.push_back(fmt::format("PCIe link {} against {}", own_link, usual_link));
  }

  const double heat = typical(own, &Conditions::temperature_c);
  const double usual_heat = typical(peers, &Conditions::temperature_c);
  if (usual_heat > 0 && heat >= usual_heat + temperature_tolerance_c) {
    phrases.push_back(fmt::format("{:.0f} °C against {:.0f}", heat, usual_heat));
  }
  return phrases;
}

template <class Setting>
std::string commonest(const Records& records, Setting setting) {
  std::map<std::string, std::size_t> counts;
  for (const CaseRecord* record : records) ++counts[setting(*record)];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace

std::vector<std::string> outlier_evidence(const Results& results, const Records& own,
                                          const Records& peers) {
  std::vector<std::string> phrases = differing_conditions(own, peers);
  const auto compare_settings = [&](const char* name, auto setting) {
    const std::string here = commonest(own, setting), usual = commonest(peers, setting);
    if (here != usual && !here.empty() && !usual.empty()) {
      phrases.push_back(fmt::format("{} {} against {}", name, here, usual));
    }
  };
  compare_settings("ECC", [&](const CaseRecord& record) {
    return device_of(results, record)->ecc ? "on" : "off";
  });
  compare_settings("driver",
                   [&](const CaseRecord& record) { return results.runs[record.run].driver; });
  if (phrases.empty()) {
    const bool recorded =
        std::ranges::any_of(own, [](const CaseRecord* one) { return one->conditions.has_value(); });
    phrases.emplace_back(recorded ? "its recorded conditions are like its peers'"
                                  : "no clocks, throttling or link were recorded");
  }
  return phrases;
}

}  // namespace gpuhost::analysis
