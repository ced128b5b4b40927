// `gpuhost check` on a plugin that passes every ordinary run.
#include <doctest/doctest.h>

#include <deque>

#include "trust/trials.hpp"

using namespace testing;

namespace {

struct Flaw {
  std::string name;
  std::vector<std::string> says;
};

// Checks the fixture once for each flaw, all at the same time.
void check_finds(const std::vector<Flaw>& flaws) {
  const std::vector<std::string> command{gpuhost_path(), "check", fixtures_dir() / "careless.so"};
  std::deque<Program> programs;
  for (const Flaw& flaw : flaws) {
    programs.emplace_back(command, with_fixtures({"FIXTURE_FLAW=" + flaw.name}));
  }
  for (std::size_t i = 0; i < flaws.size(); ++i) {
    const Finished checked = programs[i].wait();
    INFO(flaws[i].name, ":\n", checked.out, checked.err);
    CHECK(checked.code == (flaws[i].name == "none" ? 0 : 1));
    check_says(checked.out, flaws[i].says);
  }
}

}  // namespace

TEST_CASE("check passes a sound plugin, and reports what a weak verify lets through") {
  check_finds({{"none"},
               {"misses_first", {"y[0]"}},
               {"misses_last", {"y[16383]"}},
               {"misses_most", {"random element, y["}},
               {"misses_buffer", {"again[0]"}},
               {"accepts_zeros", {"y set to all zeros"}}});
}

TEST_CASE("check finds tails that only odd sizes have") {
  check_finds({{"drops_tail", {"n=1001", "y[1000] was never written"}},
               {"overruns_tail", {"n=1001", "y[1001]", "past the end"}}});
}

// AddressSanitizer replaces the heap whose growth the host watches.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE("check finds a leak, and says how large it is") {
  check_finds({{"leaks", {"leaks 4", "MiB"}}});
}
#endif
