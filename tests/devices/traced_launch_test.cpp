#include "device/traced_launch.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "device/coverage.hpp"
#include "device/failure.hpp"

using namespace gpuhost;
using namespace gpuhost::device;

namespace {

constexpr std::uint32_t utility = 1;
constexpr const char* scale = "_ZN4mine5scaleIfEEvPT_";

// In the order of enqueueing.
std::vector<Operation> trace_of(std::vector<Operation> operations) {
  std::uint32_t call = 0;
  for (Operation& operation : operations) operation.call = ++call;
  return operations;
}

Operation ran(const char* kernel, std::uint64_t start, std::uint64_t end,
              std::uint32_t stream = 7) {
  return {.start = start, .end = end, .stream = stream, .kernel = kernel};
}

TracedLaunch launch_of(std::vector<Operation> operations, std::uint64_t stream_end = 1000) {
  operations.insert(operations.begin(), ran("gpuhost_gate", 10, 100));
  operations.push_back(ran("gpuhost_end", stream_end, stream_end + 10));
  operations.push_back(ran("gpuhost_close", 1, 2, utility));
  return group_launches(trace_of(operations), utility).at(0);
}

}  // namespace

TEST_CASE("a launch is what lies between a gate and a closing mark, in any order of delivery") {
  std::vector<Operation> trace =
      trace_of({ran("gpuhost_set_pattern", 1, 5, utility), ran("gpuhost_gate", 10, 100),
                ran(scale, 110, 150), ran(nullptr, 160, 170), ran("gpuhost_end", 180, 190),
                ran("gpuhost_digest", 200, 210, utility), ran("gpuhost_close", 212, 214, utility),
                ran("gpuhost_gate", 220, 230), ran("gpuhost_touch", 240, 250, utility),
                ran("gpuhost_gate", 300, 400), ran(scale, 410, 440), ran("gpuhost_end", 441, 442),
                ran("gpuhost_digest", 450, 460, utility), ran(scale, 452, 455, 8),
                ran("gpuhost_close", 470, 480, utility), ran("gpuhost_gate", 500, 600),
                ran(scale, 610, 650)});
  std::mt19937 random(12);
  for (int trial = 0; trial < 20; ++trial) {
    std::ranges::shuffle(trace, random);
    const std::vector<TracedLaunch> launches = group_launches(trace, utility);
    REQUIRE(launches.size() == 2);
    CHECK(launches[0].span_ns() == 60);
    CHECK(launches[1].span_ns() == 45);
  }
}

TEST_CASE("a turnover ends a launch and is no part of it, though work that comes late is") {
  const std::vector<TracedLaunch> launches = group_launches(
      trace_of({ran("gpuhost_gate", 10, 100), ran(scale, 110, 150),
                ran("gpuhost_turnover_digest", 160, 170), ran("gpuhost_turnover_write", 180, 190),
                ran("gpuhost_touch", 200, 290), ran("gpuhost_gate", 300, 400), ran(scale, 410, 440),
                ran("gpuhost_turnover_digest", 450, 460), ran(scale, 455, 465, 8),
                ran("gpuhost_turnover_write", 470, 480), ran("gpuhost_fill", 490, 590),
                ran("gpuhost_gate", 600, 700), ran(scale, 710, 730), ran("gpuhost_end", 740, 750),
                ran("gpuhost_close", 760, 770, utility)}),
      utility);
  REQUIRE(launches.size() == 3);
  CHECK(launches[0].span_ns() == 40);
  CHECK(launches[0].stayed_in_stream());
  CHECK(launches[1].span_ns() == 55);
  CHECK_FALSE(launches[1].stayed_in_stream());
  CHECK(launches[2].span_ns() == 20);
}

TEST_CASE("a plugin's kernel that has the name of one of the host's is still the plugin's") {
  for (const char* name : {"gpuhost_gate", "gpuhost_end", "gpuhost_digest", "gpuhost_close",
                           "gpuhost_touch", "gpuhost_turnover_write"}) {
    CHECK(launch_of({ran(name, 110, 150), ran(scale, 160, 170), ran(name, 180, 210)}).span_ns() ==
          100);
  }
}

