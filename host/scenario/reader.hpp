// Reads the scenario files of one run, and validates their benches against the plugins.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "scenario/draft.hpp"

namespace gpuhost::scenario {

class Reader {
 public:
  Reader(const PluginLookup& find_plugin, const std::vector<std::string>& finding_codes,
         Problems& problems)
      : find_plugin_(find_plugin), finding_codes_(finding_codes), problems_(problems) {}

  // A plugin's file stands for a scenario of one bench, which names it and nothing else.
  FileRecord read_file(const std::string& path);

  std::vector<Draft>& drafts() { return drafts_; }

  // False if a mistake hid a bench or its plugin.
  bool knows_all_plugins() const { return knows_all_plugins_; }

 private:
  // What a file's benches inherit from it.
  struct Context {
    std::filesystem::path folder;
    std::vector<std::string> plugin_dirs;
    Measure measure;
    Display display;
  };

  void read_document(const Node& root, Context context, FileRecord& record);
  void read_bench(const Node& table, const Context& context);
  void check_bench_keys(const Node& table, const plugins::PluginInfo& plugin);
  const plugins::PluginInfo& read_plugin(const Node& node, const Context& context);
  void name_bench(const Node& table, Draft& draft);

  const PluginLookup& find_plugin_;
  const std::vector<std::string>& finding_codes_;
  Problems& problems_;
  std::vector<Draft> drafts_;
  std::map<std::string, std::string> places_;  // by bench name
  // A look-up starts a process, so each file makes it once. A failure is kept as its message.
  std::map<std::string, std::variant<plugins::PluginInfo, std::string>> plugins_;
  SweepAllowance allowance_;
  bool knows_all_plugins_ = true;
};

}  // namespace gpuhost::scenario
