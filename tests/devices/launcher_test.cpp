// The launcher, series and the GPU's timers, on the simulated GPU. There the kernel takes 2 µs, and
// 4 more in a cold cache. Two launches come before the samples.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "devices/mock_machine.hpp"

using namespace testing;

namespace {

// However slow this machine is, all launches fit in the budget.
CaseLine simulate(const std::string& params, const std::string& measure = "",
                  const std::string& traits = "") {
  const Ran ran =
      MockMachine(traits, "simulated")
          .run_toml("[[bench]]\nplugin = '" +
                    (build_dir() / "tests/devices/simulated.so").string() + "'\nparams = {" +
                    params + "}\n[bench.measure]\nbudget = '50s'\n" + measure);
  REQUIRE_MESSAGE(ran.cases.size() == 1, ran.err);
  return ran.cases[0];
}

std::string at(const std::string& how, int launch) {
  return "how = '" + how + "', at = " + std::to_string(launch);
}

void check_all_samples(const CaseLine& line, double ns) {
  REQUIRE_MESSAGE(line.status == "ok", line.message);
  const auto samples = line.json()["time"]["samples_ns"].get<std::vector<double>>();
  CHECK(samples == std::vector(samples.size(), ns));
  CHECK(line.median_ns() == ns);
}

}  // namespace

TEST_SUITE_BEGIN("optional" * skip_without("a build with CUDA", has_mock));

TEST_CASE("the trace reads the kernel alone, in the cache that was asked for") {
  const CaseLine cold = simulate("");
  check_all_samples(cold, 6000);
  CHECK(cold.text("/timer") == "trace");
  CHECK(cold.text("/time/gated") == "true");
  CHECK(cold.number("/time/floor_ns") == 1000);
  CHECK(cold.text("/activity/kernels/0/name") == "twice");
  CHECK(cold.number("/activity/operations") == 1);
  CHECK(cold.text("/same_bits") == "true");
  check_all_samples(simulate("", "cache = 'warm'"), 2000);
  check_all_samples(simulate("how = 'two_kernels'"), 8000);
  check_all_samples(simulate("how = 'two_kernels'", "cache = 'warm'"), 4000);
}

TEST_CASE("a case makes all its launches, though its median is settled sooner") {
  const CaseLine line = simulate("");
  CHECK(line.text("/time/stop") == "precision");
  CHECK(line.number("/launches") == 2 + 200 + 1);  // the last is on an unseen draw
  CHECK(simulate("", "min_samples = 200").count("/time/samples_ns") == 200);
  CHECK(simulate("", "max_samples = 30").number("/launches") == 2 + 30 + 1);
}

TEST_CASE("launches form a series, unless that would change what is timed") {
  const auto turnovers = [](const std::string& how, const std::string& cache, int kernels) {
    return simulate("how = '" + how + "'", "min_samples = 200\ncache = '" + cache + "'")
        .metric("turnovers_by_run_" + std::to_string(203 * kernels));
  };
  CHECK(turnovers("plain", "cold", 1) > 0);
  CHECK(turnovers("two_kernels", "warm", 2) > 0);
  CHECK(turnovers("two_kernels", "cold", 2) == 0);
  CHECK(turnovers("other_stream", "warm", 1) == 0);
}

TEST_CASE("a fault on any one launch is caught, and that launch is named") {
  for (const int launch : {1, 2, 3, 4, 17, 42, 43, 44, 130, 202, 203}) {
    for (const auto& [how, words] : {std::pair{"race", "y[5]: got "},
                                     {"idle", "y[0] was never written"},
                                     {"overruns", "y[64] was written, past the end"}}) {
      const CaseLine line = simulate(at(how, launch));
      INFO(how, " at ", launch, ": ", line.message);
      CHECK(line.status == "wrong");
      CHECK(line.message.starts_with(words));
      CHECK(line.number("/launches") == launch);
      CHECK_FALSE(line.has("/time"));
    }
  }
}

TEST_CASE("a launch that is right in other bits ends a series, and sampling goes on") {
  for (const int launch : {17, 130}) {
    const CaseLine line = simulate(at("rounds_otherwise", launch));
    check_all_samples(line, 6000);
    CHECK(line.text("/same_bits") == "false");
    CHECK(line.number("/launches") == 203);
  }
}

TEST_CASE("a launch that fails behind the gate is an error, and names itself") {
  CHECK(simulate(at("fails", 17)).message == "on launch 17: exception: no more");
}

TEST_CASE("slow launches after the median has settled are sampled after all") {
  const CaseLine line = simulate(at("slow_from", 60));
  CHECK(line.count("/time/samples_ns") == 200);
  CHECK(line.has_finding("heavy_tail"));
}

TEST_CASE("work that one launch in a hundred does is flagged, wherever those launches fall") {
  for (const int launch : {20, 70}) {
    CAPTURE(launch);
    CHECK(simulate(at("rarely_slow", launch)).has_finding("heavy_tail"));
  }
}

