// Runs a scenario through the real executable, and reads its results as an outside script would.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "support/program.hpp"

// TEST_CASE("..." * ALONE): it reads times or counters, or fills the card, so tests/gpu/run gives
// it the GPU to itself.
#define ALONE doctest::test_suite("alone")

namespace testing {

// One line of a results file. Fields are named by JSON pointers, such as "/time/median_ns"; asking
// for the value of one that is absent throws, and shows the line.
class Line {
 public:
  explicit Line(const std::string& text);

  bool has(const std::string& pointer) const;
  double number(const std::string& pointer) const;
  // A string as it is, and any other value as JSON.
  std::string text(const std::string& pointer) const;
  // The length of an array, or 0 if it is absent.
  std::size_t count(const std::string& pointer) const;
  const nlohmann::json& json() const { return *json_; }

 private:
  const nlohmann::json& at(const std::string& pointer) const;

  std::shared_ptr<const nlohmann::json> json_;
};

struct CaseLine : Line {
  explicit CaseLine(const Line& line);

  double median_ns() const { return number("/time/median_ns"); }
  bool has_finding(const std::string& code) const;
  // The value of one of the plugin's own metrics. Throws if there is none of that name.
  double metric(const std::string& name) const;

  std::string id;
  std::string status;
  std::string message;
  bool as_expected;
};

struct ResultLines {
  std::vector<Line> runs;
  std::vector<CaseLine> cases;
  std::vector<Line> winners;
  bool ended = false;  // the last line is the end line

  // The first case with this id. Throws if there is none, and lists those that there are.
  const CaseLine& operator[](const std::string& id) const;
  std::vector<std::string> ids() const;
};

// Throws unless each line is whole and is JSON.
ResultLines read_result_lines(const std::filesystem::path& path);

// A finished `gpuhost run`. It has no lines if the run was refused.
struct Ran : Finished, ResultLines {};

// `gpuhost run --out TEMPORARY WORDS...`
Ran run_cases(const std::vector<std::string>& words, const Surroundings& surroundings = {});

// The same for `gpuhost tune`.
Ran tune_cases(const std::vector<std::string>& words, const Surroundings& surroundings = {});

// The same for a scenario given as text.
Ran run_scenario(const std::string& toml, const std::vector<std::string>& options = {},
                 const Surroundings& surroundings = {});

// A field of the record of GPU 0, such as "l2_bytes".
double gpu_attribute(const std::string& name);

// The folder of the plugins built from tests/fixtures.
std::filesystem::path fixtures_dir();

}  // namespace testing
