// --sanitize, on kernels that give the right answer in a timed run.
#include <doctest/doctest.h>

#include <deque>

#include "trust/trials.hpp"

using namespace testing;

TEST_CASE("--sanitize puts the first report and its line on the case, and passes sound kernels" *
          ALONE) {
  // Each takes seconds, nearly all of it the sanitizer starting, so they run together.
  std::deque<Trials> runs;
  const auto start = [&](const std::string& plugin, const std::string& variant,
                         const Trial& trial) {
    runs.emplace_back(plugin, std::vector{trial},
                      Setting{.options = {"--sanitize"}, .variant = variant});
  };
  start("wrong", "gpu", {"fault = 'none'"});
  start("wrong", "gpu", {"fault = 'reads_after'", "wrong", {"memcheck", "read", "wrong.cu:"}});
  start("launches", "gpu", {"how = 'race'", "wrong", {"racecheck", "launches.cu:"}});
  start("launches", "gpu", {"how = 'reads_unwritten'", "wrong", {"initcheck", "launches.cu:"}});
  start("reduction", "warp_volatile", {"n = 1000", "wrong", {"racecheck", ".cu"}});
  start("reduction", "syncwarp", {"n = 1001"});
  start("reduction", "tuned", {"n = 100003"});
  start("gemv", "tuned", {"rows = 301, cols = 77"});
  for (Trials& run : runs) CHECK(run.check().runs.at(0).text("/mode") == "sanitize");
}

TEST_CASE("a read past an odd size stays in the slack, where a timed run cannot see it") {
  check_trials("wrong", {{"fault = 'reads_after'"}});
}
