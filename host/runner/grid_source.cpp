#include "runner/grid_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "core/input_error.hpp"
#include "plugins/file_kinds.hpp"

namespace gpuhost::runner {
namespace {

// Puts each variant's cases together. A Python variant has a process, and so a CUDA context, of its
// own, which is slow to make.
void gather_variants(std::span<Job> jobs) {
  std::map<std::uint32_t, std::size_t> places;
  for (const Job& job : jobs) places.try_emplace(job.planned->variant, places.size());
  std::ranges::stable_sort(jobs, {}, [&](const Job& job) {
    return job.device == "cpu" ? 0 : 1 + places.at(job.planned->variant);
  });
}

std::vector<Job> schedule(const scenario::Plan& plan, const Targets& targets, int repeats) {
  const std::vector<std::string> gpus = targets.gpu_ids();
  std::vector<Job> jobs;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (auto first = plan.cases.begin(); first != plan.cases.end();) {
      const auto last = std::find_if(first, plan.cases.end(), [&](const scenario::Case& one) {
        return one.bench != first->bench;
      });
      for (const std::string& gpu : gpus) {
        const std::size_t earlier = jobs.size();
        for (const scenario::Case& planned : std::span(first, last)) {
          const bool on_cpu = variant_of(plan, planned).device == DeviceKind::cpu;
          if (!on_cpu || gpu == gpus[0]) jobs.push_back({&planned, on_cpu ? "cpu" : gpu, repeat});
        }
        if (!targets.gpus.empty() &&
            plugins::is_python_file(plan.benches[first->bench].plugin.path))
          gather_variants(std::span(jobs).subspan(earlier));
      }
      first = last;
    }
  }
  return jobs;
}

}  // namespace

GridSource::GridSource(const scenario::Plan& plan, const Targets& targets, int repeats)
    : plan_(plan) {
  constexpr std::size_t most_jobs = 10'000'000;
  if (plan.cases.size() * repeats > most_jobs) {
    throw InputError(fmt::format("{} cases, {} times, are over the limit of {}", plan.cases.size(),
                                 repeats, most_jobs));
  }
  jobs_ = schedule(plan, targets, repeats);
  for (const Job& job : jobs_) ++left_in_bench(job);
}

std::size_t& GridSource::left_in_bench(const Job& job) {
  return left_[plan_.benches[job.planned->bench].record.name];
}

void GridSource::resume(const std::vector<CaseRecord>& earlier) {
  std::set<std::tuple<std::string_view, std::string_view, int>> finished;
  for (const CaseRecord& record : earlier)
    finished.emplace(record.id, record.device, record.repeat);
  std::erase_if(jobs_, [&](const Job& job) {
    const bool done = finished.contains({job.planned->id, job.device, job.repeat});
    if (done) --left_in_bench(job);
    return done;
  });
}

std::optional<Job> GridSource::next(const std::optional<std::string>& device) {
  for (std::size_t& position = positions_[device]; position < jobs_.size();) {
    const Job& job = jobs_[position++];
    if (device && job.device != device) continue;
    --left_in_bench(job);
    return job;
  }
  return std::nullopt;
}

}  // namespace gpuhost::runner
