#include "runner/search/variant_search.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "core/open_file.hpp"

namespace gpuhost::runner {
namespace {

// A trial's few samples may misjudge by a few percent. So the finals take the best few, and some
// more if their trials were within reach of the best.
constexpr std::size_t fewest_finalists = 3, most_finalists = 5;
constexpr double within_reach = 1.03;

// A kernel file says which they are. A plugin that was built from source is read for them.
std::vector<std::string> template_arguments(const Candidates& candidates) {
  std::vector<std::string> names;
  if (candidates.list != nullptr) return names;
  std::string source;
  for (const FileRecord& file : candidates.bench().plugin.built_from) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(file.path, ignored)) source += read_file(file.path);
  }
  for (const Tunable& tunable : candidates.variant().tunables) {
    if (tunable.is_template_argument || tuning::declares_template_parameter(source, tunable.name))
      names.push_back(tunable.name);
  }
  return names;
}

}  // namespace

VariantSearch::VariantSearch(Candidates candidates, const RunRecord& run)
    : candidates_(std::move(candidates)),
      trials_(candidates_, run),
      template_arguments_(template_arguments(candidates_)) {}

void VariantSearch::tell(const CaseRecord& record) {
  CaseRecord& kept = records_.emplace_back(record);
  if (kept.time) kept.time->drop_samples();
  finals_left_.reset();
  if (is_at(kept, Stage::trial)) return trials_.tell(kept);
  if (analysis::disqualifies(kept)) trials_.disqualify(kept.id);
}

analysis::SearchSummary VariantSearch::summary() const {
  analysis::Records records;
  for (const CaseRecord& record : records_) records.push_back(&record);
  return analysis::summarize_search(records);
}

// The default is there to be compared with. One that was a finalist before the search was resumed
// stays one.
analysis::Records VariantSearch::finalists() const {
  std::set<std::string_view> begun;
  for (const CaseRecord& record : records_) {
    if (is_at(record, Stage::final)) begun.insert(record.id);
  }
  analysis::Records chosen;
  const Trials::Ranking& ranking = trials_.ranking();
  for (const auto& [time, trial] : ranking) {
    const bool contends =
        chosen.size() < fewest_finalists ||
        (chosen.size() < most_finalists && time <= within_reach * ranking.begin()->first);
    if (contends || trial->candidate->is_default || begun.contains(trial->id))
      chosen.push_back(trial);
  }
  return chosen;
}

SearchStep VariantSearch::step_for(const CaseRecord& trial, Stage stage) const {
  return candidates_.step(candidates_.space.find(trial.tuning).value(), stage);
}

// Null once a finalist has passed without one, which shows that no configuration is right on signed
// inputs, or that there are none.
std::shared_ptr<const SignedTest> VariantSearch::signed_test() const {
  SignedTest test{.short_timeout_ns = trials_.timeout_ns()};
  for (const CaseRecord& one : records_) {
    if (one.repeat != 1) continue;
    if (one.status == Status::ok && !one.signed_draw) return nullptr;
    test.counts = test.counts || one.signed_draw || one.message.starts_with(when_signed);
  }
  if (!test.counts) {
    // The quickest may all share one short cut, so the slowest are asked first.
    for (const auto& [time, trial] : trials_.ranking() | std::views::reverse)
      test.witnesses.push_back(step_for(*trial, Stage::final).configured);
  }
  return std::make_shared<const SignedTest>(std::move(test));
}

std::vector<Job> VariantSearch::bursts_left() const {
  std::set<std::pair<std::string_view, int>> made;
  for (const CaseRecord& record : records_) made.emplace(record.id, record.repeat);
  const std::shared_ptr<const SignedTest> test = signed_test();
  const analysis::Records chosen = finalists();
  std::vector<Job> jobs;
  for (int repeat = 1; repeat <= analysis::final_repeats; ++repeat) {
    const std::size_t first = (repeat - 1) * chosen.size() / analysis::final_repeats;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const CaseRecord& trial = *chosen[(first + i) % chosen.size()];
      if (made.contains({trial.id, repeat})) continue;
      SearchStep step = step_for(trial, Stage::final);
      step.candidate.template_arguments = template_arguments_;
      if (repeat == 1) step.signed_test = test;
      jobs.push_back(candidates_.job(std::move(step), repeat));
    }
  }
  return jobs;
}

// The winner's load shows whether the card reaches its power cap, which launches under
// `shortest_ns` never do. A finalist that is `out_of_reach` is left out, since a cap slows a clock
// by less than that.
std::vector<Job> VariantSearch::loads_left() const {
  constexpr double shortest_ns = 10e3, out_of_reach = 1.5;
  if (records_.empty() || candidates_.target.kind != DeviceKind::cuda ||
      candidates_.bench().sampling.load == Load::sustained)
    return {};
  const analysis::SearchSummary search = summary();
  const analysis::Finalist* winner = search.winner();
  const auto qualified = static_cast<std::size_t>(
      std::ranges::count_if(search.finalists, &analysis::Finalist::qualified));
  const auto is_near = [&](const analysis::Finalist& one) {
    return one.median_ns < out_of_reach * winner->median_ns;
  };
  if (qualified < 2 || winner->median_ns < shortest_ns || !is_near(search.finalists[1])) return {};
  if (winner->load != nullptr && !winner->sustained_ns()) return {};
  std::vector<Job> jobs;
  for (const analysis::Finalist& one : std::span(search.finalists).first(qualified)) {
    const bool compares = &one < winner + fewest_finalists || &one == search.default_finalist();
    if (!compares || !is_near(one) || one.load != nullptr) continue;
    SearchStep step = step_for(*one.record, Stage::sustained);
    step.needs_power_cap = &one == winner;
    jobs.push_back(candidates_.job(std::move(step), analysis::final_repeats + 1));
    jobs.back().keeps_process = true;
  }
  return jobs;
}

// They are not cached for a case with autotune lists, since they pin the other lists' leaders,
// which may have changed.
const std::vector<Job>& VariantSearch::finals_left() const {
  if (finals_left_ && candidates_.subject.survey.lists.empty()) return *finals_left_;
  finals_left_ = bursts_left();
  if (finals_left_->empty()) finals_left_ = loads_left();
  return *finals_left_;
}

std::size_t VariantSearch::jobs_left() const {
  const std::size_t trials = trials_.left();
  return trials > 0 ? trials + most_finalists * analysis::final_repeats : finals_left().size();
}

const CaseRecord* VariantSearch::leader() const {
  return trials_.ranking().empty() ? nullptr : trials_.ranking().begin()->second;
}

std::optional<BestRecord> VariantSearch::best() const {
  if (records_.empty()) return std::nullopt;
  std::optional<BestRecord> best = analysis::best_of(summary(), &candidates_.target);
  if (best) best->ended = trials_.ending();
  return best;
}

}  // namespace gpuhost::runner
