#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/findings/findings.hpp"
#include "analysis/group_by.hpp"
#include "core/strings.hpp"
#include "report/model/configurations.hpp"
#include "report/model/contents.hpp"
#include "report/model/fleet_sections.hpp"
#include "report/model/grades.hpp"
#include "report/model/labels.hpp"
#include "report/model/search_section.hpp"

namespace gpuhost::report {
namespace {

using Benches = std::vector<BenchRows>;

// Names a case, and its device if the id alone could mean several.
class CaseNamer {
 public:
  explicit CaseNamer(const Results& results) : with_host_(several_hosts(results)) {
    std::set<std::string> gpus;
    for (const CaseRecord& record : results.cases) {
      if (record.device != "cpu") gpus.insert(record.device);
    }
    with_device_ = with_host_ || gpus.size() > 1;
  }

  std::string operator()(const Row& row) const {
    if (!with_device_) return row.record->id;
    return row.record->id + " on " + device_label(row.run->host, row.record->device, with_host_);
  }

 private:
  bool with_host_;
  bool with_device_ = false;
};

struct FindingGroup {
  const Finding* example = nullptr;
  const Row* example_row = nullptr;
  std::size_t cases = 0;
  std::vector<std::pair<std::string, std::vector<std::string>>> variants_by_bench = {};

  void add(const Row& row) {
    ++cases;
    if (variants_by_bench.empty() || variants_by_bench.back().first != row.record->bench) {
      variants_by_bench.push_back({row.record->bench, {}});
    }
    add_once(variants_by_bench.back().second, row.record->variant);
  }
};

Item finding_item(const FindingGroup& group, const CaseNamer& name) {
  const Finding& finding = *group.example;
  const std::string title = analysis::finding_title(finding.code);
  Item item{
      {title == finding.code ? title : fmt::format("{} [{}]", title, finding.code), Tone::warning}};
  item.finding_code = finding.code;
  if (group.cases > 1) {
    std::vector<std::string> places;
    places.reserve(group.variants_by_bench.size());
    for (const auto& [bench, variants] : group.variants_by_bench) {
      places.push_back(fmt::format("{} ({})", bench, first_few(variants, 2)));
    }
    item.lines.push_back(
        {fmt::format("{} cases in {}", group.cases, first_few(places, 3)), Tone::faint});
  }
  item.lines.push_back({name(*group.example_row) + ": " + finding.text});
  if (!finding.remedy.empty()) item.lines.push_back({"Remedy: " + finding.remedy});
  return item;
}

// One entry for each code, however many cases raised it, and the gravest first.
Section findings_section(const Benches& benches, const CaseNamer& name) {
  std::vector<FindingGroup> groups;
  std::map<std::string_view, std::size_t> places;
  for (const BenchRows& bench : benches) {
    for (const Row& row : bench.rows) {
      for (const auto& [finding, record] : row.findings) {
        const auto [place, is_new] = places.try_emplace(finding->code, groups.size());
        if (is_new) groups.push_back({finding, &row});
        groups[place->second].add(row);
      }
    }
  }
  std::ranges::stable_sort(groups, {}, [](const FindingGroup& group) {
    return analysis::finding_rank(group.example->code);
  });
  Section section{.title = "Findings"};
  for (const FindingGroup& group : groups) section.items.push_back(finding_item(group, name));
  return section;
}

Section unexpected_section(const Benches& benches, const CaseNamer& name, SummaryOptions options) {
  Section section{.title = "Not as expected"};
  for (const BenchRows& bench : benches) {
    for (const Row& row : bench.rows) {
      if (row.as_expected) continue;
      const Text title{name(row) + ": " + name_of(row.record->status), Tone::bad};
      Item item{.title = title, .case_id = row.record->id};
      if (options.with_messages) item.lines = complaints(row);
      for (Text& line : item.lines) line.tone = Tone::plain;
      section.items.push_back(std::move(item));
    }
  }
  cut_to(section, options.most_listed, "case");
  return section;
}

Section skipped_section(const Benches& benches, const CaseNamer& name, std::size_t most) {
  std::vector<const Row*> skipped;
  for (const BenchRows& bench : benches) {
    for (const Row& row : bench.rows) {
      if (row.record->status == Status::skipped) skipped.push_back(&row);
    }
  }
  auto groups = analysis::group_by(skipped, [](const Row& row) { return row.record->message; });
  std::ranges::stable_sort(groups, std::greater(), [](const auto& rows) { return rows.size(); });
  Section section{.title = "Skipped"};
  for (const std::vector<const Row*>& rows : groups) {
    const Row& first = *rows.front();
    Text title{name(first), Tone::faint};
    if (rows.size() > 1) title.text = fmt::format("{} cases, such as {}", rows.size(), title.text);
    const std::string& reason = first.record->message;
    section.items.push_back({title, {{reason.empty() ? "no reason was given" : reason}}});
  }
  cut_to(section, most, "reason");
  return section;
}

Text verdict_on_cases(const Results& results, const Benches& benches) {
  std::map<Status, std::size_t> counts;
  std::size_t cases = 0, unexpected = 0;
  for (const BenchRows& bench : benches) {
    for (const Row& row : bench.rows) {
      ++cases;
      ++counts[row.record->status];
      if (!row.as_expected) ++unexpected;
    }
  }
  if (cases == 0) return {"No cases.", Tone::warning};
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(status)));
  const std::string tally = fmt::format("{}: {}. ", counted(cases, "case"), join(parts, ", "));
  const std::string incomplete = "The results are incomplete.";
  if (unexpected > 0) {
    return {fmt::format("{}{} not as expected.{}", tally, unexpected,
                        results.complete ? "" : " " + incomplete),
            Tone::bad};
  }
  if (!results.complete) return {tally + incomplete, Tone::warning};
  if (counts[Status::skipped] == cases) return {tally + "Nothing ran.", Tone::warning};
  return {tally + "All as expected.", Tone::good};
}

}  // namespace

std::vector<Section> summary_sections(const Results& results, const Benches& benches,
                                      SummaryOptions options) {
  const CaseNamer name(results);
  const std::size_t most_listed = options.most_listed;
  std::vector<Section> sections = {findings_section(benches, name)};
  if (options.with_searches) {
    for (const analysis::SearchSummary& search : shown_searches(results))
      sections.push_back(search_section(results, benches, search));
  }
  for (const analysis::Fleet& fleet : analysis::compare_devices(results)) {
    sections.push_back(spread_section(fleet, most_listed));
    sections.push_back(outliers_section(fleet, most_listed));
  }
  sections.push_back(skipped_section(benches, name, most_listed));
  sections.push_back(unexpected_section(benches, name, options));
  sections.push_back(score_section(analysis::score_of(results)));
  std::erase_if(sections, [](const Section& section) {
    return section.items.empty() && section.table.rows.empty();
  });
  return sections;
}

Text verdict(const Results& results, const Benches& benches) {
  Text line = verdict_on_cases(results, benches);
  std::size_t wrong = 0;
  for (const analysis::SearchSummary& search : shown_searches(results)) {
    wrong +=
        static_cast<std::size_t>(std::ranges::count_if(configurations_of(search), &Tried::wrong));
  }
  if (wrong == 0) return line;
  line.text += fmt::format(" In tuning, {} gave a wrong result.", counted(wrong, "configuration"));
  if (line.tone == Tone::good) line.tone = Tone::warning;
  return line;
}

}  // namespace gpuhost::report