TEST_CASE("a launch that waits for the device is timed with no gate") {
  const CaseLine line = simulate("how = 'waits'");
  check_all_samples(line, 6000);
  CHECK(line.text("/time/gated") == "false");
}

TEST_CASE("no sample counts if its gate gave up") {
  check_all_samples(simulate(at("waits_once", 17)), 6000);
  // On the unseen draw, where it would pass for a launch that had nothing to remember.
  const CaseLine line = simulate(at("waits_once", 203));
  CHECK(line.number("/launches") == 204);
  CHECK_FALSE(line.has("/time/reuse"));
}

TEST_CASE("events and graphs time their own stream, and refuse work on another") {
  check_all_samples(simulate("", "timer = 'events'"), 6000);
  const CaseLine graph = simulate("", "timer = 'graph'\ncache = 'warm'\nmax_samples = 10");
  check_all_samples(graph, 2000);
  CHECK(graph.text("/checked") == "replay_end");
  CHECK(graph.number("/launches") > 10 * graph.number("/time/batch"));

  CHECK(simulate("how = 'other_stream'").text("/activity/other_stream") == "true");
  const CaseLine refused = simulate("how = 'other_stream'", "timer = 'events'");
  CHECK(refused.status == "skipped");
  CHECK(contains(refused.message, "another stream"));
}

TEST_CASE("a chain's samples leave the tracer out") {
  const CaseLine line = simulate("how = 'chain'", "cache = 'warm'");
  check_all_samples(line, 20'000);
  CHECK(line.number("/time/traced_ns") == 22'000);
  CHECK(line.number("/activity/operations") == 10);
  CHECK_FALSE(line.has("/time/reuse"));
  CHECK_FALSE(simulate("how = 'two_kernels'").has("/time/traced_ns"));
}

TEST_CASE("a chain that leaves its stream is traced throughout, whenever it does") {
  for (const std::string& how : {at("chain_leaves", 1), at("chain_leaves", 4),
                                 at("chain_leaves", 7), at("chain_strays", 7)}) {
    CAPTURE(how);
    const CaseLine line = simulate(how, "cache = 'warm'\nmin_samples = 200");
    CHECK(line.median_ns() >= 22'000);
    CHECK_FALSE(line.has("/time/traced_ns"));
  }
}

TEST_CASE("each call takes at least its time on the device, and its time on the host") {
  const CaseLine chain = simulate("how = 'chain'");
  CHECK(chain.number("/time/call_ns") >= 20'000);
  CHECK(chain.number("/time/call_launches") > 0);
  CHECK(chain.number("/peak_bytes") == 0);
  const CaseLine sleeps = simulate("how = 'sleeps'");
  CHECK(sleeps.number("/time/call_ns") > 190'000);
  CHECK(sleeps.has_finding("host_bound"));
  CHECK(simulate("how = 'other_stream'").text("/time/call_checked") == "every_launch");
}

TEST_CASE("a launch that keeps its last answer gains nothing from the calls in a row") {
  const CaseLine line = simulate("how = 'keeps_last'", "min_samples = 2000");
  CHECK(line.median_ns() == 104'000);
  CHECK(line.number("/time/call_ns") > 60'000);
}

TEST_CASE("a wrong result among the calls in a row takes the time away") {
  const CaseLine first = simulate(at("wrong_from", 204));
  CHECK(first.status == "wrong");
  CHECK(contains(first.message, "on launch 204"));
  CHECK_FALSE(first.has("/time"));
  CHECK(simulate(at("wrong_from", 205)).status == "wrong");
}

TEST_CASE("a neighbour that strikes most launches on unseen inputs is not taken for a memory") {
  const CaseLine struck = simulate(at("slow_when_unseen", 5), "max_samples = 20");
  check_all_samples(struck, 6000);
  CHECK_FALSE(struck.has("/time/reuse"));
  const CaseLine remembers = simulate(at("slow_when_unseen", 1000), "max_samples = 20");
  check_all_samples(remembers, 294'000);
  CHECK(remembers.has_finding("answer_reused"));
  CHECK(remembers.number("/time/call_ns") >= 294'000);
}

TEST_CASE("work that cuLaunchHostFunc_v2 enqueues is timed by the stream") {
  for (const int id : {831, 832}) {
    const CaseLine line = simulate(at("untraced_call", id));
    check_all_samples(line, 50'000);
    CHECK(line.text("/timer") == "stream");
  }
  CHECK(contains(simulate(at("untraced_call", 830)).message, "enqueued nothing"));
}

TEST_CASE("a refused subscription leaves the trace, and costs the count of memory") {
  const CaseLine line = simulate("", "", "profiler");
  check_all_samples(line, 6000);
  CHECK(line.text("/timer") == "trace");
  CHECK_FALSE(line.has("/peak_bytes"));
}

TEST_SUITE_END();
