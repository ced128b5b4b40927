#include "runner/search/subjects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/units.hpp"
#include "plugins/file_kinds.hpp"
#include "runner/process/signals.hpp"
#include "runner/run_file.hpp"
#include "runner/search/proposals.hpp"

namespace gpuhost::runner {
namespace {

constexpr const char* nothing_to_tune =
    "there is nothing to tune: none of these variants declares values to choose from "
    "(`gpuhost list PLUGIN` shows them) or calls a kernel with @triton.autotune, so use `gpuhost "
    "run`";

using Baselines = std::set<std::pair<std::string, std::string>>;

bool is_python(const scenario::Plan& plan, const scenario::Case& planned) {
  return plugins::is_python_file(plan.benches[planned.bench].plugin.path);
}

void add_baseline_of(const scenario::Plan& plan, const scenario::Case& planned, Baselines& all) {
  const BenchRecord& bench = plan.benches[planned.bench].record;
  all.emplace(bench.baseline_holder(), bench.baseline);
}

bool is_among(const scenario::Plan& plan, const scenario::Case& planned, const Baselines& all) {
  return all.contains({plan.benches[planned.bench].record.name, variant_of(plan, planned).name});
}

// Returns whether any was `tuned`. If none was, the plan is as it was.
bool keep_with_baselines(scenario::Plan& plan,
                         const std::function<bool(const scenario::Case&)>& tuned) {
  Baselines baselines;
  for (const scenario::Case& planned : plan.cases) {
    if (tuned(planned)) add_baseline_of(plan, planned, baselines);
  }
  if (baselines.empty()) return false;
  std::erase_if(plan.cases, [&](const scenario::Case& planned) {
    return !tuned(planned) && !is_among(plan, planned, baselines);
  });
  return true;
}

// The default, unless a rule excludes it.
std::vector<Param> valid_values(const scenario::Plan& plan, const scenario::Case& planned) {
  constexpr std::int64_t effort = 1'000'000;
  const tuning::Space space = space_of(plan, planned);
  const auto found = space
                         .near(
                             tuning::Configuration(planned.tuning.size()),
                             [](const auto&) { return true; }, effort)
                         .found;
  return found ? space.values_of(*found) : planned.tuning;
}

// At most half of a budget goes on compiling the lists, in equal shares for the cases.
void survey_subject(const scenario::Plan& plan, Subject& subject, const DeviceRecord& device,
                    const RunRecord& run, WorkerPool& workers) {
  scenario::Case planned = subject.planned;
  planned.tuning = subject.surveyed_values = valid_values(plan, planned);
  protocol::Request request = request_for(plan, planned, {.device = device.id, .seed = run.seed});
  subject.survey = survey_lists(
      workers, std::move(request), device,
      {.patience_ns = run.search.value().budget_ns / 2 / static_cast<double>(plan.cases.size()),
       .seeks_hidden_lists = planned.tuning.empty()});
}

// Empty if nothing stood in the way of finding its lists.
std::string obstacle(const Survey& survey) {
  if (!survey.verdict.triton.undrivable.empty()) return survey.verdict.triton.undrivable;
  return survey.lists.empty() ? survey.verdict.outcome.message : "";
}

}  // namespace

void keep_tuned(scenario::Plan& plan) {
  const auto may_be_tuned = [&](const scenario::Case& planned) {
    return !planned.tuning.empty() || is_python(plan, planned);
  };
  if (!keep_with_baselines(plan, may_be_tuned)) throw InputError(nothing_to_tune);
}

// What is declared identifies a tuning, since which cases have lists is not known yet.
std::string tuning_hash(const scenario::Plan& plan) {
  scenario::Plan declared = plan;
  keep_with_baselines(declared, [](const scenario::Case& one) { return !one.tuning.empty(); });
  std::string text = plan_hash(declared);
  for (const scenario::Bench& bench : plan.benches) {
    for (const plugins::VariantInfo& variant : bench.plugin.variants) {
      for (const Tunable& tunable : variant.tunables) {
        text += '\n' + tunable.name;
        for (const Value& value : tunable.values) text += ' ' + show_value(value);
      }
    }
  }
  return hash_text(text);
}

Subjects find_subjects(const scenario::Plan& plan, const Targets& targets, const RunRecord& run,
                       WorkerPool& workers, const std::function<void(const std::string&)>& begins) {
  stop_on_signals();
  Subjects subjects;
  Baselines baselines;
  std::vector<Job> others;
  std::string first_obstacle;
  int with_lists = 0;
  for (const scenario::Case& planned : plan.cases) {
    for (const std::string& id : devices_for(variant_of(plan, planned), targets)) {
      Subject subject{planned, id};
      const DeviceRecord& device = targets.device(id);
      if (const auto reason = why_skipped(variant_of(plan, planned), device, targets)) {
        subject.survey.verdict = protocol::failed_reply(Status::skipped, *reason);
      } else if (is_python(plan, planned)) {
        begins(planned.id);
        survey_subject(plan, subject, device, run, workers);
      }
      const Survey& survey = subject.survey;
      if (planned.tuning.empty() && survey.lists.empty()) {
        others.push_back({&planned, id, 1});
        if (!is_python(plan, planned) || obstacle(survey).empty()) continue;
        const std::string said =
            fmt::format("no autotune list of {} is searched: {}", planned.id, obstacle(survey));
        if (first_obstacle.empty()) first_obstacle = said;
        if (survey.verdict.outcome.status != Status::skipped) subjects.warnings.push_back(said);
        continue;
      }
      if (!survey.verdict.triton.undrivable.empty())
        subjects.warnings.push_back(survey.verdict.triton.undrivable);
      if (!survey.lists.empty() && run.search.value().exhaustive)
        subject.searches_lists = with_lists++ % run.shard.count == run.shard.index;
      add_baseline_of(plan, planned, baselines);
      subjects.searched.push_back(std::move(subject));
    }
  }
  if (subjects.searched.empty() && run.shard.count == 1) {
    if (first_obstacle.empty()) throw InputError(nothing_to_tune);
    throw std::runtime_error("nothing was tuned; " + first_obstacle);
  }
  std::ranges::copy_if(others, std::back_inserter(subjects.baselines),
                       [&](const Job& job) { return is_among(plan, *job.planned, baselines); });
  return subjects;
}

}  // namespace gpuhost::runner
