// The kernels of the reduction, gemv and elementwise plugins. The sizes lie on each side of the
// thresholds at which the tuned variants change kernel or launch shape.
#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "support/cases.hpp"

using namespace testing;

namespace {

// Runs one bench named "b". A few launches suffice to find state left over from the first.
Ran run_briefly(const std::string& bench, const std::vector<std::string>& options = {}) {
  return run_scenario(
      "measure = { min_launches = 3, max_samples = 3 }\n[[bench]]\nname = 'b'\n" + bench, options);
}

void check_all_ok(const Ran& ran) {
  INFO(ran.err);
  CHECK(ran.code == 0);
  CHECK_FALSE(ran.cases.empty());
  for (const CaseLine& line : ran.cases)
    CHECK_MESSAGE(line.status == "ok", line.id, ": ", line.message);
}

}  // namespace

TEST_CASE("the unsynchronized warp makes (1,2,3,4).(1,2,3,4) 14 in every type") {
  const Ran ran = run_briefly(R"(
    plugin = "reduction"
    variants = "warp_unsynced"
    params = { n = 4, op = "dot", input = "ramp", type = ["i32", "f32", "f64"] })");
  REQUIRE(ran.cases.size() == 3);
  for (const CaseLine& line : ran.cases) {
    CHECK(line.status == "wrong");
    CHECK_MESSAGE(contains(line.message, "got 14, expected 30"), line.message);
  }
}

