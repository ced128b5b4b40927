#include "analysis/compare/pairing.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "analysis/identity.hpp"

namespace gpuhost::analysis {
namespace {

struct OnDevice {
  std::string label;
  std::string sought_by;  // its lasting_device_identity()
  CaseSummary summary;
};

std::vector<OnDevice> in_device_order(const Results& results, const Records& records) {
  std::vector<OnDevice> devices;
  for (CaseSummary& summary : summarize_case(results, records)) {
    const CaseRecord& first = *summary.repeats.front();
    const std::string& host = results.runs[first.run].host;
    devices.push_back({host.empty() ? first.device : host + ':' + first.device,
                       lasting_device_identity(results, first), std::move(summary)});
  }
  std::ranges::sort(devices, {}, [](const OnDevice& d) { return std::tie(d.label, d.sought_by); });
  return devices;
}

void pair_devices(const std::string& id, std::vector<OnDevice> before, std::vector<OnDevice> after,
                  std::vector<Pair>& pairs) {
  const bool several = before.size() > 1 || after.size() > 1;
  std::multimap<std::string_view, std::size_t> unpaired;
  for (std::size_t i = 0; i < after.size(); ++i) unpaired.emplace(after[i].sought_by, i);
  std::vector<bool> taken(after.size());
  std::vector<OnDevice*> partners;
  for (const OnDevice& device : before) {
    const auto same = unpaired.extract(device.sought_by);
    if (same) taken[same.mapped()] = true;
    partners.push_back(same ? &after[same.mapped()] : nullptr);
  }

  std::size_t spare = 0;
  const auto next_spare = [&]() -> OnDevice* {
    while (spare < after.size() && taken[spare]) ++spare;
    return spare == after.size() ? nullptr : &after[spare++];
  };
  for (std::size_t i = 0; i < before.size(); ++i) {
    OnDevice* partner = partners[i] != nullptr ? partners[i] : next_spare();
    const std::string& label = partner != nullptr ? partner->label : before[i].label;
    pairs.push_back({id, several ? label : "", std::move(before[i].summary)});
    if (partner != nullptr) pairs.back().after = std::move(partner->summary);
  }
  while (OnDevice* added = next_spare()) {
    pairs.push_back({id, several ? added->label : "", std::nullopt, std::move(added->summary)});
  }
}

}  // namespace

std::vector<Pair> pair_cases(const Results& before, const Results& after) {
  struct Lines {
    std::string id;
    Records before, after;
  };
  std::vector<Lines> by_id;
  std::unordered_map<std::string_view, std::size_t> places;
  const auto entry = [&](const CaseRecord& record) -> Lines& {
    const auto [place, is_new] = places.try_emplace(record.id, by_id.size());
    if (is_new) by_id.push_back({.id = record.id});
    return by_id[place->second];
  };
  for (const CaseRecord& record : before.cases) entry(record).before.push_back(&record);
  for (const CaseRecord& record : after.cases) entry(record).after.push_back(&record);

  std::vector<Pair> pairs;
  for (const Lines& lines : by_id) {
    pair_devices(lines.id, in_device_order(before, lines.before),
                 in_device_order(after, lines.after), pairs);
  }
  return pairs;
}

}  // namespace gpuhost::analysis
