#include "runner/expectations.hpp"

#include <doctest/doctest.h>

#include "core/strings.hpp"
#include "results/records.hpp"

using namespace gpuhost;

TEST_CASE("min_flop_peak_share is a share of the type's peak, at the measured clock") {
  DeviceRecord device = testing::big_gpu();
  device.peak_bf16_flops = 1e15;
  CaseRecord record = testing::timed_case("gemm/mma", 1e6);
  record.flops = 400'000'000'000;
  record.flop_type = "bf16";
  const scenario::Bench bench{.bounds = {.min_flop_peak_share = 0.5}, .expect = {{Status::ok}}};
  const auto missed = [&] {
    runner::apply_expectations(record, bench, {}, device);
    CHECK(record.as_expected == record.missed_bounds.empty());
    return join(record.missed_bounds, "; ");
  };

  SUBCASE("at the highest clock") {
    CHECK(missed() == "40.0% of peak is under the bound of 50.0% of peak (min_flop_peak_share)");
  }
  SUBCASE("at a lower clock") {
    record.conditions = Conditions{.sm_mhz_before = 1500};
    CHECK(missed().empty());
  }
  SUBCASE("the device has no peak for the type") {
    record.flop_type = "e4m3";
    CHECK(missed().empty());
  }
  SUBCASE("no FLOPs are declared") {
    record.flops = 0;
    record.flop_type.clear();
    CHECK(missed() == "min_flop_peak_share is set, but the case declares no such work");
  }
}

TEST_CASE("a call's time and a launch's memory can be bounded") {
  CaseRecord record = testing::timed_case("norm/fused", 2000);
  const scenario::Bench bench{.bounds = {.max_call_ns = 50e3, .max_peak_bytes = 0},
                              .expect = {{Status::ok}}};
  const auto missed = [&](double call_ns, std::optional<std::uint64_t> peak_bytes) {
    record.time->call_ns = call_ns;
    record.peak_bytes = peak_bytes;
    runner::apply_expectations(record, bench, {}, testing::big_gpu());
    return join(record.missed_bounds, "; ");
  };
  CHECK(missed(40e3, 0).empty());
  CHECK(missed(60e3, 0) == "60.0 µs is over the bound of 50.0 µs (max_call_time)");
  CHECK(missed(40e3, 1 << 20) == "1 MiB is over the bound of 0 B (max_peak_bytes)");
  CHECK(missed(40e3, {}) == "max_peak_bytes is set, but this case's memory cannot be counted");
}
