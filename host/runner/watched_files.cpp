#include "runner/watched_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <utility>

#include "core/open_file.hpp"

namespace gpuhost::runner {
namespace {
namespace fs = std::filesystem;

// It changes whenever the file is written or replaced. Empty if there is no file.
std::string stamp_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return "";
  return fmt::format("{} {} {} {}", file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

std::string path_of(const plugins::PluginInfo& plugin, const std::string& source) {
  return fs::path(plugin.users_path()).parent_path() / source;
}

// It may have moved with its plugin, or with its scenario. Empty if it is gone.
std::string find_again(const scenario::Bench& bench, const FileRecord& source) {
  std::string path = path_of(bench.plugin, source.name);
  for (std::size_t slash = 0; stamp_of(path).empty(); ++slash) {
    slash = source.path.find('/', slash);
    if (slash == std::string::npos) return "";
    path = bench.folder + source.path.substr(slash);
  }
  return path;
}

}  // namespace

std::runtime_error file_changed(const std::string& path, bool is_gone) {
  return std::runtime_error(fmt::format(
      "{} was {} during the run, which stops here so that no case is recorded under the wrong "
      "file. The cases so far are kept; start again, or put that file back and --resume.",
      path, is_gone ? "removed" : "changed"));
}

// A file that has changed since a worker began gets no stamp: the worker may have read it before.
WatchedFiles::File& WatchedFiles::watch(const plugins::PluginInfo& plugin, const std::string& path,
                                        Time since) {
  std::map<std::string, File>& files = files_[plugin.path];
  if (const auto known = files.find(path); known != files.end()) return known->second;
  const std::string stamp = changed_since(path, since) ? "" : stamp_of(path);
  return files[path] = {hash_file(path), stamp};
}

WatchedFiles::WatchedFiles(const scenario::Plan& plan, Time since) {
  for (const scenario::Bench& bench : plan.benches) {
    const plugins::PluginInfo& plugin = bench.plugin;
    if (!files_.try_emplace(plugin.path).second) continue;
    const auto add = [&](const std::string& name, const std::string& path) {
      File& file = watch(plugin, path, since);
      if (!std::exchange(file.is_in_run_record, true)) records_.push_back({name, path, file.hash});
    };
    const std::size_t first = records_.size();
    // A build is the run's own copy, so what becomes of its sources now cannot reach a case.
    std::ranges::copy(plugin.built_from, std::back_inserter(records_));
    if (plugin.built_from.empty()) add("", plugin.path);
    records_[first].name = plugin.name;
    records_[first].version = plugin.version;
    for (const std::string& source : plugin.sources)
      add(fs::path(source).filename(), path_of(plugin, source));
  }
}

std::vector<std::string> WatchedFiles::resume(const Results& earlier, const scenario::Plan& plan) {
  std::map<std::string, const scenario::Bench*> benches;
  for (const scenario::Bench& bench : plan.benches) benches[bench.record.name] = &bench;
  std::set<std::string> conflicts;
  for (const CaseRecord& record : earlier.cases) {
    if (!benches.contains(record.bench)) continue;
    const scenario::Bench& bench = *benches.at(record.bench);
    for (const FileRecord& source : record.sources) {
      const std::string path = find_again(bench, source);
      if (path.empty()) {
        conflicts.insert(
            fmt::format("the file {} was part of the earlier run, and is gone", source.path));
      } else if (watch(bench.plugin, path, Time::max()).hash != source.hash) {
        conflicts.insert(fmt::format("the file {} has changed", path));
      }
    }
  }
  return {conflicts.begin(), conflicts.end()};
}

void WatchedFiles::admit(const plugins::PluginInfo& plugin, std::vector<FileRecord>& sources,
                         Time since) {
  std::vector<FileRecord> own;
  for (const FileRecord& source : sources) {
    const std::string path = path_of(plugin, source.name);
    if (stamp_of(path).empty()) continue;
    if (const File& file = watch(plugin, path, since); !file.is_in_run_record)
      own.push_back({source.name, path, file.hash});
  }
  sources = std::move(own);
}

bool WatchedFiles::untouched(const plugins::PluginInfo& plugin) {
  bool all = true;
  for (auto& [path, file] : files_.at(plugin.path)) {
    const std::string stamp = stamp_of(path);
    if (std::exchange(file.stamp, stamp) == stamp && !stamp.empty()) continue;
    all = false;
    if (!stamp.empty() && hash_file(path) == file.hash) continue;
    throw file_changed(path, stamp.empty());
  }
  return all;
}

}  // namespace gpuhost::runner
