// Plugins that use the C interface directly, and badly.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

TEST_CASE("an exception that crosses the interface is a crash, in any callback") {
  std::vector<Trial> trials;
  for (const std::string callback : {"setup", "launch", "verify", "teardown"}) {
    trials.push_back(
        {"fault = 'throws_in_" + callback + "'", "crashed", {callback, "thrown on purpose"}});
  }
  check_trials("raw", between_twins(trials));
}

TEST_CASE("a callback that fails is named, with its reason if it gave one") {
  const Ran ran = check_trials(
      "raw", between_twins({{"fault = 'fails'", "error", {"launch", "the library refused"}},
                            {"fault = 'fails_silently'", "error", {"launch"}},
                            {"fault = 'unknown_status'", "error", {"launch", "42"}},
                            {"fault = 'skips'", "skipped", {"not today"}},
                            {"fault = 'accepts_anything'", "error", {"verify", "poison"}},
                            {"fault = 'rejects_silently'", "wrong", {"no reason", "launch 1"}},
                            {"fault = 'rejects_garbled'", "wrong", {"bad "}}}));
  CHECK(!contains(ran.out + ran.err, "\x1b"));
}

TEST_CASE("a misused service makes the case an error, even if the plugin carries on") {
  check_trials("raw",
               between_twins({{"fault = 'undeclared_parameter'", "error", {"\"missing\""}},
                              {"fault = 'mistyped_parameter'", "error", {"\"fault\"", "integer"}},
                              {"fault = 'unknown_type'", "error", {"\"y\"", "type"}},
                              {"fault = 'unknown_role'", "error", {"\"y\"", "role"}},
                              {"fault = 'overflowing_size'", "skipped", {"\"y\"", "memory"}},
                              {"fault = 'borrows_twice'", "error", {"two", "\"y\""}},
                              {"fault = 'borrows_in_launch'", "error", {"setup"}}}));
}

TEST_CASE("--sanitize finds a read past an odd size, which the slack hides from a timed run") {
  check_trials("wrong", {{"fault = 'reads_after'"}});
  check_trials(
      "wrong",
      between_twins({{"fault = 'reads_after'", "wrong", {"x[1001]", "past the end"}},
                     {"fault = 'reads_after', type = 'u8'", "wrong", {"x[1001]", "past the end"}},
                     {"fault = 'writes_after'", "wrong", {"y[1001]", "past the end"}},
                     {"fault = 'swapped'", "wrong", {"y[700]"}}}),
      {.options = {"--sanitize"}});
}

TEST_CASE("--sanitize passes a plugin that relies on the alignment that it was promised") {
  check_trials("raw", {{"fault = 'needs_alignment'"}});
  check_trials("raw", {{"fault = 'needs_alignment'"}}, {.options = {"--sanitize"}});
}
