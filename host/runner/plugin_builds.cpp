#include "runner/plugin_builds.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "core/hash.hpp"
#include "core/open_file.hpp"

namespace gpuhost::runner {
namespace {

// It changes whenever the file is written or replaced. Empty if there is no file.
std::string stamp_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return "";
  return fmt::format("{} {} {} {}", file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

std::vector<std::string> files_of(const plugins::PluginInfo& plugin) {
  std::vector<std::string> files{plugin.path};
  const std::filesystem::path folder = std::filesystem::path(plugin.path).parent_path();
  for (const std::string& source : plugin.sources) files.push_back(folder / source);
  return files;
}

}  // namespace

PluginBuilds::PluginBuilds(const scenario::Plan& plan) {
  for (const scenario::Bench& bench : plan.benches) {
    const plugins::PluginInfo& plugin = bench.plugin;
    for (const std::string& path : files_of(plugin)) {
      if (!stamps_.try_emplace(path, stamp_of(path)).second) continue;
      const std::string name =
          path == plugin.path ? plugin.name : std::filesystem::path(path).filename().string();
      records_.push_back({name, path, hash_text(read_file(path)), plugin.version});
    }
  }
}

bool PluginBuilds::untouched(const plugins::PluginInfo& plugin) {
  bool all = true;
  for (const std::string& path : files_of(plugin)) all = file_untouched(path) && all;
  return all;
}

bool PluginBuilds::file_untouched(const std::string& path) {
  const std::string stamp = stamp_of(path);
  if (std::exchange(stamps_.at(path), stamp) == stamp) return true;
  const FileRecord& first = *std::ranges::find(records_, path, &FileRecord::path);
  if (!stamp.empty() && hash_text(read_file(path)) == first.hash) return false;
  throw std::runtime_error(fmt::format(
      "{} was {} during the run, which stops here so that no case is recorded under the wrong "
      "build. The cases so far are kept; start again, or put that build back and --resume.",
      path, stamp.empty() ? "removed" : "changed"));
}

}  // namespace gpuhost::runner
