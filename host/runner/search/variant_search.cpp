#include "runner/search/variant_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/case_id.hpp"
#include "core/units.hpp"

namespace gpuhost::runner {
namespace {

constexpr std::size_t fewest_finalists = 3, most_finalists = 5;

}  // namespace

VariantSearch::VariantSearch(const scenario::Plan& plan, const scenario::Case& planned,
                             std::string device, const Targets& targets, const RunRecord& run)
    : plan_(plan),
      planned_(planned),
      device_(std::move(device)),
      target_(targets.device(device_)),
      owes_a_record_(!run.search.value().exhaustive || run.shard.index == 0),
      space_(space_of(plan, planned)),
      proposals_(space_, planned.id, run, variant_of(plan, planned).compiles) {
  if (why_skipped(variant_of(plan, planned), target_, targets)) proposals_.end();
}

bool VariantSearch::owns(const CaseRecord& record) const {
  return record.candidate && record.device == device_ &&
         record.id == planned_.id + configuration_name(record.tuning);
}

SearchStep VariantSearch::step_for(const tuning::Configuration& configuration, Stage stage) const {
  SearchStep step{planned_, {stage}, plan_.benches[planned_.bench].timeout_ns};
  step.configured.tuning = space_.values_of(configuration);
  step.configured.id += configuration_name(step.configured.tuning);
  step.candidate.is_default = step.configured.tuning == planned_.tuning;
  return step;
}

Job VariantSearch::job_for(SearchStep step, int repeat) const {
  const auto held = std::make_shared<const SearchStep>(std::move(step));
  return {&held->configured, device_, repeat, held};
}

void VariantSearch::compile_ahead(CompilerPool& compilers) {
  for (const tuning::Configuration& configuration : proposals_.ahead()) {
    if (compiling_.contains(configuration)) continue;
    const SearchStep step = step_for(configuration, Stage::trial);
    compiling_[configuration] = compilers.compile(request_for(plan_, step.configured, {}), target_);
  }
}

// One slow compilation would otherwise leave the device and the other cores idle. The default goes
// first, so that it is never skipped as another's twin.
tuning::Configuration VariantSearch::first_compiled() {
  using namespace std::chrono_literals;
  const std::deque<tuning::Configuration>& ahead = proposals_.ahead();
  while (tried_ > 0) {
    for (const tuning::Configuration& configuration : ahead) {
      if (compiling_.at(configuration).wait_for(0s) == std::future_status::ready)
        return configuration;
    }
    std::this_thread::sleep_for(1ms);
  }
  return ahead.front();
}

void VariantSearch::await_code(const tuning::Configuration& configuration, SearchStep& step) {
  protocol::Reply reply = compiling_.extract(configuration).mapped().get();
  if (reply.outcome.status != Status::ok) {
    step.settled = std::move(reply);
    return;
  }
  if (reply.code == 0) return;
  step.candidate.code = fmt::format("{:016x}", reply.code);
  const auto twin = by_code_.find(step.candidate.code);
  if (twin == by_code_.end()) return;
  step.candidate.same_code_as = twin->second->tuning;
  step.settled = protocol::failed_reply(
      Status::skipped, "it has the same code as " + show_values(twin->second->tuning));
}

std::optional<Job> VariantSearch::next_trial(CompilerPool& compilers) {
  if (proposals_.ahead().empty()) {
    proposals_.end();
    if (!owes_a_record_) return std::nullopt;
    SearchStep step = step_for(tuning::Configuration(planned_.tuning.size()), Stage::trial);
    step.settled = protocol::failed_reply(Status::error, "its rules exclude every configuration");
    return job_for(std::move(step), 0);
  }
  const bool compiles = variant_of(plan_, planned_).compiles;
  if (compiles) compile_ahead(compilers);
  const tuning::Configuration configuration =
      compiles ? first_compiled() : proposals_.ahead().front();
  SearchStep step = step_for(configuration, Stage::trial);
  if (compiles) await_code(configuration, step);
  if (const CaseRecord* best = leader()) step.pace_ns = best->time->median_ns;
  if (longest_trial_ns_ > 0) {
    // One that takes so much longer than all before it cannot win, and has probably hung.
    constexpr double least_timeout_ns = 2e9, leeway = 5;
    step.timeout_ns =
        std::min(step.timeout_ns, std::max(least_timeout_ns, leeway * longest_trial_ns_));
  }
  trial_began_ns_ = device::now_ns();
  return job_for(std::move(step), 0);
}

bool VariantSearch::end_trials() {
  proposals_.end();
  return !std::exchange(compiling_, {}).empty();
}

void VariantSearch::tell_trial(const CaseRecord& record) {
  ++tried_;
  owes_a_record_ = false;
  const std::string& code = record.candidate->code;
  const CaseRecord& measured =
      code.empty() ? record : *by_code_.try_emplace(code, &record).first->second;
  if (const std::optional<tuning::Configuration> configuration = space_.find(record.tuning)) {
    proposals_.tell(*configuration, analysis::has_fair_time(measured)
                                        ? std::optional(measured.time->median_ns)
                                        : std::nullopt);
    if (analysis::has_fair_time(record)) ranking_.emplace(record.time->median_ns, &record);
  }
  if (record.status == Status::ok && trial_began_ns_ > 0)
    longest_trial_ns_ = std::max(longest_trial_ns_, device::now_ns() - trial_began_ns_);
}

void VariantSearch::tell(const CaseRecord& record) {
  CaseRecord& kept = records_.emplace_back(record);
  if (kept.time) kept.time->drop_samples();
  finals_left_.reset();
  if (kept.candidate->stage == Stage::trial) return tell_trial(kept);
  if (analysis::has_fair_time(kept)) return;
  std::erase_if(ranking_, [&](const auto& entry) { return entry.second->id == kept.id; });
}

// A trial's few samples may misjudge by a few percent. The default is there to be compared with.
analysis::Records VariantSearch::finalists() const {
  constexpr double within_reach = 1.03;
  analysis::Records chosen;
  for (const auto& [time, trial] : ranking_) {
    const bool contends =
        chosen.size() < fewest_finalists ||
        (chosen.size() < most_finalists && time <= within_reach * ranking_.begin()->first);
    if (contends || trial->candidate->is_default) chosen.push_back(trial);
  }
  return chosen;
}

const std::vector<Job>& VariantSearch::finals_left() const {
  if (finals_left_) return *finals_left_;
  std::set<std::pair<std::string_view, int>> made;
  for (const CaseRecord& record : records_) made.emplace(record.id, record.repeat);
  const analysis::Records chosen = finalists();
  std::vector<Job>& jobs = finals_left_.emplace();
  for (int repeat = 1; repeat <= analysis::final_repeats; ++repeat) {
    const std::size_t first = (repeat - 1) * chosen.size() / analysis::final_repeats;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const CaseRecord& trial = *chosen[(first + i) % chosen.size()];
      if (made.contains({trial.id, repeat})) continue;
      jobs.push_back(job_for(step_for(space_.find(trial.tuning).value(), Stage::final), repeat));
    }
  }
  return jobs;
}

std::size_t VariantSearch::jobs_left() const {
  const std::size_t trials = std::max<std::size_t>(proposals_.left(), owes_a_record_ ? 1 : 0);
  return trials > 0 ? trials + most_finalists * analysis::final_repeats : finals_left().size();
}

const CaseRecord* VariantSearch::leader() const {
  return ranking_.empty() ? nullptr : ranking_.begin()->second;
}

std::optional<BestRecord> VariantSearch::best() const {
  analysis::Records records;
  for (const CaseRecord& record : records_) records.push_back(&record);
  if (records.empty()) return std::nullopt;
  return analysis::best_of(analysis::summarize_search(records), &target_);
}

}  // namespace gpuhost::runner
