// The bundled plugins and scenarios on a GPU: statuses, messages and counts, but no times.
#include <doctest/doctest.h>

#include <deque>

#include "support/cases.hpp"

using namespace testing;

namespace {

std::string shipped(const std::string& name) { return source_dir() / "scenarios" / name; }

double counter(const CaseLine& line, const std::string& name) {
  for (std::size_t i = 0; i < line.count("/counters"); ++i) {
    const std::string entry = "/counters/" + std::to_string(i);
    if (line.text(entry + "/name") == name) return line.number(entry + "/value");
  }
  FAIL(line.id, " has no counter ", name);
  return 0;
}

}  // namespace

TEST_CASE("fermi.toml shows each fault beside its repair, and exits with 0" * ALONE) {
  const Ran ran = run_cases({shipped("fermi.toml")});
  INFO(ran.out, ran.err);
  REQUIRE(ran.code == 0);

  const std::string puzzle = "/n=4/type=f32/op=dot/input=ramp";
  const CaseLine& fourteen = ran["dot/warp_unsynced" + puzzle];
  CHECK(fourteen.status == "wrong");
  CHECK(contains(fourteen.message, "got 14, expected 30"));
  CHECK_FALSE(fourteen.has("/time"));
  CHECK(contains(ran.out, "got 14, expected 30"));
  CHECK(ran["dot/syncwarp" + puzzle].has("/time"));

  const CaseLine& race = ran["gemv_race/tiled_one_barrier/rows=1600/cols=320/block=160"];
  CHECK(race.status == "wrong");
  CHECK(contains(race.message, "launch"));

  const std::string staged = "gemv_fault/shared_global_index";
  CHECK(ran[staged + "/rows=400/cols=300/block=8"].status == "wrong");
  CHECK(ran[staged + "/rows=1900/cols=3500/block=8"].status == "crashed");
  CHECK(ran["in_place/direct/width=4096/height=4096"].status == "ok");
}

TEST_CASE("timers.toml times a side stream by the trace, and refuses it by events or a graph" *
          ALONE) {
  const Ran ran = run_cases({shipped("timers.toml")});
  INFO(ran.out, ran.err);
  CHECK(ran.code == 0);
  for (const CaseLine& line : ran.cases) {
    CAPTURE(line.id);
    CHECK(line.status == (line.id.starts_with("missed_stream/") ? "skipped" : "ok"));
  }
  CHECK(ran["points_side_stream/side_stream/ns=100000"].metric("waited") >= 100'000);
}

TEST_CASE("every bundled plugin passes check on the GPU") {
  // Side by side, as each spends most of its time starting processes.
  std::deque<Program> checks;
  for (const auto& entry : std::filesystem::directory_iterator(build_dir() / "plugins")) {
    if (entry.path().filename() == "kernel.loader.so") continue;
    if (entry.path().extension() != ".so") continue;
    checks.emplace_back(std::vector<std::string>{gpuhost_path(), "check", entry.path()});
  }
  CHECK(checks.size() >= 11);
  for (Program& running : checks) {
    const Finished check = running.wait();
    INFO(check.out, check.err);
    CHECK(check.code == 0);
  }
}

TEST_CASE("the exchange across a barrier fails when a fence takes its place") {
  const Ran ran = run_cases({shipped("barrier.toml"), "--filter", "^barrier_missing/"});
  CHECK(ran["barrier_missing/fence_only/block=1024"].status == "wrong");
  CHECK(ran["barrier_missing/syncthreads/block=1024"].status == "ok");
}

TEST_CASE("a barrier that cannot join the threads asked for is skipped with the reason") {
  const Ran ran = run_scenario(R"(
    [[bench]]
    name = "b"
    plugin = "barrier"
    variants = ["syncwarp", "cluster", "grid"]
    params = { block = 1000, blocks = 60000 })");
  REQUIRE(ran.cases.size() == 3);
  for (const CaseLine& line : ran.cases) CHECK(line.status == "skipped");
  CHECK(contains(ran.cases[0].message, "whole warps"));
  CHECK(contains(ran.cases[1].message, "cluster"));
  CHECK(contains(ran.cases[2].message, "resident"));
}

TEST_CASE("strided's own count of sectors agrees with the hardware's" * ALONE) {
  const Ran ran = run_scenario(R"(
    [[bench]]
    name = "s"
    plugin = "strided"
    variants = ["copy"]
    params = { count = "64Ki" }
    points = [
      { chunk = 1, stride = 64 },
      { chunk = 1, stride = 1 },
      { chunk = 8, stride = 512 },
      { chunk = 8, stride = 12 },
    ])",
                               {"--counters"});
  INFO(ran.err);
  REQUIRE(ran.cases.size() == 4);
  const double sectors[] = {32, 4, 4, 6};
  for (std::size_t i = 0; i < ran.cases.size(); ++i) {
    const CaseLine& line = ran.cases[i];
    CAPTURE(line.id);
    CHECK(counter(line, "sectors_per_request") == doctest::Approx(sectors[i]).epsilon(0.01));
    CHECK(line.metric("sector_bytes") == line.number("/bytes") * sectors[i] / 4);
  }
}

TEST_CASE("--counter reads a counter by its name, and warns of one that the GPU lacks" * ALONE) {
  const std::string threads = "smsp__threads_launched.sum";
  const Ran ran = run_scenario("[[bench]]\nname = 's'\nplugin = 'strided'\nvariants = ['copy']",
                               {"--counter", threads, "--counter", "no__such_thing.sum"});
  INFO(ran.err);
  const CaseLine& line = ran["s/copy"];
  CHECK(counter(line, threads) ==
        line.number("/activity/kernels/0/grid/0") * line.number("/activity/kernels/0/block/0"));
  CHECK(counter(line, "sectors_per_request") > 0);
  CHECK(contains(ran.err, "no__such_thing.sum"));
}

TEST_CASE("padding cuts the bank conflicts of elementwise's transposed tiles" * ALONE) {
  const Ran ran = run_scenario(R"(
    [[bench]]
    name = "e"
    plugin = "elementwise"
    variants = ["shared_transposed", "shared_padded"])",
                               {"--counters"});
  INFO(ran.err);
  const CaseLine& transposed = ran["e/shared_transposed"];
  const CaseLine& padded = ran["e/shared_padded"];
  CHECK(counter(transposed, "bank_conflicts") > 3 * counter(padded, "bank_conflicts"));
  CHECK(transposed.has_finding("bank_conflicts"));
  CHECK_FALSE(padded.has_finding("bank_conflicts"));
}
