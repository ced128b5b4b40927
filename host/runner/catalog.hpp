// The plugins that can be found, each described by a worker of its own.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "plugins/descriptor.hpp"
#include "plugins/search.hpp"
#include "runner/process/worker_pool.hpp"

namespace gpuhost::runner {

using Warn = std::function<void(const std::string&)>;

class Catalog {
 public:
  // `folders` come from --plugin-dir. Broken and shadowed plugins are warned of, once each.
  // `workers` is offered each worker that has loaded a Python plugin.
  Catalog(std::vector<std::string> folders, Warn warn, WorkerPool& workers)
      : folders_(std::move(folders)), warn_(std::move(warn)), workers_(workers) {}

  // The first plugin of each name, in search order.
  std::vector<plugins::PluginInfo> all();

  // By name, or by path if it holds a '/' or ends as a plugin's file does. It loads only the
  // files that may have the name, unless none of those has. Throws InputError.
  plugins::PluginInfo find(const std::string& name,
                           const std::vector<std::string>& scenario_folders = {});

 private:
  struct Description {
    plugins::PluginInfo plugin;
    std::string problem;  // empty if it loaded
  };
  const plugins::Candidates& search(const std::vector<std::string>& scenario_folders);
  // The first of each name that loads.
  std::vector<plugins::PluginInfo> load(const std::vector<std::string>& files);
  plugins::PluginInfo require_loaded(const std::string& file);
  void describe(const std::vector<std::string>& files);
  void warn_once(const std::string& message);

  std::vector<std::string> folders_;
  Warn warn_;
  WorkerPool& workers_;
  std::set<std::string> warned_;
  std::map<std::string, Description> descriptions_;
  std::map<std::vector<std::string>, plugins::Candidates> searches_;
};

}  // namespace gpuhost::runner
