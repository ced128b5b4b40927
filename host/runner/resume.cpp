#include "runner/resume.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "analysis/identity.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"

namespace gpuhost::runner {
namespace {

enum class FileKind { scenario, plugin };

std::vector<FileRecord> absent_from(const std::vector<FileRecord>& others,
                                    const std::vector<FileRecord>& files, bool by_name) {
  std::set<std::pair<std::string, std::string>> known;
  for (const FileRecord& file : others) known.emplace(by_name ? file.name : "", file.hash);
  std::vector<FileRecord> absent;
  std::ranges::copy_if(files, std::back_inserter(absent), [&](const FileRecord& file) {
    return !known.contains({by_name ? file.name : "", file.hash});
  });
  return absent;
}

// Files are told apart by their contents, so that one which has only moved is the same file.
void compare_files(FileKind kind, const std::vector<FileRecord>& before,
                   const std::vector<FileRecord>& now, std::vector<std::string>& conflicts) {
  const char* noun = kind == FileKind::plugin ? "plugin" : "scenario";
  const auto label = [&](const FileRecord& file) {
    const bool is_source = file.path.ends_with('/' + file.name);
    return fmt::format("the {} {}", is_source ? "file" : noun,
                       file.path.empty() ? file.name : file.path);
  };
  const bool by_name = kind == FileKind::plugin;  // or two sources could swap their contents
  std::vector<FileRecord> gone = absent_from(now, before, by_name);
  for (const FileRecord& file : absent_from(before, now, by_name)) {
    const auto old = std::ranges::find_if(gone, [&](const FileRecord& other) {
      return other.path == file.path || other.name == file.name;
    });
    if (old == gone.end()) {
      conflicts.push_back(label(file) + " was not part of the earlier run");
    } else {
      conflicts.push_back(label(file) + " has changed");
      gone.erase(old);
    }
  }
  for (const FileRecord& file : gone) {
    conflicts.push_back(label(file) + " was part of the earlier run, and is not now");
  }
}

std::string gpus_of(const RunRecord& run) {
  std::vector<std::string> gpus;
  for (const DeviceRecord& device : run.devices) {
    if (device.kind == DeviceKind::cuda) gpus.push_back(device.id + " (" + device.name + ")");
  }
  return gpus.empty() ? "none" : join(gpus, ", ");
}

std::vector<std::string> run_conflicts(const RunRecord& before, const RunRecord& now) {
  std::vector<std::string> conflicts;
  const auto compare = [&](const char* what, const auto& was, const auto& is) {
    if (was != is) conflicts.push_back(fmt::format("the {} was {}, and is now {}", what, was, is));
  };
  const auto command = [](const RunRecord& run) -> std::string {
    if (run.precision) return "grade";
    return !run.search ? "run" : run.search->exhaustive ? "tune --exhaustive" : "tune";
  };
  const auto show = [](Shard shard) { return fmt::format("{}/{}", shard.index, shard.count); };

  // A grading checks each case's own files instead, and may gain cases unless it is sharded.
  const bool are_gradings = before.precision && now.precision;
  if (are_gradings) {
    compare("precision", name_of(*before.precision), name_of(*now.precision));
  } else {
    compare_files(FileKind::scenario, before.scenarios, now.scenarios, conflicts);
    compare_files(FileKind::plugin, before.plugins, now.plugins, conflicts);
  }
  compare("seed", before.seed, now.seed);
  compare("shard", show(before.shard), show(now.shard));
  compare("number of repeats", before.repeats, now.repeats);
  compare("mode", name_of(before.mode), name_of(now.mode));
  compare("command", command(before), command(now));
  // A search compares each time with those before it.
  if (before.search && now.search) compare("GPU", gpus_of(before), gpus_of(now));
  if (before.plan == now.plan || command(before) != command(now)) return conflicts;
  if (!are_gradings) {
    conflicts.emplace_back("the selected cases have changed: give the same --filter and --set");
  } else if (now.shard.count > 1) {
    conflicts.emplace_back("the list of solutions has changed, and so has each shard's part of it");
  }
  return conflicts;
}

}  // namespace

std::vector<std::string> resume_conflicts(const Results& earlier, const RunRecord& now,
                                          const scenario::Plan& plan) {
  for (const RunRecord& before : earlier.runs) {
    std::vector<std::string> conflicts = run_conflicts(before, now);
    if (!conflicts.empty()) return conflicts;
  }
  std::map<std::string, const Sampling*> asked;
  for (const scenario::Bench& bench : plan.benches) asked[bench.record.name] = &bench.sampling;
  for (const CaseRecord& record : earlier.cases) {
    const auto bench = asked.find(record.bench);
    if (!record.sampling || bench == asked.end()) continue;
    Sampling was = *record.sampling;
    if (record.candidate) was.load = bench->second->load;  // a search sets each stage's load
    if (was != *bench->second) return {sampling_conflict(record.bench, was, *bench->second)};
  }
  return {};
}

std::string sampling_conflict(const std::string& bench, const Sampling& was, const Sampling& now) {
  return fmt::format("the sampling settings of {} were {}, and are now {}: give the same --set",
                     bench, analysis::sampling_unlike(was, now),
                     analysis::sampling_unlike(now, was));
}

void refuse_conflicts(const std::string& path, const std::vector<std::string>& conflicts) {
  if (conflicts.empty()) return;
  throw InputError(fmt::format("cannot resume {}:\n  {}\nGive another --out to start afresh.", path,
                               join(conflicts, "\n  ")));
}

}  // namespace gpuhost::runner
