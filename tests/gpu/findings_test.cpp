// For each finding, a real case that raises it and a near twin that does not. Whether a load brings
// on throttled and clock_drift depends on the card's power limit; tests/results has those.
#include <doctest/doctest.h>

#include <chrono>
#include <thread>

#include "support/cases.hpp"

using namespace testing;

namespace {

void check_finding(const CaseLine& line, const std::string& code, bool raised) {
  INFO(code, " on ", line.id, ": ", line.message,
       line.has("/findings") ? line.text("/findings") : "");
  CHECK(line.status == "ok");
  CHECK(line.has_finding(code) == raised);
}

void check_pair(const std::string& code, const CaseLine& with, const CaseLine& without) {
  check_finding(with, code, true);
  check_finding(without, code, false);
}

Ran run_symptoms(const std::string& bench) {
  return run_scenario("[[bench]]\nname = 's'\nplugin = 'symptoms'\n" + bench,
                      {"--plugin-dir", build_dir() / "tests/findings"});
}

}  // namespace

TEST_CASE("findings name what is odd about a launch, and spare a steady one" * ALONE) {
  const Ran ran = run_symptoms("");
  const CaseLine& steady = ran["s/steady"];
  check_pair("local_memory", ran["s/local_array"], steady);
  check_pair("two_peaks", ran["s/two_speeds"], steady);
  check_pair("noisy", ran["s/erratic"], steady);
  check_pair("first_launch_slow", ran["s/slow_start"], ran["s/two_kernels"]);
  check_pair("launch_gaps", ran["s/stalled"], ran["s/two_kernels"]);
  check_finding(ran["s/two_speeds"], "noisy", false);
  check_finding(ran["s/erratic"], "two_peaks", false);
}

TEST_CASE("findings name a launch shape that wastes the card" * ALONE) {
  const Ran ran = run_symptoms(R"(
    variants = ["steady"]
    points = [
      { block = 128, one_block = false, shared = 0 },
      { block = 128, one_block = true, shared = 0 },
      { block = 100, one_block = false, shared = 0 },
      { block = 64, one_block = false, shared = 49152 },
    ])");
  REQUIRE(ran.cases.size() == 4);
  check_pair("few_blocks", ran.cases[1], ran.cases[0]);
  check_pair("partial_warp", ran.cases[2], ran.cases[0]);
  check_pair("low_occupancy", ran.cases[3], ran.cases[0]);
  CHECK(contains(ran.cases[3].text("/findings"), "limited by its 48 KiB of shared memory"));
}

TEST_CASE("findings say how a launch would mislead another timer" * ALONE) {
  const Ran ran = run_scenario(R"(
    [[bench]]
    name = "spin"
    plugin = "spin"
    variants = ["stream", "side_stream"]
    params = { ns = [0, 2_000_000] }
    [[bench]]
    name = "launches"
    plugin = "latency"
    variants = ["launch", "launch_and_wait"])");
  const CaseLine& brief = ran["spin/stream/ns=0"];
  const CaseLine& lasting = ran["spin/stream/ns=2000000"];
  check_pair("latency_bound", brief, lasting);
  check_pair("unsynchronized_timer", lasting, brief);
  check_pair("other_stream", ran["spin/side_stream/ns=2000000"], lasting);
  check_pair("launch_synchronizes", ran["launches/launch_and_wait"], ran["launches/launch"]);
}

TEST_CASE("findings notice stores that the compiler removed" * ALONE) {
  const Ran ran = run_scenario(R"(
    [[bench]]
    name = "fill"
    plugin = "shared_fill"
    variants = ["same_element", "same_element_volatile"]
    params = { stores = [10, 15360], grid_x = 256, grid_y = 256, block = 32 })");
  REQUIRE(ran.cases.size() == 4);
  check_pair("work_ignored", ran.cases[2], ran.cases[3]);
}

TEST_CASE("findings notice a rate that came from the cache" * ALONE) {
  // Small enough to stay in L2, and large enough to keep every multiprocessor reading.
  const auto l2 = static_cast<std::int64_t>(gpu_attribute("l2_bytes"));
  const std::string points = "points = [{ bytes = " + std::to_string(l2 / 4) +
                             ", passes = 256 }, { bytes = " + std::to_string(20 * l2) +
                             ", passes = 1 }]";
  const Ran ran = run_scenario(R"(
    [[bench]]
    name = "read"
    plugin = "bandwidth"
    variants = ["read"]
    measure = { cache = "warm" }
    )" + points);
  REQUIRE(ran.cases.size() == 2);
  check_pair("over_peak", ran.cases[0], ran.cases[1]);
  check_pair("fits_in_l2", ran.cases[0], ran.cases[1]);
}

TEST_CASE("counters raise findings for scattered loads and for bank conflicts" * ALONE) {
  const Ran ran = run_scenario(R"(
    [[bench]]
    name = "loads"
    plugin = "strided"
    variants = ["copy"]
    params = { stride = [1, 16] }
    [[bench]]
    name = "banks"
    plugin = "banks"
    params = { ways = 8 })",
                               {"--counters"});
  INFO(ran.err);
  check_pair("uncoalesced", ran["loads/copy/stride=16"], ran["loads/copy/stride=1"]);
  check_pair("bank_conflicts", ran["banks/conflict/ways=8"], ran["banks/broadcast/ways=8"]);
  CHECK(contains(ran["banks/conflict/ways=8"].text("/findings"), "loads from shared memory take"));
}

// Its first half needs the GPU to itself.
TEST_CASE("findings notice another process on the GPU" * ALONE) {
  const std::string spin = R"(
    [[bench]]
    name = "spin"
    plugin = "spin"
    variants = ["stream"]
  )";
  const Ran alone = run_scenario(spin);

  // The neighbour has the GPU open once its first case is recorded, and keeps it for seconds more.
  const TempDir folder;
  const auto results = folder.path() / "neighbour.jsonl";
  const std::string lengthy = spin + "params = { ns = { from = 1e6, to = 1.1e6, step = 1000 } }";
  const Program neighbour(
      {gpuhost_path(), "run", folder.write("neighbour.toml", lengthy), "--out", results});
  const auto started = [&] {
    return std::filesystem::exists(results) && contains(read_file(results), R"("kind":"case")");
  };
  for (int wait = 0; wait < 3000 && !started(); ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  REQUIRE(started());

  check_pair("shared_gpu", run_scenario(spin)["spin/stream"], alone["spin/stream"]);
}