TEST_CASE("the stream stands in where it was busy with something that the trace has no record of") {
  const SeenLaunch whole{launch_of({ran(scale, 1100, 5100)}, 6100)};
  const SeenLaunch before{launch_of({ran(scale, 30100, 34100)}, 35100)};
  const SeenLaunch after{launch_of({ran(scale, 1100, 5100)}, 17100)};
  const SeenLaunch unseen{launch_of({}, 3100)};
  CHECK(covering_timer(whole) == Timer::trace);
  CHECK(covering_timer(SeenLaunch{launch_of({ran(nullptr, 9100, 12100)}, 21100)}) == Timer::trace);
  for (const SeenLaunch& launch : {before, after, unseen})
    CHECK(covering_timer(launch) == Timer::stream);

  CHECK(covering_timer(std::vector{whole, after, after}) == Timer::stream);
  CHECK(sample_ns(whole, Timer::stream) == 6000);
  CHECK(covering_timer(std::vector{whole, whole, before}) == Timer::trace);
  CHECK(sample_ns(whole, Timer::trace) == 4000);
  CHECK(sample_ns(before, Timer::trace) == 35000);
  CHECK(covering_timer(SeenLaunch{.traced = before.traced, .gated = false}) == Timer::trace);
}

TEST_CASE("the host's clock stands in where the device stayed busy after all that the trace has") {
  SeenLaunch launch{
      .traced = launch_of({ran(scale, 200, 900'000, 8)}), .wall_ns = 2e6, .outlasted_ns = 901e3};
  CHECK(covering_timer(launch) == Timer::trace);
  launch.outlasted_ns = 1.9e6;
  CHECK(covering_timer(launch) == Timer::wall);
  CHECK(sample_ns(launch, Timer::wall) == 2e6);
}

TEST_CASE("an operation with no time gives no sample") {
  CHECK_THROWS_AS(launch_of({ran(scale, 0, 0)}), CaseFailure);
  CHECK_THROWS_AS(launch_of({ran(scale, 200, 150)}), CaseFailure);
}

TEST_CASE("work on another stream must fall between the gate and the stream's end") {
  CHECK(launch_of({ran(scale, 100, 1000, 8)}).stayed_in_stream());
  CHECK_FALSE(launch_of({ran(scale, 99, 200, 8)}).stayed_in_stream());
  CHECK_FALSE(launch_of({ran(scale, 200, 1001, 8)}).stayed_in_stream());
}

TEST_CASE("overlapping work is busy once, and kernels are named and listed longest first") {
  const Activity activity = launch_of({ran("brief", 110, 120), ran(scale, 200, 300),
                                       ran(scale, 250, 350, 8), ran(nullptr, 260, 270)})
                                .summary([](const char*) { return 16; });
  CHECK(activity.operations == 4);
  CHECK(activity.span_ns == 240);
  CHECK(activity.busy_ns == 160);
  CHECK(activity.other_stream);
  REQUIRE(activity.kernels.size() == 2);
  CHECK(activity.kernels[0].name == "scale");
  CHECK(activity.kernels[0].count == 2);
  CHECK(activity.kernels[0].busy_ns == 200);
  CHECK(activity.kernels[0].local_bytes == 16);
}

TEST_CASE("tracing matters to a chain of short kernels, and to one of very many wide blocks") {
  const auto chain = [](std::uint64_t kernels, std::uint64_t each_ns) {
    std::vector<Operation> operations;
    operations.reserve(kernels);
    for (std::uint64_t i = 0; i < kernels; ++i)
      operations.push_back(ran(scale, 100 + i * each_ns, 100 + (i + 1) * each_ns));
    return launch_of(operations, 100 + kernels * each_ns);
  };
  CHECK(is_slowed_by_trace(chain(5, 2000)));
  CHECK_FALSE(is_slowed_by_trace(chain(4, 2000)));
  CHECK_FALSE(is_slowed_by_trace(chain(5, 1'000'000)));
  TracedLaunch late = chain(5, 2000);
  late.operations.back().end += 5000;
  CHECK_FALSE(is_slowed_by_trace(late));

  const auto lone = [&](std::int64_t blocks, std::int64_t threads) {
    TracedLaunch launch = chain(1, 200'000);
    launch.operations[0].grid = {blocks, 1, 1};
    launch.operations[0].block = {threads, 1, 1};
    return is_slowed_by_trace(launch);
  };
  CHECK(lone(262'144, 512));
  CHECK_FALSE(lone(262'144, 128));
  CHECK_FALSE(lone(1056, 512));
}
