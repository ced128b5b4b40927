// What follows from one record: its rates, its point and its device.
#include "analysis/rates.hpp"

#include <doctest/doctest.h>

#include "analysis/identity.hpp"
#include "records.hpp"

using namespace gpuhost;
using namespace gpuhost::analysis;

TEST_CASE("rates follow from the declared work and the median") {
  CaseRecord record = testing::timed_case("dot/tuned/n=4", 1000);
  const DeviceRecord gpu = testing::big_gpu();
  CHECK_FALSE(gbps(record));
  record.bytes = 1'500'000;
  record.flops = 15'000'000;
  CHECK(gbps(record) == 1500);
  CHECK(gflops(record) == 15000);
  CHECK(peak_share(record, gpu) == 0.5);
  CHECK_FALSE(peak_share(record, DeviceRecord{}));
  CHECK_FALSE(flop_peak_share(record, gpu));

  record.flop_type = "f32";
  CHECK(flop_peak_share(record, gpu) == 0.25);
  record.conditions = Conditions{.sm_mhz_before = 900, .sm_mhz_after = 1000};
  CHECK(flop_peak_share(record, gpu) == 0.5);

  record.host_memory = true;
  CHECK_FALSE(peak_share(record, gpu));
  record.time.reset();
  CHECK_FALSE(gbps(record));
}

TEST_CASE("variants share a point if they were asked for the same, whatever timed them") {
  CaseRecord one = testing::timed_case("dot/cub", 1), other = testing::timed_case("dot/cpu", 1);
  one.params = other.params = {{"n", std::int64_t{4}}};
  other.timer = Timer::clock;
  CHECK(point_of(one) == point_of(other));
  other.cache = Cache::warm;
  CHECK(point_of(one) != point_of(other));
}

TEST_CASE("a case's device is looked up in its own run") {
  const Results results{.runs = {testing::plain_run("a"), testing::plain_run("b")}};
  CaseRecord record = testing::timed_case("dot/cub", 1);
  record.run = 1;
  CHECK(device_of(results, record)->uuid == "GPU-b");
  record.device = "7";
  CHECK(device_of(results, record) == nullptr);
  CHECK(device_or_blank(results, record).uuid.empty());
}
