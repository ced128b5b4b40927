#include "analysis/searches.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "analysis/compare/comparison.hpp"
#include "analysis/group_by.hpp"
#include "analysis/identity.hpp"
#include "core/case_id.hpp"
#include "core/statistics.hpp"

namespace gpuhost::analysis {
namespace {

Finalist fold_finals(const Records& records) {
  Finalist finalist{.record = records.front()};
  for (const CaseRecord* record : records) {
    if (is_at(*record, Stage::final)) finalist.repeats.push_back(record);
    if (is_at(*record, Stage::sustained)) finalist.load = record;
    if (disqualifies(*record) && !finalist.disqualified()) finalist.record = record;
  }
  if (finalist.disqualified() || std::ssize(finalist.repeats) < final_repeats) return finalist;
  for (const CaseRecord* record : finalist.repeats)
    finalist.medians_ns.push_back(record->time->median_ns);
  finalist.median_ns = median(finalist.medians_ns);
  return finalist;
}

// A finalist ties with the winner unless the test of `gpuhost compare`, with no threshold, finds it
// slower.
void mark_ties(std::vector<Finalist>& finalists) {
  std::vector<Medians> pairs;
  for (std::size_t i = 1; i < finalists.size() && finalists[i].qualified(); ++i) {
    pairs.push_back({timed_repeats(finalists[0].repeats), timed_repeats(finalists[i].repeats),
                     finalists[0].record->device == "cpu" ? DeviceKind::cpu : DeviceKind::cuda});
  }
  const std::vector<Ratio> ratios = estimate_ratios(pairs, 0);
  for (std::size_t i = 0; i < ratios.size(); ++i)
    finalists[i + 1].tied = ratios[i].low <= 1 && ratios[i].shift != Shift::slower;
}

// The case that stands for a search with no winner.
CaseRecord without_winner(const SearchSummary& search, bool ended) {
  const auto failure =
      std::ranges::find_if(search.trials, [](const CaseRecord* one) { return failed(*one); });
  CaseRecord record = !search.finalists.empty()        ? *search.finalists[0].record
                      : failure != search.trials.end() ? **failure
                                                       : search.first();
  record.time.reset();
  record.findings.clear();
  record.tuning.clear();
  record.autotuned.clear();
  if (search.skipped()) return record;
  if (!ended) {
    record.status = Status::skipped;
    record.message = "its search has not ended";
    return record;
  }
  if (!failed(record)) record.status = Status::wrong;
  record.message =
      "no configuration passed" + (record.message.empty() ? "" : "; one: " + record.message);
  record.as_expected = false;
  return record;
}

bool is_decided(const Finalist& one) { return one.qualified() || one.disqualified(); }

// Only an exhaustive search is split between shards. A shard that was dealt none of its
// configurations still leaves a run line, so the runs show which shards are present.
bool lacks_shards(const Results& results, const SearchSummary& search) {
  const RunRecord& own = results.runs.at(search.first().run);
  if (!own.search || !own.search->exhaustive || own.shard.count == 1) return false;
  std::set<int> present;
  for (const RunRecord& run : results.runs) {
    if (run.plan == own.plan && run.shard.count == own.shard.count) present.insert(run.shard.index);
  }
  return std::ssize(present) < own.shard.count || results.merged_with_gaps || !results.complete;
}

// Once a case's autotune lists are searched, a tuning runs the case with all their winners
// together. Whether this is the record of such a run.
bool confirms_winners(const Results& results, const CaseRecord& record,
                      const std::vector<SearchSummary>& searches) {
  if (record.candidate || !results.runs.at(record.run).search) return false;
  const std::string of_its_lists = record.id + list_name("", 0);
  return std::ranges::any_of(searches, [&](const SearchSummary& search) {
    return search.winner() != nullptr && search.id.starts_with(of_its_lists);
  });
}

std::vector<CaseRecord> cases_for(const SearchSummary& search, bool ended) {
  std::vector<CaseRecord> cases;
  if (const Finalist* winner = search.winner()) {
    if (winner->record->candidate->autotuner) return cases;
    for (const CaseRecord* record : winner->repeats) cases.push_back(*record);
  } else {
    cases.push_back(without_winner(search, ended));
  }
  for (CaseRecord& record : cases) {
    record.id = search.id;
    record.candidate.reset();
  }
  return cases;
}

}  // namespace

bool has_fair_time(const CaseRecord& record) { return has_time(record) && !record.time->reuse; }

// A sustained load may be skipped for reasons that are no fault of the configuration's, such as a
// card that stays below its power cap. So there only a wrong result or a crash counts.
bool disqualifies(const CaseRecord& record) {
  if (!is_at(record, Stage::sustained)) return !has_fair_time(record);
  return record.status == Status::wrong || record.status == Status::crashed;
}

std::optional<double> Finalist::sustained_ns() const {
  if (load == nullptr || !has_fair_time(*load)) return std::nullopt;
  return load->time->median_ns;
}

std::size_t SearchSummary::winning_trial() const {
  if (winner() == nullptr) return 0;
  const auto trial = std::ranges::find(trials, winner()->record->id, &CaseRecord::id);
  return trial == trials.end() ? 0 : trial - trials.begin() + 1;
}

const Finalist* SearchSummary::winner() const {
  return !finalists.empty() && finalists[0].qualified() ? finalists.data() : nullptr;
}

const Finalist* SearchSummary::default_finalist() const {
  const auto found = std::ranges::find_if(finalists, [](const Finalist& one) {
    return one.qualified() && one.record->candidate->is_default;
  });
  return found == finalists.end() ? nullptr : &*found;
}

bool SearchSummary::skipped() const {
  return finalists.empty() &&
         std::ranges::count(trials, Status::skipped, &CaseRecord::status) == std::ssize(trials);
}

SearchSummary summarize_search(const Records& candidates) {
  SearchSummary search{untuned_id(*candidates.front())};
  Records finals;
  for (const CaseRecord* record : candidates) {
    const bool is_final = is_at(*record, Stage::final) || is_at(*record, Stage::sustained);
    (is_final ? finals : search.trials).push_back(record);
  }
  for (const Records& repeats : group_by(finals, std::mem_fn(&CaseRecord::id)))
    search.finalists.push_back(fold_finals(repeats));
  std::ranges::stable_sort(search.finalists, {}, [](const Finalist& one) {
    return std::pair(!one.qualified(), one.median_ns);
  });
  mark_ties(search.finalists);
  return search;
}

std::vector<SearchSummary> summarize_searches(const Results& results) {
  Records candidates = addresses(results.candidates.empty() ? results.cases : results.candidates);
  std::erase_if(candidates, [](const CaseRecord* record) { return !record->candidate; });
  const auto search_of = [&](const CaseRecord& record) {
    const bool sharded = results.runs.at(record.run).shard.count > 1;
    return untuned_id(record) + '\n' + model_identity(results, record) + '\n' +
           (sharded ? "" : record.device);
  };
  std::vector<SearchSummary> searches;
  for (const Records& records : group_by(candidates, search_of))
    searches.push_back(summarize_search(records));
  return searches;
}

bool searches_have_ended(const Records& candidates) {
  const auto has_ended = [](const Records& own) {
    const SearchSummary search = summarize_search(own);
    return search.skipped() ||
           (search.winner() != nullptr && std::ranges::all_of(search.finalists, is_decided));
  };
  const auto search_of = [](const CaseRecord& one) { return untuned_id(one) + '\n' + one.device; };
  return !candidates.empty() && std::ranges::all_of(group_by(candidates, search_of), has_ended);
}

std::optional<BestRecord> best_of(const SearchSummary& search, const DeviceRecord* device) {
  const Finalist* winner = search.winner();
  if (winner == nullptr) return std::nullopt;
  const CaseRecord& record = *winner->record;
  BestRecord best{.id = search.id,
                  .bench = record.bench,
                  .plugin = record.plugin,
                  .variant = record.variant,
                  .params = record.params,
                  .defaults = record.defaults,
                  .device = record.device,
                  .device_name = device != nullptr ? device->name : "",
                  .tuning = record.tuning,
                  .time = {winner->median_ns, winner->medians_ns},
                  .tried = std::ssize(search.trials)};
  for (const Finalist& finalist : search.finalists) {
    if (finalist.tied) best.ties.push_back(finalist.record->tuning);
  }
  best.partial = !std::ranges::all_of(search.finalists, is_decided);
  best.template_arguments = record.candidate->template_arguments;
  best.autotuner = record.candidate->autotuner;
  if (!best.autotuner) return best;
  Records tried = search.trials;
  for (const Finalist& finalist : search.finalists) tried.push_back(finalist.record);
  for (const CaseRecord* one : tried) {
    if (failed(*one) && !one->cause) best.wrong.push_back(one->tuning);
  }
  return best;
}

std::optional<OpenEnum<SearchEnd>> ending_of(const Results& results, const SearchSummary& search) {
  for (const BestRecord& stored : results.winners | std::views::reverse) {
    if (stored.id == search.id && stored.device == search.first().device && stored.ended)
      return stored.ended;
  }
  // A merge makes its best lines anew.
  const std::optional<SearchSettings>& settings = results.runs.at(search.first().run).search;
  const bool is_listed = settings && (settings->exhaustive || search.first().candidate->autotuner);
  if (is_listed && settings->budget_ns == 0 && results.complete) return SearchEnd::exhausted;
  return std::nullopt;
}

std::vector<BestRecord> winners_of(const Results& results) {
  std::vector<BestRecord> winners;
  for (const SearchSummary& search : summarize_searches(results)) {
    std::optional<BestRecord> best = best_of(search, device_of(results, search.first()));
    if (!best) continue;
    best->partial = best->partial || lacks_shards(results, search);
    best->ended = ending_of(results, search);
    winners.push_back(std::move(*best));
  }
  for (const BestRecord& stored : results.winners) {
    const auto same_search = [&](const BestRecord& best) {
      return best.id == stored.id && best.device_name == stored.device_name;
    };
    const auto known = std::ranges::find_if(winners, same_search);
    if (known == winners.end()) {
      winners.push_back(stored);
    } else if (known->partial && stored.partial && stored.time.median_ns < known->time.median_ns) {
      *known = stored;
    }
  }
  return winners;
}

void fold_searches(Results& results) {
  const std::vector<SearchSummary> searches = summarize_searches(results);
  if (searches.empty()) return;
  std::map<const CaseRecord*, std::vector<CaseRecord>> stand_ins;
  for (const SearchSummary& search : searches)
    stand_ins[&search.first()] = cases_for(search, results.complete);
  // A case with autotune lists is run again if their searches were resumed, with the new winners.
  std::map<std::string, const CaseRecord*> latest;
  std::set<const CaseRecord*> outdated;
  for (const CaseRecord& record : results.cases) {
    if (!confirms_winners(results, record, searches)) continue;
    const std::string key = record.id + '\n' + device_identity(results, record);
    outdated.insert(std::exchange(latest[key], &record));
  }
  std::vector<CaseRecord> cases;
  for (CaseRecord& record : results.cases) {
    if (outdated.contains(&record)) continue;
    if (const auto found = stand_ins.find(&record); found != stand_ins.end())
      std::ranges::move(found->second, std::back_inserter(cases));
    (record.candidate ? results.candidates : cases).push_back(std::move(record));
  }
  results.cases = std::move(cases);
}

std::optional<std::string> why_winners_fail(const Results& folded) {
  const std::vector<SearchSummary> searches = summarize_searches(folded);
  for (const CaseRecord& record : folded.cases) {
    if (failed(record) && confirms_winners(folded, record, searches))
      return record.id + " fails with all its winners together, so nothing is exported";
  }
  return std::nullopt;
}

}  // namespace gpuhost::analysis
