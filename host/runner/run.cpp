#include "runner/run.hpp"

#include <fmt/core.h>

#include <future>
#include <mutex>

#include "analysis/findings/findings.hpp"
#include "runner/process/programs.hpp"
#include "runner/process/signals.hpp"
#include "runner/resume.hpp"
#include "runner/watched_files.hpp"

namespace gpuhost::runner {
namespace {

void require_runnable(const scenario::Plan& plan, const Targets& targets, const RunRecord& run) {
  if (run.mode == Mode::profile && run.planned_cases > 1) {
    throw InputError(
        fmt::format("--profile and --debug take one case, and this selects {}; choose with "
                    "--filter '^{}$' or the like (--dry-run lists them)",
                    run.planned_cases, plan.cases[0].id));
  }
  const auto on_gpu = [&](const scenario::Case& planned) {
    return variant_of(plan, planned).device == DeviceKind::cuda;
  };
  if (run.mode == Mode::sanitize && !targets.gpus.empty() &&
      std::ranges::any_of(plan.cases, on_gpu) && find_program("compute-sanitizer").empty()) {
    throw std::runtime_error(
        "--sanitize needs the CUDA toolkit's compute-sanitizer, on PATH or in CUDA_HOME");
  }
}

protocol::Request shared_request(const RunOptions& options) {
  protocol::Request request{
      .save_folder = options.save_folder,
      .seed = options.record.seed,
      .counters = options.counters.has_value(),
      .named_counters = options.counters.value_or(std::vector<std::string>())};
  if (options.record.mode == Mode::sanitize) request.task = protocol::Task::sanitize;
  if (options.record.mode == Mode::profile) request.task = protocol::Task::once;
  return request;
}

// Takes jobs from the source until it has none, and hands on each record.
struct CaseLoop {
  void run(const std::optional<std::string>& device, WorkerPool& workers) {
    int repeat = 0;
    while (const std::optional<Job> job = take(device)) {
      if (!job->keeps_process && std::exchange(repeat, job->repeat) != job->repeat)
        is_tuning ? workers.refresh() : workers.release();
      if (std::optional<JobResult> result = run_in_time(*job, workers)) record(std::move(*result));
    }
  }

  std::optional<JobResult> run_in_time(const Job& job, WorkerPool& workers) {
    try {
      const Deadline deadline(job.step ? job.step->ends_ns : INFINITY);
      return run_on_known_files(job, workers);
    } catch (const OutOfTime&) {
      workers.release();
      return std::nullopt;
    }
  }

  // A file that was rewritten with the same contents may have held others while a worker read it,
  // so the case is run again. If that keeps happening, the plugin itself is writing the file.
  JobResult run_on_known_files(const Job& job, WorkerPool& workers) {
    constexpr int most_tries = 3;
    const plugins::PluginInfo& plugin = plan.benches[job.planned->bench].plugin;
    for (int tries = 1;; ++tries) {
      const WatchedFiles::Time began = std::chrono::system_clock::now();
      JobResult result = run_job(job, plan, targets, request, workers);
      const std::lock_guard lock(mutex);
      files.admit(plugin, result.record.sources, began);
      if (files.untouched(plugin) || tries == most_tries) return result;
      workers.release_all();
    }
  }

  // Each GPU has a thread. The CPU's cases follow, since the GPUs' workers keep its cores busy.
  void run_together(WorkerPool& workers) {
    const auto run_gpu = [&](const std::string& id) {
      try {
        WorkerPool own(workers.options());
        run(id, own);
      } catch (...) {
        const std::lock_guard lock(mutex);
        abandoned = true;
        throw;
      }
    };
    std::vector<std::future<void>> threads;
    threads.reserve(targets.gpus.size());
    for (const DeviceRecord& gpu : targets.gpus)
      threads.push_back(std::async(std::launch::async, run_gpu, gpu.id));
    for (std::future<void>& thread : threads) thread.get();
    run(targets.cpu.id, workers);
  }

  std::optional<Job> take(const std::optional<std::string>& device) {
    const std::lock_guard lock(mutex);
    std::optional<Job> job = abandoned ? std::nullopt : source.next(device);
    if (!job) return job;
    throw_if_stopped();
    observer.start(*job);
    return job;
  }

  void record(JobResult result) {
    const std::lock_guard lock(mutex);
    for (const std::string& warning : result.warnings) observer.warn(warning);
    if (!result.record.candidate || is_at(result.record, Stage::final)) {
      result.record.findings =
          diagnoser.diagnose(result.record, targets.device(result.record.device));
    }
    writer.write_case(result.record);
    source.tell(result.record);
    observer.add(std::move(result.record));
  }

  const scenario::Plan& plan;
  const Targets& targets;
  protocol::Request request;
  WatchedFiles& files;
  CaseSource& source;
  results::ResultsWriter& writer;
  RunObserver& observer;
  bool is_tuning;
  analysis::Diagnoser diagnoser{};
  std::mutex mutex{};  // for all that is shared
  bool abandoned = false;
};

// A file that is resumed with nothing left to do gains no run line.
void begin_or_resume(RunFile& file, const RunRecord& run, CaseSource& source,
                     RunObserver& observer) {
  Results so_far{file.writer.earlier().runs, file.writer.earlier().cases};
  const bool resumed = !so_far.runs.empty();
  source.resume(so_far.cases);
  if (!resumed || total(source.cases_left()) > 0) {
    file.writer.write_run(run);
    so_far.runs.push_back(run);
  }
  observer.begin(file.path, std::move(so_far), resumed, source.cases_left());
}

void write_winners(const CaseSource& source, const RunRecord& run, results::ResultsWriter& writer) {
  for (BestRecord& best : source.winners()) {
    best.partial = run.search.value().exhaustive && run.shard.count > 1;
    writer.write_best(best);
  }
}

}  // namespace

void run(const scenario::Plan& plan, const Targets& targets, const RunOptions& options,
         CaseSource& source, WorkerPool& workers, RunObserver& observer) {
  WatchedFiles files(plan, options.began);
  const std::size_t planned = options.record.search ? 0 : total(source.cases_left());
  RunRecord record = describe_run(options.record, plan, targets, planned);
  record.plugins = files.records();
  require_runnable(plan, targets, record);
  stop_on_signals();

  RunFile file = open_run_file(options.file, record, plan);
  refuse_conflicts(file.path, files.resume(file.writer.earlier(), plan));
  begin_or_resume(file, record, source, observer);

  CaseLoop loop{plan,        targets,  shared_request(options),  files, source,
                file.writer, observer, record.search.has_value()};
  try {
    record.together ? loop.run_together(workers) : loop.run(std::nullopt, workers);
  } catch (const Stopped& stop) {
    observer.finish(stop.signal);
    throw;
  }

  workers.release();
  write_winners(source, record, file.writer);
  file.writer.finish();
  observer.finish(std::nullopt);
}

}  // namespace gpuhost::runner
