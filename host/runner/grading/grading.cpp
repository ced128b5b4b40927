#include "runner/grading/grading.hpp"

#include <fmt/core.h>

#include <random>
#include <set>

#include "analysis/score.hpp"
#include "core/statistics.hpp"
#include "runner/grading/compile_queue.hpp"
#include "runner/grading/ledger.hpp"
#include "runner/grading/records.hpp"
#include "runner/process/signals.hpp"
#include "runner/resume.hpp"
#include "runner/watched_files.hpp"

namespace gpuhost::runner {
namespace {

protocol::Request grading_request(const scenario::Bench& bench, const RunRecord& run) {
  return {.sampling = bench.sampling,
          .timeout_ns = bench.timeout_ns,
          .grading = {.precision = named<Precision>(name_of(run.precision.value())).value(),
                      .run = fmt::format("{:x}", std::random_device()())},
          .seed = run.seed};
}

class Grading {
 public:
  Grading(Batch& batch, const scenario::Plan& plan, const Targets& targets, RunRecord run,
          const ForkServer& server, GradingObserver& observer)
      : batch_(batch),
        plan_(plan),
        targets_(targets),
        server_(server),
        observer_(observer),
        run_(std::move(run)),
        request_(grading_request(plan.benches.at(0), run_)) {
    for (const DeviceRecord& gpu : targets.gpus) add_grader(gpu);
    if (graders_.empty()) add_grader(targets.cpu);
    request_.target = graders_.front().device();
  }

  void require_problem() {
    const std::optional<Submission> first = batch_.next();
    batch_.rewind();
    if (!first) return;
    const protocol::Reply reply = graders_.front().load(first->problem);
    if (reply.outcome.status == Status::ok) return;
    throw InputError(fmt::format("cannot use {}: {}{}", first->problem.given, reply.outcome.message,
                                 reply.output.empty() ? "" : "; it printed: " + reply.output));
  }

  // A file that is resumed with nothing left to do gains no run line.
  void open(const RunFileOptions& options) {
    std::vector<std::string> conflicts;
    RunRecord earlier;
    file_ = open_run_file(options, run_, plan_, [&](const results::Line& line, std::string_view) {
      if (const auto* run = std::get_if<RunRecord>(&line))
        observer_.add_earlier_run(earlier = *run);
      const auto* record = std::get_if<CaseRecord>(&line);
      if (record == nullptr) return;
      if (record->sampling && *record->sampling != request_.sampling && conflicts.empty())
        conflicts.push_back(sampling_conflict(record->bench, *record->sampling, request_.sampling));
      ledger_.add_earlier(*record, earlier);
      observer_.add_earlier(*record);
    });
    std::ranges::copy(ledger_.changed_sources(), std::back_inserter(conflicts));
    const std::int64_t left = batch_.is_list() ? count_left(conflicts) : 0;
    refuse_conflicts(file_->path, conflicts);

    const bool is_resumed = !file_->writer.earlier().runs.empty();
    if (is_resumed) run_.plan = earlier.plan;  // a merge tells a run's parts by this
    if (batch_.is_list()) run_.planned_cases = ledger_.earlier_cases() + left;
    if (!is_resumed || left > 0 || !batch_.is_list()) file_->writer.write_run(run_);
    observer_.begin(file_->path, run_);
  }

  void grade_all() {
    CompileQueue queue([this] { return next_wanted(); }, server_, request_, targets_.cpu,
                       is_measuring_);
    while (const std::optional<Prepared> prepared = queue.take()) {
      const std::string& bench = prepared->submission.problem.record.name;
      for (Grader& grader : graders_) {
        grader.release([&](const std::string& other) {
          return batch_.is_list() && other != bench && !queue.has(other);
        });
      }
      if (const std::optional<std::string> conflict = conflict_of(prepared->submission)) {
        observer_.refuse(
            fmt::format("line {} is not graded: {}", prepared->submission.line, *conflict));
      } else {
        for (const Setting& setting : settings_) grade_one(*prepared, setting);
      }
    }
    file_->writer.finish();
  }

 private:
  void add_grader(const DeviceRecord& device) {
    Grader& grader = graders_.emplace_back(server_, request_, device, targets_.cpu, is_measuring_);
    for (const scenario::Case& method : plan_.cases)
      settings_.push_back({grader, method.cache, method.timer, request_.sampling});
  }

  // ---- What a resumed file has left ----

  std::vector<int> repeats_left(const Submission& one, const Setting& setting) const {
    const std::string id = setting.id(one.problem, one.solution.record.name);
    std::vector<int> repeats;
    for (int repeat = 0; repeat < run_.repeats; ++repeat) {
      if (!ledger_.is_done(id, setting.grader.device().id, repeat)) repeats.push_back(repeat);
    }
    return repeats;
  }

  std::optional<std::string> conflict_of(const Submission& one) const {
    for (const GradedFile* file : {&one.problem, &one.solution}) {
      const std::string id =
          settings_[0].id(one.problem, file == &one.problem ? model_variant : file->record.name);
      if (ledger_.was_of_another(id, file->record))
        return fmt::format("the file {} has changed since it was graded as {}", file->given, id);
    }
    return std::nullopt;
  }