TEST_CASE("the sound reductions are right at every size and tail") {
  check_all_ok(run_briefly(R"(
    plugin = "reduction"
    variants = ["syncthreads", "syncwarp", "shuffle", "tuned", "cub"]
    params.n = [1, 3, 513, 4096, 8191, 8193, 16385, 65536, 65537, 1000003, "2^24+3"]
    params.type = ["i32", "f32", "f64"]
    params.op = ["sum", "dot"])"));
}

TEST_CASE("the sound reductions keep their precision over 2^28 real values") {
  check_all_ok(run_briefly(R"(
    plugin = "reduction"
    variants = ["shuffle", "tuned", "cub"]
    params = { n = "2^28", input = "real" })"));
}

TEST_CASE("the long accumulator is right over the whole range of floats, and past it") {
  check_all_ok(run_briefly(R"(
    plugin = "long_sum"
    params.terms = ["cancelling", "subnormal", "most", "overflowing", "infinite", "opposed", "nan"]

    [[bench]]
    plugin = "long_sum"
    params.exponent = { from = -149, to = 104, step = 11 })",
                           {"--plugin-dir", build_dir() / "tests/fixtures"}));
}

TEST_CASE("the tuned gemv is right for small, tall, wide and odd matrices") {
  check_all_ok(run_briefly(R"(
    plugin = "gemv"
    variants = "tuned"
    params.rows = [1, 4, 63, 128, 1001, 1900, 4096, 4097]
    params.cols = [1, 6, 97, 511, 1168, 2051]
    params.layout = ["col", "row"]
    params.type = ["f32", "f64"]

    [[bench]]
    plugin = "gemv"
    variants = "tuned"
    points = [{ rows = 65536, cols = 64 }, { rows = 65537, cols = 63 }, { rows = 300002, cols = 3 },
              { rows = 64, cols = 65536 }, { rows = 63, cols = 65537 }, { rows = 1, cols = 300001 },
              { rows = 12, cols = 300000 }, { rows = 9004, cols = 8001 }, { rows = 53236, cols = 22 },
              { rows = 10308, cols = 92 }, { rows = 19008, cols = 592 }, { rows = 176, cols = 67136 }]
    params = { layout = ["col", "row"], type = ["f32", "f64"] })"));
}

TEST_CASE("the tuned gemv is right at seeded random shapes, in each layout that a type has") {
  std::mt19937 random(17);
  const auto up_to = [&](double most) {
    return std::llround(std::pow(most, std::uniform_real_distribution()(random)));
  };
  std::string points;
  for (int shape = 0; shape < 48; ++shape) {
    const long long step = shape % 2 == 0 ? 1 : 8, rows = up_to(1e5 / static_cast<double>(step));
    const long long cols = up_to(3e7 / static_cast<double>(rows * step * step));
    points += "{ rows = " + std::to_string(rows * step) +
              ", cols = " + std::to_string(cols * step) + " },";
  }
  const std::string bench = "plugin = 'gemv'\nvariants = 'tuned'\npoints = [" + points + "]\n";
  check_all_ok(
      run_briefly(bench + "params = { layout = 'col', type = ['f32', 'f64'] }\n[[bench]]\n" +
                  bench + "params = { layout = 'row', type = ['f32', 'f64', 'bf16', 'f16'] }"));
}

TEST_CASE("the tuned gemv in 16 bits is right with split rows, and refuses column-major") {
  check_all_ok(run_briefly(R"(
    plugin = "gemv"
    variants = "tuned"
    params = { rows = [1, 63, 4096], cols = [1, 8, 4096, 70001], layout = "row", type = ["bf16", "f16"] })"));
  const Ran ran = run_briefly("plugin = 'gemv'\nvariants = 'tuned'\nparams.type = 'bf16'");
  REQUIRE(ran.cases.size() == 1);
  CHECK(ran.cases[0].status == "skipped");
  CHECK(contains(ran.cases[0].message, "layout \"row\""));
}

TEST_CASE("the repaired gemv kernels guard their rows and finish their columns") {
  check_all_ok(run_briefly(R"(
    plugin = "gemv"
    variants = ["naive", "tiled"]
    params = { rows = [1, 1901], cols = [31, 300], layout = ["col", "row"], block = [8, 160] }

    [[bench]]
    plugin = "gemv"
    variants = "padded_tile"
    params = { rows = [1, 1901], cols = [31, 300], layout = "row", type = ["f32", "f64"] })"));
}

TEST_CASE("cuBLAS computes the same product in both layouts, or is skipped as absent") {
  const Ran ran = run_briefly(R"(
    plugin = "gemv"
    variants = "cublas"
    params = { rows = 301, cols = 77, layout = ["col", "row"], type = ["f32", "f64", "bf16", "f16"] })");
  REQUIRE(ran.cases.size() == 8);
  for (const CaseLine& line : ran.cases) {
    const bool absent = line.status == "skipped" && contains(line.message, "could not be loaded");
    CHECK_MESSAGE((line.status == "ok" || absent), line.id, ": ", line.message);
  }
}

TEST_CASE("indexing shared memory by global thread gives wrong sums, and then a fault") {
  const Ran ran = run_briefly(R"(
    plugin = "gemv"
    variants = "shared_global_index"
    points = [{ rows = 400, cols = 300 }, { rows = 1900, cols = 3500 }]
    params.block = 8)");
  REQUIRE(ran.cases.size() == 2);
  CHECK(ran.cases[0].status == "wrong");
  CHECK(ran.cases[1].status == "crashed");
}

TEST_CASE("tuned kernels round alike in every process" * ALONE) {
  const auto check_repeats = [](const std::string& bench, const std::string& error) {
    const Ran ran = run_briefly("variants = 'tuned'\n" + bench, {"--repeat", "3"});
    check_all_ok(ran);
    for (const CaseLine& line : ran.cases) {
      CHECK(line.metric(error) > 0);
      CHECK(line.metric(error) == ran[line.id].metric(error));
    }
  };
  check_repeats("plugin = 'reduction'\nparams = { n = [50001, '2^24'], input = 'real' }",
                "rel_error");
  check_repeats(
      "plugin = 'gemv'\nparams = { rows = [64, 1900], cols = 9000, layout = ['col', 'row'] }",
      "max_abs_error");
}

TEST_CASE("the elementwise kernels are right at ragged edges, and past the height of a grid") {
  check_all_ok(run_briefly(R"(
    plugin = "elementwise"
    variants = ["direct", "shared_transposed", "shared_padded", "tuned"]
    points = [{ width = 1, height = 1 }, { width = 17, height = 3 }, { width = 1001, height = 1088 },
              { width = 3, height = "2^20+1" }])"));
}
