#include "report/model/search_section.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/group_by.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/model/configurations.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {

using analysis::Finalist, analysis::SearchSummary;

std::string fate_of(const CaseRecord& record) {
  if (!record.candidate->same_code_as.empty()) return "had the same code as another";
  if (record.cause == OpenEnum(Cause::compiler)) {
    if (record.status == Status::timeout) return "hung the compiler";
    return record.status == Status::crashed ? "crashed the compiler" : "did not compile";
  }
  if (record.cause == OpenEnum(Cause::resources)) return "asked too much of the device";
  switch (record.status) {
    case Status::ok:
      return analysis::has_fair_time(record) ? "" : "had no time that can be trusted";
    case Status::wrong:
      return "gave a wrong result";
    case Status::crashed:
      return "crashed";
    case Status::timeout:
      return "hung";
    case Status::error:
      return "had an error";
    case Status::skipped:
      break;
  }
  return "did not apply";
}

namespace {

std::string gain_over(double ratio, const std::string& other, double other_ns) {
  return fmt::format("{:.2f}× as fast as {} ({})", ratio, other, show_duration(other_ns));
}

std::string gain_over_default(const SearchSummary& search) {
  if (search.first().candidate->autotuner) return "";
  const Finalist* first = search.default_finalist();
  if (first == nullptr) return "the default is excluded, or did not pass";
  if (first == search.winner()) return "it is the default";
  return gain_over(first->median_ns / search.winner()->median_ns, "the default", first->median_ns);
}

// Empty if the search has no baseline but itself.
std::string gain_over_baseline(const std::vector<BenchRows>& benches, const SearchSummary& search) {
  const CaseRecord& winner = *search.winner()->record;
  for (const BenchRows& bench : benches) {
    if (bench.bench.name != winner.bench) continue;
    for (const Row& row : bench.rows) {
      const bool ours = row.record->id == search.id && row.record->tuning == winner.tuning &&
                        row.record->device == winner.device;
      if (!ours || !row.time || row.time->baseline == nullptr) continue;
      if (row.time->baseline->id == search.id) return "";
      const double ratio = row.time->speed_up.value_or(1);
      return gain_over(ratio, "the baseline, " + row.time->baseline->variant,
                       ratio * row.time->median_ns);
    }
  }
  return "";
}

// Whether the winner's lead in a burst holds at the card's power cap. A lead counts if it is 2% or
// more, and is lost if under a third of it is left.
std::vector<Text> under_sustained_load(const SearchSummary& search) {
  constexpr double least_gain = 0.02, kept_share = 1.0 / 3;
  const Finalist& winner = *search.winner();
  const std::optional<double> own_ns = winner.sustained_ns();
  if (!own_ns) return {};
  std::vector<Text> lines;
  for (const Finalist& other : search.finalists) {
    const std::optional<double> other_ns = other.sustained_ns();
    if (!other.qualified() || !other_ns) continue;
    const double in_burst = other.median_ns / winner.median_ns - 1,
                 loaded = *other_ns / *own_ns - 1;
    const bool is_lost = in_burst >= least_gain && loaded < kept_share * in_burst;
    if (!is_lost && loaded > -least_gain) continue;
    const std::string values = show_values(other.record->tuning);
    lines.push_back(
        {fmt::format("{}: at the power cap it takes {}, and that one {}",
                     is_lost ? fmt::format("its gain over {} is only in a burst", values)
                             : fmt::format("{} is ahead under a sustained load", values),
                     show_duration(*own_ns), show_duration(*other_ns)),
         Tone::warning});
  }
  if (lines.empty())
    lines.push_back(
        {fmt::format("it holds at the card's power cap, in {}", show_duration(*own_ns))});
  const auto waited = [](const Finalist& one) {
    return one.sustained_ns() && !one.load->time->gated;
  };
  if (std::ranges::any_of(search.finalists, waited))
    lines.push_back({"under that load the card also waited for the host", Tone::faint});
  return lines;
}

std::string course_of(const Results& results, const SearchSummary& search) {
  constexpr const char* reasons[] = {"none was left to try", "the gains had stopped",
                                     "the budget ran out", "no more were found"};
  std::vector<std::string> parts;
  if (const std::size_t trial = search.winning_trial(); trial != 0)
    parts.push_back(fmt::format("it came at trial {}", trial));
  const auto ended = analysis::ending_of(results, search);
  if (const std::optional<SearchEnd> known = ended ? named<SearchEnd>(ended->name()) : std::nullopt)
    parts.push_back(fmt::format("the search ended since {}", reasons[static_cast<int>(*known)]));
  return join(parts, ", and ");
}

Item winner_item(const std::vector<BenchRows>& benches, const SearchSummary& search,
                 const Results& results) {
  const Finalist* winner = search.winner();
  if (winner == nullptr && !results.complete) return {{"No winner yet", Tone::warning}};
  if (winner == nullptr) return {{"No winner: no configuration passed", Tone::bad}};
  Item item{{fmt::format("Winner: {}, in {}", show_values(winner->record->tuning),
                         show_duration(winner->median_ns)),
             Tone::good}};
  for (const std::string& gain : {gain_over_default(search), gain_over_baseline(benches, search)}) {
    if (!gain.empty()) item.lines.push_back({gain});
  }
  if (const auto ties = std::ranges::count_if(search.finalists, &Finalist::tied); ties > 0)
    item.lines.push_back({fmt::format("a tie: {} cannot be told from it", counted(ties, "other"))});
  std::ranges::move(under_sustained_load(search), std::back_inserter(item.lines));
  if (const std::string course = course_of(results, search); !course.empty())
    item.lines.push_back({course, Tone::faint});
  return item;
}

// One for each cause, the commonest first.
void add_failures(Section& section, const SearchSummary& search) {
  analysis::Records lost = search.trials;
  for (const Finalist& finalist : search.finalists) lost.push_back(finalist.record);
  std::erase_if(lost, [](const CaseRecord* record) { return fate_of(*record).empty(); });
  std::vector<analysis::Records> groups = analysis::group_by(lost, fate_of);
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.size(); });
  for (const analysis::Records& group : groups) {
    const CaseRecord& first = *group.front();
    const Text title{fmt::format("{} {}", group.size(), fate_of(first)),
                     first.status == Status::skipped ? Tone::faint : Tone::warning};
    Item& item = section.items.emplace_back(Item{title});
    // A list is its author's own choice, so each entry to take out of it is named.
    const bool names_all = first.candidate->autotuner && failed(first);
    for (const CaseRecord* record : group) {
      item.lines.push_back({(group.size() > 1 && !names_all ? "such as " : "") +
                            show_values(record->tuning) +
                            (record->message.empty() ? "" : ": " + record->message)});
      if (!names_all) break;
    }
  }
}