  std::optional<Submission> next_wanted() {
    while (std::optional<Submission> one = batch_.next()) {
      const auto has_more = [&](const Setting& setting) {
        return !repeats_left(*one, setting).empty();
      };
      if (conflict_of(*one) || std::ranges::any_of(settings_, has_more)) return one;
    }
    return std::nullopt;
  }

  Baseline& baseline_of(const GradedFile& problem, const Setting& setting) {
    return ledger_.baseline(setting.id(problem, model_variant), run_, setting.grader.device().id);
  }

  std::int64_t count_left(std::vector<std::string>& conflicts) {
    constexpr std::size_t most_conflicts = 10;
    std::int64_t left = 0;
    std::set<const Baseline*> counted;
    while (const std::optional<Submission> one = next_wanted()) {
      const std::optional<std::string> conflict = conflict_of(*one);
      if (conflict && conflicts.size() < most_conflicts &&
          std::ranges::count(conflicts, *conflict) == 0)
        conflicts.push_back(*conflict);
      for (const Setting& setting : settings_) {
        const std::int64_t own = std::ssize(repeats_left(*one, setting));
        const Baseline& baseline = baseline_of(one->problem, setting);
        const bool needs_model = own > 0 && one->is_readable() && counted.insert(&baseline).second;
        left += own + (needs_model ? run_.repeats - baseline.repeats : 0);
      }
    }
    batch_.rewind();
    return left;
  }

  // ---- One solution ----

  void grade_one(const Prepared& prepared, const Setting& setting) {
    const auto& [line, problem, solution] = prepared.submission;
    Baseline& baseline = baseline_of(problem, setting);
    for (const int repeat : repeats_left(prepared.submission, setting)) {
      while (prepared.submission.is_readable() && baseline.repeats < run_.repeats) {
        CaseRecord record =
            record_of(measure(problem, nullptr, setting, baseline), problem, nullptr, setting);
        record.repeat = baseline.repeats;
        ledger_.add_baseline(record, run_);
        write(record);
      }
      CaseRecord record =
          record_of(judge(prepared, setting, baseline), problem, &solution, setting);
      record.repeat = repeat;
      record.grade->line = line;
      if (record.time && !baseline.scored_ns.empty()) {
        record.grade->speed_up = median(baseline.scored_ns) /
                                 analysis::scored_ns(record.time->median_ns, record.time->call_ns);
      }
      write(record);
    }
  }

  protocol::Reply judge(const Prepared& prepared, const Setting& setting,
                        const Baseline& baseline) {
    const auto& [line, problem, solution] = prepared.submission;
    if (!problem.fault.empty()) return protocol::failed_reply(Status::error, problem.fault);
    if (!solution.fault.empty())
      return {{.status = Status::error,
               .message = solution.fault,
               .grade = Grade{.stage = GradingStage::import}}};
    if (baseline.fault) return {*baseline.fault};
    return prepared.timeout ? protocol::Reply{*prepared.timeout}
                            : measure(problem, &solution, setting, baseline);
  }

  protocol::Reply measure(const GradedFile& problem, const GradedFile* solution,
                          const Setting& setting, const Baseline& baseline) {
    observer_.start(
        setting.id(problem, solution != nullptr ? solution->record.name : model_variant));
    protocol::Reply reply = setting.grader.run(problem, solution, setting.cache, setting.timer);
    for (const std::string& warning : reply.warnings) observer_.warn(warning);
    std::vector<FileRecord> held = baseline.sources;
    held.push_back(solution != nullptr ? solution->record : problem.record);
    const auto changed = std::ranges::find_if(held, has_changed);
    if (changed == held.end()) return reply;
    std::error_code ignored;
    if (!run_.plugins.empty())
      throw file_changed(changed->path, !std::filesystem::exists(changed->path, ignored));
    return protocol::failed_reply(Status::error, changed->path + " was changed during the run");
  }

  void write(const CaseRecord& record) {
    file_->writer.write_case(record);
    observer_.add(record);
  }

  Batch& batch_;
  const scenario::Plan& plan_;
  const Targets& targets_;
  const ForkServer& server_;
  GradingObserver& observer_;
  RunRecord run_;
  protocol::Request request_;
  std::atomic<bool> is_measuring_ = false;
  std::list<Grader> graders_;
  std::vector<Setting> settings_;
  Ledger ledger_;
  std::optional<RunFile> file_;
};

}  // namespace

void grade(Batch& batch, const scenario::Plan& plan, const Targets& targets,
           const RunOptions& options, const ForkServer& server, GradingObserver& observer) {
  RunRecord run = describe_run(options.record, plan, targets, 0);
  const bool lists_files = !run.plugins.empty();
  run.plan = batch.plan();
  if (!lists_files) run.benches.clear();
  Grading grading(batch, plan, targets, std::move(run), server, observer);
  if (lists_files) grading.require_problem();
  stop_on_signals();
  grading.open(options.file);
  try {
    grading.grade_all();
  } catch (const Stopped& stop) {
    observer.finish(stop.signal);
    throw;
  }
  observer.finish(std::nullopt);
}

}  // namespace gpuhost::runner
