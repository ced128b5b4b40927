// Faults of a plugin's host code. After each the next case runs, and earlier results stand.
#include <doctest/doctest.h>

#include <deque>

#include "trust/trials.hpp"

using namespace testing;

namespace {

const std::vector<std::string> callbacks{"setup", "launch", "verify", "teardown"};

Trial fault_in(const std::string& callback, const std::string& fault, const std::string& status,
               const std::string& cause) {
  return {"fault = '" + fault + "', in = '" + callback + "'", status, {cause, callback}};
}

// One run for each callback, all at the same time.
template <class MakeTrials>
void check_each_callback(const MakeTrials& trials_for) {
  std::deque<Trials> runs;
  for (const std::string& callback : callbacks) {
    runs.emplace_back("faults", between_twins(trials_for(callback)));
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const CaseLine& line : runs[i].check().cases) {
      INFO(line.id);
      if (line.status != "ok") check_says(line.text("/output"), {"last words in " + callbacks[i]});
    }
  }
}

}  // namespace

TEST_CASE("a segfault, an abort, an exit or an exception in any callback is named") {
  check_each_callback([](const std::string& callback) {
    // An exception from a destructor ends the process before the SDK can catch it.
    const bool caught = callback != "teardown";
    return std::vector<Trial>{
        fault_in(callback, "segfault", "crashed", "SIGSEGV"),
        fault_in(callback, "abort", "crashed", "SIGABRT"),
        fault_in(callback, "exit", "crashed", "exit(7)"),
        fault_in(callback, "exception", caught ? "error" : "crashed", "thrown on purpose")};
  });
}

TEST_CASE("an endless loop in any callback is a timeout" * ALONE) {
  check_each_callback([](const std::string& callback) {
    Trial endless = fault_in(callback, "hang", "timeout", "3.00 s");
    endless.measure = "timeout = '3s'";
    return std::vector<Trial>{endless};
  });
}

TEST_CASE("the rarer ways to die are named too") {
  check_trials("faults", between_twins({fault_in("launch", "exit_zero", "crashed", "exit(0)"),
                                        fault_in("launch", "stack_overflow", "crashed", "SIGSEGV"),
                                        fault_in("reset", "segfault", "crashed", "SIGSEGV"),
                                        fault_in("observe", "exception", "error", "on purpose")}));
}

TEST_CASE("running out of memory costs one case" * ALONE) {
  const Ran ran = check_trials(
      "faults", between_twins({{"n = '2^44'", "skipped", {"64 TiB", "GiB"}},
                               fault_in("setup", "bad_alloc", "error", "out of memory"),
                               fault_in("setup", "killed", "crashed", "SIGKILL")}));
  check_says(ran.cases[5].message, {"memory"});
}

TEST_CASE("what a plugin prints corrupts nothing, and its last lines go with a failure") {
  const Ran ran = check_trials("faults", {{"fault = 'prints', chatter = true"},
                                          {"fault = 'abort', chatter = true", "crashed"},
                                          {"fault = 'prints', chatter = true, in = 'teardown'"},
                                          {"fault = 'exception', in = 'setup'", "error"}});
  CHECK(!ran.cases[0].has("/output"));

  const std::string after_chatter = ran.cases[1].text("/output");
  check_says(after_chatter, {"\"line\":3999", "last words in launch"});
  CHECK(after_chatter.size() < 10'000);

  const std::string after_quiet_case = ran.cases[3].text("/output");
  check_says(after_quiet_case, {"last words in setup"});
  CHECK_MESSAGE(!contains(after_quiet_case, "teardown"), "an earlier case's lines are blamed");

  CHECK(!contains(ran.out + ran.err, "\x1b"));
  CHECK(!contains(ran.out + ran.err, "\xff"));
  CHECK(!contains(ran.out, "\"line\":0}"));
}
