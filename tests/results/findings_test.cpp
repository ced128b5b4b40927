#include "analysis/findings/findings.hpp"

#include <doctest/doctest.h>

#include <random>

#include "records.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::analysis;
using testing::contains;

namespace {

// A kernel of 20 µs at a third of the peak, about which there is nothing to say.
struct Quiet {
  Quiet() {
    record.bytes = record.footprint_bytes = 20'000'000;
    time.floor_ns = 900;
    time.enqueue_ns = 3000;
    time.wall_ns = 27'000;
    time.first_wall_ns = 90'000;
    record.conditions = Conditions{.sm_mhz_before = 2000, .sm_mhz_after = 1995};
    record.activity = Activity{.operations = 1, .span_ns = 20'000, .busy_ns = 20'000};
    record.activity->kernels = {{.name = "sum",
                                 .grid = {4096, 1, 1},
                                 .block = {256, 1, 1},
                                 .registers = 32,
                                 .count = 1,
                                 .busy_ns = 20'000}};
  }

  KernelRecord& kernel() { return record.activity->kernels[0]; }

  std::string codes() {
    std::string all;
    for (const Finding& finding : Diagnoser().diagnose(record, device)) {
      all += (all.empty() ? "" : " ") + finding.code;
    }
    return all;
  }

  // The evidence and the remedy; empty if the finding is not raised.
  std::string said(const std::string& code) {
    for (const Finding& finding : diagnoser.diagnose(record, device)) {
      if (finding.code != code) continue;
      CHECK(finding_title(code) != code);
      CHECK_FALSE(finding.remedy.empty());
      return finding.text + ". " + finding.remedy;
    }
    return "";
  }

  std::string said_after(std::int64_t n, std::uint64_t items, double median_ns) {
    record.params = {{"n", n}, {"type", std::string("f32")}};
    record.bytes = 0;
    record.items = items;
    time.median_ns = median_ns;
    return said("work_ignored");
  }

  DeviceRecord device = testing::big_gpu();
  CaseRecord record = testing::timed_case("dot/tuned", 20'000);
  Timing& time = *record.time;
  Diagnoser diagnoser;
};

}  // namespace

TEST_CASE_FIXTURE(Quiet, "an ordinary case, a failed one and a bare one raise nothing") {
  CHECK(codes().empty());
  record.activity->other_stream = true;
  record.time.reset();
  CHECK(codes().empty());
  CHECK(Diagnoser().diagnose(testing::timed_case("dot/tuned", 5), DeviceRecord{}).empty());
  CHECK(finding_title("from_the_future") == "from_the_future");
}

TEST_CASE_FIXTURE(Quiet, "a first launch is slow only beyond the usual loading") {
  time.first_wall_ns = 50e6;
  CHECK(codes() == "first_launch_slow");
  CHECK(contains(said("first_launch_slow"), "took 50.0 ms with its wait, and later ones 27.0 µs"));
  time.wall_ns = 40e6;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "a timer with no sync misleads on a GPU alone") {
  time.median_ns = 168'000;
  CHECK(contains(said("unsynchronized_timer"), "would have read 3.00 µs instead of 168 µs"));
  device.kind = DeviceKind::cpu;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "work on another stream and a launch that waits are reported") {
  record.activity->other_stream = true;
  CHECK(codes() == "other_stream");
  time.gated = false;
  CHECK(codes() == "launch_synchronizes other_stream");
}

TEST_CASE_FIXTURE(Quiet, "gaps count when they are a large part of the launch") {
  record.activity->operations = 10;
  record.activity->busy_ns = 18'000;
  CHECK(codes().empty());
  record.activity->busy_ns = 8000;
  CHECK(contains(said("launch_gaps"), "idle for 12.0 µs of 20.0 µs (60%), between 10 operations"));
}

TEST_CASE_FIXTURE(Quiet, "a time near that of an empty kernel is latency, whatever the grid") {
  record.bytes = 32;
  kernel().grid = {1, 1, 1};
  time.median_ns = kernel().busy_ns = 2050;
  CHECK(codes() == "latency_bound");
  time.median_ns = kernel().busy_ns = 4000;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "a time that ignores its work is found in either order") {
  kernel().grid = kernel().block = {1, 1, 1};
  SUBCASE("rising") {
    CHECK(said_after(10, 10, 1000).empty());
    CHECK(contains(
        said_after(15360, 15360, 1030),
        "n=15360 declares 1536 times the items of n=10, yet takes 1.03 µs against 1.00 µs"));
  }
  SUBCASE("falling") {
    CHECK(said_after(15360, 15360, 1030).empty());
    CHECK(said_after(3840, 3840, 1000).empty());
    CHECK(contains(said_after(10, 10, 1000), "n=15360 declares 1536 times"));
  }
}

TEST_CASE_FIXTURE(Quiet, "more work may take no longer for honest reasons") {
  kernel().grid = {1, 1, 1};
  SUBCASE("it is too little to notice") {
    said_after(1, 100, 2000);
    CHECK(said_after(2, 10'000, 2000).empty());
  }
  SUBCASE("it went to more threads") {
    said_after(1, 25'000'000, 100'000);
    kernel().grid = {132, 1, 1};
    CHECK(said_after(2, 132 * 25'000'000ULL, 100'000).empty());
  }
  SUBCASE("it is done while the kernel waits for memory") {
    kernel().grid = {4096, 1, 1};
    record.bytes = 50'000'000;
    record.flop_type = "f32";
    record.flops = 50'000'000;
    said("work_ignored");
    record.flops *= 16;
    CHECK(said("work_ignored").empty());
    record.flops *= 16;
    CHECK_FALSE(said("work_ignored").empty());
  }
  SUBCASE("only a tensor type's FLOPs are done so quickly") {
    kernel().grid = {4096, 1, 1};
    record.bytes = 0;
    for (const std::string type : {"", "f32", "e4m3"}) {
      diagnoser = {};
      record.flop_type = type;
      record.flops = 100'000'000;
      said("work_ignored");
      record.flops *= 100;
      CHECK_MESSAGE(said("work_ignored").empty() == (type == "e4m3"), type);
    }
  }
  SUBCASE("another variant did it") {
    said_after(1, 10'000'000, 100'000);
    record.variant = "better";
    CHECK(said_after(2, 1'000'000'000, 100'000).empty());
  }
  SUBCASE("it did take longer") {
    said_after(1, 10'000'000, 100'000);
    CHECK(said_after(2, 1'000'000'000, 200'000).empty());
  }
}

TEST_CASE_FIXTURE(Quiet, "throughput over the peak comes with its likely cause") {
  record.bytes = record.footprint_bytes = 59'000'000;
  CHECK(codes().empty());
  record.bytes = 61'000'000;
  CHECK(contains(said("over_peak"), "3050 GB/s is 101.7% of the memory's peak of 3000 GB/s"));
  CHECK(contains(said("over_peak"), "the last writes end there"));
  record.bytes = 600'000'000;
  CHECK(contains(said("over_peak"), "the compiler removed work"));
  record.footprint_bytes = 1 << 20;
  CHECK(codes() == "over_peak fits_in_l2");

  record.bytes = 0;
  record.flops = 2'400'000'000;
  record.flop_type = "f32";
  CHECK(contains(said("over_peak"), "200% of the f32 peak"));
}

TEST_CASE_FIXTURE(Quiet, "data that fits in L2 matters when the cache is warm") {
  record.cache = Cache::warm;
  CHECK(codes() == "fits_in_l2");
  record.footprint_bytes = 64 << 20;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "few blocks matter in a main kernel that is far from the peak") {
  kernel().grid = {6, 10, 1};
  CHECK(contains(said("few_blocks"), "sum() has 60 blocks for 132 multiprocessors"));
  record.bytes = 50'000'000;
  CHECK(codes().empty());
  record.bytes = 0;
  kernel().busy_ns = 9000;
  record.activity->busy_ns = record.activity->span_ns = 100'000;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "a block that is no multiple of 32 is reported, but not a probe") {
  kernel().block = {10, 10, 1};
  CHECK(contains(said("partial_warp"), "blocks of 100, which leaves 28 of 128 lanes idle"));
  kernel().block = {16, 6, 1};
  CHECK(codes().empty());
  kernel().grid = kernel().block = {1, 1, 1};
  CHECK(codes() == "few_blocks partial_warp");
  record.bytes = 0;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "low occupancy names what limits it") {
  kernel().registers = 64;
  CHECK(codes().empty());
  kernel().registers = 168;
  CHECK(contains(said("low_occupancy"),
                 "8 of a multiprocessor's 64 warp slots, limited by its 168 registers"));
  kernel().registers = 32;
  kernel().shared_bytes = 100 << 10;
  CHECK(contains(said("low_occupancy"),
                 "16 of a multiprocessor's 64 warp slots, limited by its 100 KiB"));
  kernel().grid = {140, 1, 1};
  CHECK(codes().empty());

  kernel() = {.grid = {9000, 1, 1}, .block = {32, 1, 1}, .count = 1, .busy_ns = 20'000};
  device.blocks_per_multiprocessor = 16;
  CHECK(contains(said("low_occupancy"), "limited by its blocks of 32 threads"));
}

TEST_CASE_FIXTURE(Quiet, "local memory is reported") {
  kernel().local_bytes = 256;
  CHECK(contains(said("local_memory"), "sum() uses 256 B of local memory a thread"));
}

TEST_CASE_FIXTURE(Quiet, "a power cap counts only if the clock fell, and other throttles always") {
  record.conditions->throttles = {"power_cap"};
  CHECK(codes().empty());
  record.conditions->sm_mhz_after = 1700;
  CHECK(codes() == "throttled clock_drift");
  CHECK(contains(said("throttled"), "power_cap, at 1700 of 2000 MHz"));
  record.conditions = Conditions{.throttles = {"thermal"}, .other_processes = 2};
  CHECK(codes() == "shared_gpu throttled");
}

TEST_CASE_FIXTURE(Quiet, "samples are noisy, in two peaks, or neither") {
  std::mt19937_64 random(8);
  const auto draw = [&](double spread, int slow_in_100) {
    std::lognormal_distribution<double> jitter(0, spread);
    time.samples_ns.clear();
    for (int i = 0; i < 200; ++i) {
      time.samples_ns.push_back((i % 100 < slow_in_100 ? 30'000 : 20'000) * jitter(random));
    }
    return codes();
  };
  for (int trial = 0; trial < 50; ++trial) {
    CHECK(draw(0.03, 0).empty());
    CHECK(draw(0.01, 5).empty());
    CHECK(draw(0.3, 0) == "noisy");
    CHECK(draw(0.01, 30) == "two_peaks");
  }
  CHECK(contains(said("two_peaks"),
                 "70% of the samples lie near 20.0 µs, and the rest near 30.0 µs"));
}

TEST_CASE_FIXTURE(Quiet, "samples on neighbouring ticks of a coarse timer are not two peaks") {
  time.samples_ns.assign(100, 19'000);
  time.samples_ns.resize(200, 22'000);
  CHECK(codes() == "two_peaks");
  time.tick_ns = 3000;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "many sectors a request are uncoalesced unless wide loads explain them") {
  record.counters = {{"sectors_per_request", 32}};
  CHECK(contains(said("uncoalesced"), "touches 32.0 sectors"));
  record.counters = {{"sectors_per_request", 16}, {"dram_bytes", 20e6}};
  CHECK(codes().empty());
  record.counters[1].value = 80e6;
  CHECK(contains(said("uncoalesced"), "4.00 times the declared bytes"));
  record.counters[0].value = 4;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "bank conflicts count beyond two ways") {
  record.counters = {{"bank_conflicts", 7000}, {"shared_wavefronts", 8000}};
  CHECK(contains(said("bank_conflicts"), "8.00 times the passes"));
  record.counters[0].value = 4000;
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "conflicts on stores are not hidden by many clean loads") {
  record.counters = {{"bank_conflicts", 5700},  {"shared_wavefronts", 26'700},
                     {"load_conflicts", 0},     {"load_wavefronts", 20'000},
                     {"store_conflicts", 5700}, {"store_wavefronts", 6700}};
  CHECK(said("bank_conflicts").starts_with("stores to shared memory take 6.70 times"));
  record.counters[1].value = record.counters[3].value = 1e6;  // beside which they are nothing
  CHECK(codes().empty());
}

TEST_CASE_FIXTURE(Quiet, "the host is named when a call takes far longer than the device needs") {
  time.call_ns = 45'000;
  time.enqueue_ns = 500'000;
  CHECK(codes().empty());
  time.call_ns = 60'000;
  CHECK(contains(said("host_bound"), "each call takes 60.0 µs in a loop"));
}

TEST_CASE_FIXTURE(Quiet, "a rate that tensor cores can reach is not over the peak") {
  const auto is_over = [&](const char* type, double share) {
    record.flop_type = type;
    record.flops = static_cast<std::uint64_t>(share * 3e13 * 20e-6);
    return !said("over_peak").empty();
  };
  device.peak_f32_flops = device.peak_f16_flops = device.peak_bf16_flops = 3e13;
  device.peak_fp8_flops = 3e13;
  CHECK_FALSE(is_over("f64", 1.9));
  CHECK(is_over("f64", 2.2));
  CHECK(is_over("f16", 1.9));
  device.compute_capability = 89;
  device.name = "NVIDIA GeForce RTX 4090";
  CHECK(is_over("f64", 1.9));
  CHECK(is_over("bf16", 1.9));
  for (const char* type : {"f16", "fp8"}) {
    CHECK_FALSE(is_over(type, 1.9));
    CHECK(is_over(type, 2.2));
  }
  record.flop_type_assumed = true;  // so it may be TF32
  CHECK_FALSE(is_over("f32", 6));
}

TEST_CASE("an ungated launch is not blamed for a wait that it never makes") {
  Quiet quiet;
  quiet.time.gated = false;
  quiet.record.activity->operations = 1100;
  CHECK(quiet.codes() == "launch_queue_full");
  quiet.record.activity->operations = 1;
  quiet.time.enqueue_ns = 900e6;
  CHECK(why_ungated(quiet.record) == Ungated::slow_host);
}

TEST_CASE("slow launches that recur are a heavy tail, and a single one is not") {
  Quiet quiet;
  quiet.time.samples_ns.assign(200, 20'000);
  quiet.time.samples_ns[7] = 50e6;
  CHECK(quiet.said("heavy_tail").empty());
  for (std::size_t i = 7; i < 200; i += 15) quiet.time.samples_ns[i] = 300'000;
  CHECK(contains(quiet.said("heavy_tail"), "the mean is 38.2 µs and the median 20.0 µs"));
}

TEST_CASE("a kernel that is near an arithmetic ceiling draws no advice") {
  Quiet seen;
  seen.kernel().registers = 168;
  seen.kernel().local_bytes = 16;
  CHECK(seen.codes() == "low_occupancy local_memory");
  seen.record.flops = 16'000'000'000;
  seen.record.flop_type = "bf16";
  seen.device.peak_bf16_flops = 1e15;
  CHECK(seen.codes().empty());
  seen.device.peak_bf16_flops = 1e16;
  CHECK(seen.codes() == "local_memory");
  seen.device.peak_bf16_flops = 0;
  CHECK(seen.codes().empty());
}

TEST_CASE("a clock that dipped marks the time, and a power cap is no news under a sustained load") {
  Quiet seen;
  seen.record.conditions->sm_mhz_highest = 2000;
  seen.record.conditions->sm_mhz_lowest = 1700;
  CHECK(contains(seen.said("clock_drift"), "between 1700 and 2000 MHz"));
  seen.record.conditions =
      Conditions{.sm_mhz_before = 1400, .sm_mhz_after = 1400, .throttles = {"power_cap"}};
  CHECK(seen.codes() == "throttled");
  seen.record.load = Load::sustained;
  CHECK(seen.codes().empty());
  seen.time.stop = Stop::budget;
  CHECK(seen.codes() == "unsettled");
}
