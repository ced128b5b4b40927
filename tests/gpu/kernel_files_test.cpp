#include "support/kernel_files.hpp"

#include <doctest/doctest.h>

#include "support/cases.hpp"

using namespace testing;

namespace {

Surroundings own_cache(const TempDir& folder) {
  return {.environment = {"XDG_CACHE_HOME=" + folder.path().string()}};
}

}  // namespace

TEST_CASE("a kernel file runs with all that it can describe, and passes check") {
  const TempDir folder;
  const std::string file = write_row_sums(folder);
  const Ran ran = run_cases({file, "--set", "TOTAL=float,double"}, own_cache(folder));
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  REQUIRE(ran.cases.size() == 3);
  for (const CaseLine& line : ran.cases) {
    if (gpu_attribute("compute_capability") < 90 && line.text("/variant") == "cluster") continue;
    CHECK_MESSAGE(line.status == "ok", line.id, ": ", line.message);
    CHECK(line.text("/checked") == "every_launch");
    CHECK(line.text("/inputs") == "fresh");
  }
  const Finished checked = run_gpuhost({"check", file}, own_cache(folder));
  CHECK_MESSAGE(checked.code == 0, checked.out, checked.err);
}

TEST_CASE(
    "a cooperative kernel runs on buffers of each kind, within the multiple that it is given") {
  const TempDir folder;
  const Ran ran =
      run_cases({write_cooperative(folder), "--set", "ERROR=0,1000,100000"}, own_cache(folder));
  REQUIRE_MESSAGE(ran.cases.size() == 3, ran.err);
  CHECK_MESSAGE(ran.cases[0].status == "ok", ran.cases[0].message);
  CHECK_MESSAGE(ran.cases[1].status == "ok", ran.cases[1].message);
  CHECK(ran.cases[2].status == "wrong");
  const Finished checked = run_gpuhost({"check", write_cooperative(folder)}, own_cache(folder));
  CHECK_MESSAGE(checked.code == 0, checked.out, checked.err);
}

TEST_CASE("a C++ variant is tuned on a GPU, past a block that is too large") {
  const Ran ran = tune_cases({build_dir() / "tests/fixtures/long_sum.so", "--exhaustive"});
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  CHECK(ran["long_sum/gpu/threads=2048"].status == "error");
  CHECK(ran.winners.size() == 1);
}

TEST_CASE("a kernel file's kernel that skips an element, or writes past its end, is caught") {
  const TempDir folder;
  const Ran ran =
      run_cases({write_scale(folder,
                             "kernel = 'scale'\nblock = 128\ngrid = 'n / 128 + 1'\n"
                             "tune.MORE = [0, -1, 1]\n",
                             R"(__global__ void scale(float a, const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n + MORE) y[i] = a * x[i % n];
  })"),
                 "--set", "MORE=0,-1,1"},
                own_cache(folder));
  CHECK(ran["scale/v/MORE=0"].status == "ok");
  CHECK(ran["scale/v/MORE=-1"].status == "wrong");
  CHECK(ran["scale/v/MORE=1"].status != "ok");
}

TEST_CASE("a kernel file's mask hides no fault, and a better sum than its reference's passes") {
  const TempDir folder;
  folder.write("squares.cu", R"(template <class Sum, int missed>
    __global__ void squares(const float* x, float* y) {
      Sum sum = 0;
      for (int i = missed; i < 65536; ++i) {
        const Sum term = x[threadIdx.x * 65536 + i];
        sum += term * term;
      }
      y[threadIdx.x] = threadIdx.x % 2 == 0 ? -1e9f : sum;
    })");
  std::string text = R"(arguments = [{ input = "x", type = "f32", shape = [64, 65536] },
                                     { output = "y", type = "f32", shape = [64] }])";
  for (const char* kernel : {"[reference]\nkernel = 'squares<float, 0>'",
                             "[variants.exact]\nkernel = 'squares<double, 0>'",
                             "[variants.short]\nkernel = 'squares<double, 512>'"}) {
    text.append("\n").append(kernel).append("\nsource = 'squares.cu'\nblock = 64\ngrid = 1");
  }
  const Ran ran = run_cases({folder.write("squares.kernel.toml", text)}, own_cache(folder));
  CHECK_MESSAGE(ran["squares/exact"].status == "ok", ran.out, ran.err);
  CHECK(ran["squares/short"].status == "wrong");
}

TEST_CASE("no candidate on a GPU ends a search, and no wrong one wins" * ALONE) {
  const TempDir folder;
  const Ran ran =
      tune_cases({write_hazards(folder), "--exhaustive", "--set", "timeout=2s"}, own_cache(folder));
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  const auto trial = [&](int fault) { return ran["scale/v/FAULT=" + std::to_string(fault)]; };
  CHECK(trial(1).text("/cause") == "compiler");
  CHECK(trial(2).status == "wrong");
  CHECK(trial(3).status == "crashed");
  CHECK(trial(4).status == "timeout");
  for (const int fault : {5, 6, 7}) CHECK(trial(fault).text("/cause") == "resources");
  CHECK(trial(8).text("/candidate/same_code_as/FAULT") == "0");
  REQUIRE(ran.winners.size() == 1);
  CHECK(ran.winners[0].text("/tuning/FAULT") == "9");
}

TEST_CASE("the example's and the template's kernel files are tuned, and pass check") {
  const TempDir folder;
  REQUIRE(run_gpuhost({"new", folder.path() / "saxpy", "--kernel"}).code == 0);
  for (const auto& file : {source_dir() / "examples/stencil/stencil.kernel.toml",
                           folder.path() / "saxpy/saxpy.kernel.toml"}) {
    const Ran ran = tune_cases({file}, own_cache(folder));
    CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
    CHECK(ran.winners.size() == 1);
    CHECK_FALSE(contains(ran.out, "wrong"));
    const Finished checked = run_gpuhost({"check", file}, own_cache(folder));
    CHECK_MESSAGE(checked.code == 0, checked.out, checked.err);
  }
}
