#include "worker/measure/clock_watch.hpp"

#include <doctest/doctest.h>

TEST_CASE("the samples since the last good reading are left out when the clock falls") {
  gpuhost::worker::ClockWatch clock(1980, 10);
  CHECK_FALSE(clock.read(1975, 12));
  CHECK_FALSE(clock.read(1960, 15));
  CHECK(clock.read(1899, 18) == 15);
  gpuhost::Conditions conditions;
  clock.describe(conditions);
  CHECK(conditions.sm_mhz_after == 1960);
  CHECK(conditions.sm_mhz_lowest == 1960);
}

TEST_CASE("a fall that comes too soon to leave out is recorded, even if the clock recovers") {
  gpuhost::worker::ClockWatch clock(1980, 10);
  CHECK_FALSE(clock.read(1500, 2));
  CHECK_FALSE(clock.read(1400, 20));
  CHECK_FALSE(clock.read(1980, 30));
  gpuhost::Conditions conditions;
  clock.describe(conditions);
  CHECK(conditions.sm_mhz_lowest == 1400);
  CHECK(conditions.sm_mhz_highest == 1980);
}
