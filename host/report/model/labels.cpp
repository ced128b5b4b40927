#include "report/model/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/strings.hpp"
#include "core/units.hpp"

namespace gpuhost::report {

std::string first_few(std::vector<std::string> names, std::size_t most) {
  if (names.size() <= most + 1) return join(names, ", ");
  const std::size_t more = names.size() - most;
  names.resize(most);
  return fmt::format("{} and {} more", join(names, ", "), more);
}

void cut_to(Section& section, std::size_t most, const std::string& noun) {
  if (section.items.size() <= most) return;
  section.footnotes.push_back("and " + counted(section.items.size() - most, "more " + noun));
  section.items.resize(most);
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

std::string show_param(const Value& value) {
  constexpr std::int64_t kibi = 1024, least_shortened = 64 * kibi;
  const auto* integer = std::get_if<std::int64_t>(&value);
  if (integer == nullptr || *integer < least_shortened) return show_value(value);
  const bool power_of_two = (*integer & (*integer - 1)) == 0;
  if (!power_of_two && *integer % (kibi * kibi) != 0) return show_value(value);
  std::int64_t count = *integer;
  const char* suffix = "";
  for (const char* larger : {"Ki", "Mi", "Gi", "Ti"}) {
    if (count % kibi != 0) break;
    count /= kibi;
    suffix = larger;
  }
  return fmt::format("{}{}", count, suffix);
}

std::string show_percent(double share) {
  const double percent = 100 * share;
  return fmt::format("{:.{}f}%", percent, std::fabs(percent) < 9.95 ? 1 : 0);
}

bool several_hosts(const Results& results) {
  return std::ranges::any_of(
      results.runs, [&](const RunRecord& run) { return run.host != results.runs.front().host; });
}

std::string device_label(const std::string& host, const std::string& device, bool with_host) {
  const std::string name = device == "cpu" ? "CPU" : "GPU " + device;
  return with_host ? host + " " + name : name;
}

std::string report_title(const Results& results) {
  std::vector<std::string> titles;
  for (const RunRecord& run : results.runs) {
    for (const FileRecord& scenario : run.scenarios) {
      if (!scenario.name.empty()) add_once(titles, scenario.name);
    }
  }
  return titles.empty() ? "gpuhost results" : first_few(titles, 5);
}

}  // namespace gpuhost::report
