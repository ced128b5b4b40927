#include "trust/trials.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace testing {
namespace {

std::string status_list(const std::string& choices) {
  std::string list;
  std::istringstream stream(choices);
  for (std::string status; std::getline(stream, status, '|');) {
    list += (list.empty() ? "'" : ", '") + status + "'";
  }
  return "[" + list + "]";
}

bool is_timed(const std::vector<std::string>& options) {
  return std::ranges::none_of(options, [](const std::string& option) {
    return option == "--sanitize" || option == "--profile";
  });
}

}  // namespace

bool on_gpu() {
  return std::filesystem::canonical("/proc/self/exe").filename().string().starts_with("gpu_");
}

Surroundings with_fixtures(const std::vector<std::string>& environment) {
  Surroundings surroundings;
  surroundings.environment = {"GPUHOST_PLUGIN_PATH=" + fixtures_dir().string()};
  if (!on_gpu()) surroundings.environment.emplace_back("CUDA_VISIBLE_DEVICES=");
  for (const std::string& setting : environment) surroundings.environment.push_back(setting);
  return surroundings;
}

void check_says(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    CHECK_MESSAGE(contains(text, part), "no \"", part, "\" in: ", text);
  }
}

bool is_alive(int pid) {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), stat);
  return !stat.empty() && !contains(stat, ") Z ");
}

std::string few_launches(int count) {
  const std::string number = std::to_string(count);
  // Emptying a server's last-level cache takes far longer than a fixture's launch.
  return std::string(on_gpu() ? "" : "cache = 'warm'\n") + "min_launches = " + number +
         "\nmin_samples = " + number + "\nmax_samples = " + number + "\n";
}

std::string scenario_of(const std::string& plugin, const std::vector<Trial>& trials,
                        const Setting& setting) {
  std::ostringstream toml;
  toml << "[measure]\n" << setting.measure << "\n";
  for (std::size_t i = 0; i < trials.size(); ++i) {
    toml << "[[bench]]\nname = 'trial" << i << "'\nplugin = '" << plugin << "'\n"
         << "variants = ['" << setting.variant << "']\n"
         << "expect = { " << setting.variant << " = " << status_list(trials[i].status) << " }\n";
    if (!trials[i].params.empty()) toml << "params = { " << trials[i].params << " }\n";
    if (!trials[i].measure.empty()) toml << "measure = { " << trials[i].measure << " }\n";
  }
  return toml.str();
}

Trials::Trials(const std::string& plugin, const std::vector<Trial>& trials, const Setting& setting)
    : trials_(trials),
      timed_(is_timed(setting.options)),
      program_(command(plugin, setting), with_fixtures(setting.environment)) {}

std::vector<std::string> Trials::command(const std::string& plugin, const Setting& setting) const {
  const std::string scenario = folder_.write("trials.toml", scenario_of(plugin, trials_, setting));
  std::vector<std::string> words{gpuhost_path(), "run", scenario, "--out", results_path()};
  words.insert(words.end(), setting.options.begin(), setting.options.end());
  return words;
}

Ran Trials::wait() {
  const Finished finished = program_.wait();
  REQUIRE_MESSAGE(std::filesystem::exists(results_path()), finished.err);
  return {finished, read_result_lines(results_path())};
}

Ran Trials::check() {
  Ran ran = wait();
  CHECK(ran.ended);
  REQUIRE_MESSAGE(ran.cases.size() == trials_.size(), ran.err);
  for (std::size_t i = 0; i < trials_.size(); ++i) {
    const CaseLine& line = ran.cases[i];
    INFO(line.id, " is ", line.status, ": ", line.message);
    CHECK(line.text("/bench") == "trial" + std::to_string(i));
    CHECK_MESSAGE(contains(trials_[i].status, line.status), "expected ", trials_[i].status);
    CHECK(line.has("/time") == (timed_ && line.status == "ok"));
    if (line.status != "ok") CHECK(!line.message.empty());
    check_says(line.message, trials_[i].says);
  }
  const auto skipped = [](const CaseLine& line) { return line.status == "skipped"; };
  CHECK_MESSAGE(ran.code == (std::ranges::all_of(ran.cases, skipped) ? 3 : 0), ran.err);
  return ran;
}

Ran check_trials(const std::string& plugin, const std::vector<Trial>& trials,
                 const Setting& setting) {
  return Trials(plugin, trials, setting).check();
}

std::vector<Trial> between_twins(const std::vector<Trial>& trials) {
  std::vector<Trial> all(1);
  for (const Trial& trial : trials) all.insert(all.end(), {trial, Trial{}});
  return all;
}

}  // namespace testing
