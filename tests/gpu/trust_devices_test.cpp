// Choosing a GPU.
#include <doctest/doctest.h>

#include "support/cases.hpp"

using namespace testing;

TEST_CASE("devices lists the CPU and each GPU") {
  const Finished listed = run_gpuhost({"devices"});
  CHECK(listed.code == 0);
  CHECK(contains(listed.out, "cpu"));
  CHECK(contains(listed.out, "GPU-"));
}