Table finalists_table(const SearchSummary& search) {
  constexpr std::size_t most_listed = 10;  // of a search that many shards made
  std::vector<const Finalist*> listed;
  for (const Finalist& finalist : search.finalists) {
    const bool near = listed.size() < most_listed || &finalist == search.default_finalist();
    if (finalist.qualified() && near) listed.push_back(&finalist);
  }
  Table table;
  const auto add = [&](Column column, const std::function<std::string(const Finalist&)>& show) {
    std::vector<Text> cells(listed.size());
    for (std::size_t i = 0; i < listed.size(); ++i) cells[i].text = show(*listed[i]);
    table.add(std::move(column), std::move(cells));
  };
  add({"finalist", Role::key, false}, [&](const Finalist& one) {
    const bool is_default = one.record->candidate->is_default;
    if (&one == search.winner()) return is_default ? "winner, default" : "winner";
    if (one.tied) return is_default ? "tie, default" : "tie";
    return is_default ? "default" : "runner-up";
  });
  add({"median"}, [](const Finalist& one) { return show_duration(one.median_ns); });
  add({"spread"}, [](const Finalist& one) {
    const auto [least, most] = std::ranges::minmax(one.medians_ns);
    return "±" + show_percent((most - least) / 2 / one.median_ns);
  });
  add({"behind"}, [&](const Finalist& one) {
    return &one == listed[0] ? "" : show_percent(one.median_ns / listed[0]->median_ns - 1);
  });
  add({"sustained"}, [](const Finalist& one) {
    const std::optional<double> time = one.sustained_ns();
    return time ? show_duration(*time) : "";
  });
  for (const std::string& tunable : tunables_of(configurations_of(search))) {
    add({tunable}, [&](const Finalist& one) {
      return Tried{.record = one.record}.setting(tunable).value_or("");
    });
  }
  return table;
}

}  // namespace

std::vector<SearchSummary> shown_searches(const Results& results) {
  std::vector<SearchSummary> searches = analysis::summarize_searches(results);
  std::erase_if(searches, [](const SearchSummary& search) { return search.skipped(); });
  return searches;
}

Section search_section(const Results& results, const std::vector<BenchRows>& benches,
                       const SearchSummary& search) {
  Section section{
      .title = "Tuning " + search.id,
      .facts = fmt::format("{} tried on {}", counted(search.trials.size(), "configuration"),
                           device_label("", search.first().device, false)),
      .items = {winner_item(benches, search, results)},
      .table = finalists_table(search)};
  if (const std::optional<Autotuner>& list = search.first().candidate->autotuner)
    section.facts += fmt::format(", at the key ({})", list->key);
  add_failures(section, search);
  return section;
}

}  // namespace gpuhost::report
