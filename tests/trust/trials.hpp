// Runs fixtures through the real executable, and holds each case to a status and a message.
#pragma once

#include <string>
#include <vector>

#include "support/cases.hpp"

namespace testing {

// True in gpu_tests, and false in trust_tests.
bool on_gpu();

// Where the fixtures are on the search path. Tests of the CPU see no GPU, even if there is one.
Surroundings with_fixtures(const std::vector<std::string>& environment = {});

// Checks that `text` holds each of `parts`.
void check_says(const std::string& text, const std::vector<std::string>& parts);

// False of a zombie, which an orphan stays in a container whose first process reaps nothing.
bool is_alive(int pid);

// Keys for [measure] that end a case after a few launches, however slow the machine is.
std::string few_launches(int count = 10);

struct Trial {
  std::string params;             // as in an inline table: "fault = 'nan', n = 3"
  std::string status = "ok";      // or a choice, such as "wrong|crashed"
  std::vector<std::string> says;  // parts of the message
  std::string measure;            // keys for [bench.measure], in the same form as `params`
};

struct Setting {
  std::string measure = few_launches();
  std::vector<std::string> options;
  std::vector<std::string> environment;
  std::string variant = on_gpu() ? "gpu" : "cpu";
};

// A scenario with one bench for each trial, which expects the trial's status.
std::string scenario_of(const std::string& plugin, const std::vector<Trial>& trials,
                        const Setting& setting = {});

// A run that starts at once, so that several can go on together.
class Trials {
 public:
  Trials(const std::string& plugin, const std::vector<Trial>& trials, const Setting& setting = {});

  int pid() const { return program_.pid(); }
  std::filesystem::path results_path() const { return folder_.path() / "results.jsonl"; }

  // Waits for the run, and checks nothing.
  Ran wait();
  // Waits, and checks each case. They are returned in the order of the trials.
  Ran check();

 private:
  std::vector<std::string> command(const std::string& plugin, const Setting& setting) const;

  TempDir folder_;
  std::vector<Trial> trials_;
  bool timed_;
  Program program_;
};

Ran check_trials(const std::string& plugin, const std::vector<Trial>& trials,
                 const Setting& setting = {});

// The trials with a correct case before, between and after them.
std::vector<Trial> between_twins(const std::vector<Trial>& trials);

}  // namespace testing
