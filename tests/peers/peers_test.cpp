// The reduction, gemv and elementwise plugins on the CPU: their baselines and their checks.
#include <doctest/doctest.h>

#include "support/cases.hpp"

using namespace testing;

namespace {

// Runs one bench named "b", with one sample for each case.
Ran run_once(const std::string& bench) {
  return run_scenario(
      "measure = { min_launches = 1, max_samples = 1, cache = 'warm' }\n[[bench]]\nname = 'b'\n" +
          bench,
      {"--device", "cpu", "--plugin-dir", build_dir() / "tests/peers"});
}

void check_all_ok(const Ran& ran, std::size_t count) {
  INFO(ran.err);
  CHECK(ran.code == 0);
  CHECK(ran.cases.size() == count);
  for (const CaseLine& line : ran.cases)
    CHECK_MESSAGE(line.status == "ok", line.id, ": ", line.message);
}

}  // namespace

TEST_CASE("the CPU's sums and dot products are right on each side of its lanes and pieces") {
  check_all_ok(run_once(R"(
    plugin = "reduction"
    variants = "cpu"
    params.n = [1, 31, 33, 65537, "2^18+5"]
    params.type = ["i32", "f32", "f64"]
    params.op = ["sum", "dot"]
    params.input = ["random", "ramp"])"),
               60);
}

TEST_CASE("one element dropped from 2^28 is noticed") {
  const Ran ran = run_once("plugin = 'sum_orders'\nvariants = 'drops_one'\nparams.n = '2^28'");
  REQUIRE(ran.cases.size() == 1);
  CHECK(ran.cases[0].status == "wrong");
  CHECK(contains(ran.cases[0].message, "(tolerance 0)"));
}

TEST_CASE("real values pass in any sensible order, but not in one f32 that has stopped growing") {
  const Ran ran = run_once(R"(
    plugin = "sum_orders"
    variants = ["short_runs", "long_runs", "one_run"]
    params = { n = "2^26", input = "real" })");
  REQUIRE(ran.cases.size() == 3);
  CHECK(ran.cases[0].status == "ok");
  CHECK(ran.cases[0].metric("rel_error") > 0);
  CHECK(ran.cases[1].status == "ok");
  CHECK(ran.cases[2].status == "wrong");
  CHECK(contains(ran.cases[2].message, "got 16777216, expected 335"));
}

TEST_CASE("real input for integers is skipped with the reason") {
  const Ran ran =
      run_once("plugin = 'reduction'\nvariants = 'cpu'\nparams = { type = 'i32', input = 'real' }");
  REQUIRE(ran.cases.size() == 1);
  CHECK(ran.cases[0].status == "skipped");
  CHECK(contains(ran.cases[0].message, "needs f32 or f64"));
}

TEST_CASE("the CPU's gemv is right for square, tall, wide and odd matrices") {
  check_all_ok(run_once(R"(
    plugin = "gemv"
    variants = "cpu"
    points = [{ rows = 1, cols = 1 }, { rows = 3, cols = 257 }, { rows = 129, cols = 33 },
              { rows = 1901, cols = 277 }, { rows = 90001, cols = 3 }, { rows = 1, cols = 300001 }]
    params = { layout = ["col", "row"], type = ["f32", "f64", "bf16", "f16"] })"),
               48);
}

TEST_CASE("gemv reports its largest errors, which shrink with the wider type") {
  const Ran ran = run_once("plugin = 'gemv'\nvariants = 'cpu'\nparams.type = ['f32', 'f64']");
  REQUIRE(ran.cases.size() == 2);
  const CaseLine &f32 = ran.cases[0], &f64 = ran.cases[1];
  CHECK(f32.metric("max_abs_error") > 1e-7);
  CHECK(f32.metric("max_abs_error") < 1e-4);
  CHECK(f32.metric("max_rel_error") > 1e-8);
  CHECK(f64.metric("max_abs_error") < 1e-12);
}

TEST_CASE("the CPU's elementwise is right to the bit, on one core and on all") {
  check_all_ok(run_once(R"(
    plugin = "elementwise"
    variants = "cpu"
    params = { width = [1, 17, 1001], height = [1, 301] })"),
               6);
}

TEST_CASE("each plugin declares the bytes and operations of its problem") {
  const auto check_work = [](const std::string& bench, double bytes, double flops) {
    const Ran ran = run_once("variants = 'cpu'\n" + bench);
    REQUIRE(ran.cases.size() == 1);
    CHECK(ran.cases[0].number("/bytes") == bytes);
    CHECK(ran.cases[0].number("/flops") == flops);
  };
  check_work("plugin = 'reduction'\nparams = { n = 4, op = 'dot' }", 32, 8);
  check_work("plugin = 'gemv'\nparams = { rows = 3, cols = 5, type = 'f64' }", 8 * (15 + 5 + 3),
             30);
  check_work("plugin = 'elementwise'\nparams = { width = 3, height = 5 }", 15 * 12, 45);
}

TEST_CASE("a matrix whose size overflows is skipped, not wrapped") {
  const Ran ran =
      run_once("plugin = 'gemv'\nvariants = 'cpu'\nparams = { rows = '2^32', cols = '2^32' }");
  REQUIRE(ran.cases.size() == 1);
  CHECK(ran.cases[0].status == "skipped");
  CHECK(contains(ran.cases[0].message, "too large"));
}
