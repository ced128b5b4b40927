#include "runner/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "plugins/file_kinds.hpp"
#include "plugins/install_paths.hpp"

namespace gpuhost::runner {
namespace {

constexpr std::size_t most_at_once = 16;  // workers, when many plugins are described

// A library loads in a moment, so one that hangs is given up soon. An interpreter is slow to start,
// and its imports have a limit of their own.
double load_timeout_ns(const std::string& file) {
  return plugins::is_python_file(file) ? start_timeout_ns
                                       : timeout_from("GPUHOST_LOAD_TIMEOUT", 10);
}

}  // namespace

void Catalog::warn_once(const std::string& message) {
  if (warned_.insert(message).second) warn_(message);
}

void Catalog::describe(const std::vector<std::string>& files) {
  std::deque<std::pair<std::string, std::unique_ptr<WorkerLink>>> pending;
  const auto finish_oldest = [&] {
    auto& [file, worker] = pending.front();
    const protocol::Reply reply = worker->receive(load_timeout_ns(file));
    Description& description = descriptions_[file] = {reply.plugin, reply.outcome.message};
    description.plugin.path = file;
    if (reply.outcome.status == Status::ok) {
      if (plugins::is_python_file(file)) workers_.adopt(file, std::move(worker));
    } else if (!reply.output.empty()) {
      description.problem += "; it printed: " + reply.output;
    }
    pending.pop_front();
  };
  for (const std::string& file : files) {
    if (descriptions_.contains(file)) continue;
    if (pending.size() == most_at_once) finish_oldest();
    try {
      const Invocation invocation = invocation_for(file);
      const bool echo = workers_.options().echo && plugins::is_python_file(file);
      pending.emplace_back(file, std::make_unique<WorkerLink>(invocation, echo));
      pending.back().second->send({.task = protocol::Task::describe, .plugin = file});
    } catch (const InputError& error) {
      descriptions_[file].problem = error.what();
    }
  }
  while (!pending.empty()) finish_oldest();
}

const plugins::Candidates& Catalog::search(const std::vector<std::string>& scenario_folders) {
  if (!searches_.contains(scenario_folders)) {
    searches_[scenario_folders] = plugins::find_candidates(folders_, scenario_folders);
  }
  const plugins::Candidates& candidates = searches_.at(scenario_folders);
  for (const std::string& warning : candidates.warnings) warn_once(warning);
  return candidates;
}

std::vector<plugins::PluginInfo> Catalog::load(const std::vector<std::string>& files) {
  describe(files);
  std::vector<plugins::PluginInfo> loaded;
  for (const std::string& file : files) {
    const auto& [plugin, problem] = descriptions_.at(file);
    const auto first = std::ranges::find(loaded, plugin.name, &plugins::PluginInfo::name);
    if (!problem.empty()) {
      warn_once(fmt::format("cannot use {}: {}", file, problem));
    } else if (first != loaded.end()) {
      warn_once(
          fmt::format("the plugin \"{}\" in {} is shadowed by {}", plugin.name, file, first->path));
    } else {
      loaded.push_back(plugin);
    }
  }
  return loaded;
}

plugins::PluginInfo Catalog::require_loaded(const std::string& file) {
  describe({file});
  const auto& [plugin, problem] = descriptions_.at(file);
  if (problem.empty()) return plugin;
  if (plugins::is_kernel_file(file)) throw LocatedError(problem);
  throw InputError(fmt::format("cannot use {}: {}", file, printable(problem)));
}

std::vector<plugins::PluginInfo> Catalog::all() { return load(search({}).files); }

plugins::PluginInfo Catalog::find(const std::string& name,
                                  const std::vector<std::string>& scenario_folders) {
  if (name.find('/') != std::string::npos || plugins::is_loadable_file(name)) {
    return require_loaded(std::filesystem::absolute(name));
  }
  const plugins::Candidates& candidates = search(scenario_folders);
  std::vector<std::string> likely = candidates.files;
  std::erase_if(likely,
                [&](const std::string& file) { return !plugins::may_be_named(file, name); });
  for (const plugins::PluginInfo& plugin : load(likely)) {
    if (plugin.name == name) return plugin;
  }

  std::vector<std::string> names;
  for (const plugins::PluginInfo& plugin : load(candidates.files)) {
    if (plugin.name == name) return plugin;
    names.push_back(plugin.name);
  }
  for (const std::string& file : likely) {
    if (!std::filesystem::path(file).filename().string().starts_with(name + '.')) continue;
    throw InputError(fmt::format("there is no plugin \"{}\"; the one in {} is named \"{}\"", name,
                                 file, require_loaded(file).name));
  }
  if (plugins::has_bundled_source(name))
    throw InputError(fmt::format("the plugin \"{}\" is not built yet; run scripts/build", name));
  const std::string where =
      nearest_name(name, names) ? "" : " in " + join(candidates.folders, ", ");
  throw InputError(
      fmt::format("there is no plugin \"{}\"{}{}", name, where, suggestion(name, names)));
}

}  // namespace gpuhost::runner
