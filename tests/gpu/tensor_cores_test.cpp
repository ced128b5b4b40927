// Real tensor cores, through the bundled gemm: tolerances, peaks and sustained loads.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

namespace {

Ran run_gemm(const std::string& bench, const std::string& measure = few_launches(2)) {
  return run_scenario("[measure]\n" + measure + "[[bench]]\nplugin = 'gemm'\n" + bench);
}

void check_none_failed(const Ran& ran) {
  INFO(ran.err);
  CHECK(ran.code == 0);
  for (const CaseLine& line : ran.cases) {
    INFO(line.id, ": ", line.message);
    const bool may_skip = line.text("/params/type") == "e4m3" || line.text("/params/type") == "i8";
    CHECK((line.status == "ok" || (may_skip && line.status == "skipped")));
  }
}

}  // namespace

TEST_CASE("tensor cores pass in every type, with signed or positive inputs and k up to 65,536") {
  check_none_failed(run_gemm(R"(
    variants = ["cublas", "mma"]
    points = [{ m = 1024, n = 1024, k = 65536 }, { m = 1024, n = 1024, k = 4096 }, { m = 4, n = 4, k = 65536 }]
    params = { type = ["bf16", "f16", "f32", "tf32", "e4m3", "i8"], input = ["signed", "positive"] })"));
}

TEST_CASE("mma takes any shape") {
  check_none_failed(run_gemm(R"(
    variants = ["mma"]
    params = { m = [1, 129, 2200], n = [7, 257], k = [1, 16, 67, 208], type = ["bf16", "f32", "i8"] })"));
}

TEST_CASE("a product near the tensor peak is shown against it, and draws no advice" * ALONE) {
  const Ran ran =
      run_gemm("variants = ['cublas']\nparams = { m = 4096, n = 4096, k = 4096 }", few_launches());
  const CaseLine& line = ran.cases.at(0);
  CHECK(line.text("/flop_type") == "bf16");
  CHECK(contains(ran.out, "FLOP/s"));
  for (const char* code : {"low_occupancy", "few_blocks", "over_peak"})
    CHECK_FALSE(line.has_finding(code));
}

TEST_CASE("a sustained load gives time, energy and power, and says what was checked" * ALONE) {
  const Ran ran =
      run_gemm("variants = ['cublas', 'cpu']\nparams = { m = 2048, n = 2048, k = 2048 }",
               "load = 'sustained'\n");
  const CaseLine& line = ran.cases.at(0);
  REQUIRE_MESSAGE(line.status == "ok", line.message);
  CHECK(line.text("/load") == "sustained");
  CHECK(line.text("/checked") == "load_end");
  CHECK(line.number("/checked_launches") < line.number("/launches"));
  CHECK(line.number("/energy/joules") ==
        doctest::Approx(line.number("/energy/watts") * line.median_ns() / 1e9).scale(0));
  CHECK(contains(ran.out, "sustained load"));
  CHECK(ran.cases.at(1).status == "skipped");
}

TEST_CASE("a sustained load gives no time to a kernel that goes wrong in it, or works in place" *
          ALONE) {
  const Setting sustained{.measure = few_launches() + "load = 'sustained'\n"};
  check_trials("wrong", {{"fault = 'zeros', from = 100", "wrong", {"got 0"}}}, sustained);
  check_trials("arrays", {{"job = 'accumulate'", "skipped", {"in-outs"}}}, sustained);
}

TEST_CASE("each launch of a scatter with atomics is compared on the device") {
  const Ran ran =
      check_trials("large", {{"n = '4Mi'"}}, {.measure = few_launches(50), .variant = "scatter"});
  CHECK(ran.cases[0].text("/same_bits") == "false");
}
