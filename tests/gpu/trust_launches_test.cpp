// What can go wrong only on a GPU: launches that fail, kernels that fault, and races.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

TEST_CASE("a launch that was refused, or enqueued nothing, is an error") {
  check_trials("launches",
               between_twins({{"how = 'oversized_block'", "error", {"launch 1", "invalid"}},
                              {"how = 'oversized_block', from = 8", "error", {"launch 8"}},
                              {"how = 'nothing'", "error", {"enqueued nothing"}},
                              {"how = 'nothing', from = 8", "error|wrong", {"launch 8"}},
                              {"how = 'memcpy'"}}));
}

TEST_CASE("a plugin with no code for this GPU is an error") {
  const Ran ran =
      Trials("launches", {{}}, {.options = {"--plugin-dir", fixtures_dir() / "foreign"}}).wait();
  const CaseLine& line = ran.cases.at(0);
  if (contains(ran.runs.at(0).text("/devices"), "\"compute_capability\":75")) {
    CHECK(line.status == "ok");
  } else {
    CHECK(line.status == "error");
    check_says(line.message, {"no kernel image", "--portable"});
  }
}

TEST_CASE("a kernel that faults is a crash, and the next case runs") {
  check_trials("launches",
               between_twins({{"how = 'illegal_address'", "crashed", {"illegal", "launch 1"}},
                              {"how = 'illegal_address', from = 8", "crashed", {"launch 8"}},
                              {"how = 'trap'", "crashed", {"launch"}}}));
}

TEST_CASE("a kernel past its timeout is stopped, and the next case runs" * ALONE) {
  check_trials(
      "launches",
      between_twins(
          {{"how = 'overlong', from = 8", "timeout", {"launch 8", "1.00 s"}, "timeout = '1s'"}}));
}

TEST_CASE("a plugin that exhausts the GPU's memory costs one case" * ALONE) {
  check_trials("launches",
               between_twins({{"how = 'exhausts_memory'", "error", {"setup", "out of memory"}}}));
}

TEST_CASE("a launch that waits for the device gets a labelled ungated time, within a second" *
          ALONE) {
  const std::string hurry = "timeout = '1s'";
  const Ran ran =
      check_trials("launches",
                   {{"how = 'plain'"},
                    {"how = 'syncs_stream'", "ok", {}, hurry},
                    {"how = 'syncs_device'", "ok", {}, hurry},
                    {"how = 'syncs_stream', from = 50", "ok", {}, hurry},
                    {"how = 'syncs_stream'", "ok", {}, hurry + ", timer = 'events'"},
                    {"how = 'many_kernels'", "ok", {}, "min_launches = 3, max_samples = 3"},
                    {"how = 'another_kernel', from = 3", "ok", {}, hurry},
                    {"how = 'plain'"}},
                   {.measure = few_launches(200)});
  for (std::size_t i = 1; i <= 4; ++i) {
    INFO(ran.cases[i].id);
    CHECK(ran.cases[i].text("/time/gated") == "false");
    CHECK(ran.cases[i].has_finding("launch_synchronizes"));
  }
  CHECK(ran.cases.front().text("/time/gated") == "true");
  CHECK(ran.cases.back().text("/time/gated") == "true");
  check_says(ran.out, {"ungated"});
}

TEST_CASE("a kernel first used in a timed launch does not deadlock behind the gate" * ALONE) {
  // In a fresh process, where the kernel has not been loaded yet.
  check_trials("launches", {{}, {"how = 'another_kernel', from = 20", "ok", {}, "timeout = '1s'"}},
               {.measure = few_launches(50)});
}

TEST_CASE("a missing barrier in gemv is found in ten runs of ten, and its repair passes" * ALONE) {
  const Ran ran = run_scenario(R"(
    [[bench]]
    name = "race"
    plugin = "gemv"
    variants = ["tiled_one_barrier", "tiled"]
    expect = { tiled_one_barrier = "wrong" }
    params = { rows = 1600, cols = 320, block = 160 }
  )",
                               {"--repeat", "10"});
  CHECK_MESSAGE(ran.code == 0, ran.out);
  REQUIRE(ran.cases.size() == 20);
  for (const CaseLine& line : ran.cases) {
    if (line.text("/variant") != "tiled") check_says(line.message, {"y[", "on launch "});
  }
}
