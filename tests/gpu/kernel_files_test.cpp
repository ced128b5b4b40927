#include "support/kernel_files.hpp"

#include <doctest/doctest.h>

#include "support/cases.hpp"

using namespace testing;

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

  const std::string text = read_file(folder.path() / "mirror.kernel.toml");
  const std::string by_default =
      folder.write("default.kernel.toml", text.substr(text.find("arguments")));
  CHECK(run_cases({by_default, "--set", "ERROR=1000"}, own_cache(folder))["default/v/ERROR=1000"]
            .status == "wrong");
  const Finished checked = run_gpuhost({"check", write_cooperative(folder)}, own_cache(folder));
  CHECK_MESSAGE(checked.code == 0, checked.out, checked.err);
}

TEST_CASE("a C++ variant is tuned on a GPU, past a block that is too large") {
  const Ran ran = tune_cases({build_dir() / "tests/fixtures/long_sum.so", "--exhaustive"});
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  CHECK(ran["long_sum/gpu/threads=2048"].status == "error");
  CHECK(ran["long_sum/gpu/threads=32"].status == "ok");
  CHECK(ran["long_sum/gpu/threads=1024"].status == "ok");
  CHECK(ran.winners.size() == 1);
}

TEST_CASE("only a cooperative launch may synchronize its grid, which must fit on the card") {
  const TempDir folder;
  const auto run_with = [&](const std::string& keys) {
    const std::string file = write_scale(folder, "kernel = 'scale'\nblock = 128\n" + keys, R"(
      #include <cooperative_groups.h>
      __global__ void scale(float a, const float* x, float* y, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = cooperative_groups::this_grid().is_valid() ? a * x[i] : 0;
      })");
    return run_cases({file}, own_cache(folder))["scale/v"];
  };
  CHECK(run_with("grid = 32\ncooperative = true").status == "ok");
  CHECK(run_with("grid = 32").status == "wrong");
  CHECK(run_with("grid = 100000\ncooperative = true").text("/cause") == "resources");
}

TEST_CASE("stages run in turn, and are tuned and checked as one") {
  const TempDir folder;
  const std::string file = write_stages(folder);
  const Ran ran = tune_cases({file, "--exhaustive"}, own_cache(folder));
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  const auto trial = [&](const std::string& values) { return ran["centre/v/" + values]; };
  CHECK(trial("BLOCK=32/SKIPPED=0/UNUSED=0").status == "ok");
  CHECK(trial("BLOCK=32/SKIPPED=0/UNUSED=1").text("/candidate/same_code_as/UNUSED") == "0");
  CHECK(trial("BLOCK=64/SKIPPED=1/UNUSED=0").status == "wrong");
  REQUIRE(ran.winners.size() == 1);
  CHECK(ran.winners[0].text("/tuning/SKIPPED") == "0");
  const Finished checked = run_gpuhost({"check", file}, own_cache(folder));
  CHECK_MESSAGE(checked.code == 0, checked.out, checked.err);
}

TEST_CASE("a tensor map brings a kernel its tiles, swizzled or not") {
  const TempDir folder;
  const Ran ran = run_cases({write_tiles(folder), "--set", "ROWS=8,16", "--set", "SWIZZLE=0,128"},
                            own_cache(folder));
  REQUIRE_MESSAGE(ran.cases.size() == 4, ran.err);
  const std::string expected = gpu_attribute("compute_capability") < 90 ? "skipped" : "ok";
  for (const CaseLine& line : ran.cases)
    CHECK_MESSAGE(line.status == expected, line.id, ": ", line.message);
}

TEST_CASE("the driver finishes a kernel that is compiled to PTX, or says why it cannot") {
  const TempDir folder;
  const std::string keys =
      "kernel = 'scale'\nblock = 128\ngrid = 'n / 128'\n"
      "options = ['-arch=compute_75']\ntune.FLOATS = [128, 1000000]";
  const Ran ran = run_cases({write_scale(folder, keys, R"(
    __global__ void scale(float a, const float* x, float* y, int n) {
      __shared__ volatile float held[FLOATS];
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      held[threadIdx.x] = x[i];
      y[i] = __CUDA_ARCH__ == 750 ? a * held[threadIdx.x] : 0;
    })"),
                             "--set", "FLOATS=128,1000000"},
                            own_cache(folder));
  REQUIRE_MESSAGE(ran.cases.size() == 2, ran.err);
  CHECK_MESSAGE(ran.cases[0].status == "ok", ran.cases[0].message);
  CHECK(contains(ran.cases[0].text("/software"), "sm_75"));
  CHECK_MESSAGE(ran.cases[1].text("/cause") == "resources", ran.cases[1].message);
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

TEST_CASE(
    "a kernel file's finals take signed inputs and a load, and its header suits its template" *
    ALONE) {
  const TempDir folder;
  folder.write("peak.cu", R"(
    template <const int TURNS>
    __global__ void peak(const float* x, float* y) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      float most = TURNS == 1 ? 0 : x[2 * i];
      for (const long long end = clock64() + 20000 + 2000 * TURNS; clock64() < end;) {}
      y[i] = fmaxf(most, fmaxf(x[2 * i], x[2 * i + 1]));
    })");
  const std::string file = folder.write("peak.kernel.toml", R"(
    arguments = [{ input = "x", type = "f32", shape = [2048], fill = { uniform = [0, 1] } },
                 { output = "y", type = "f32", shape = [1024] }]
    reference = { source = "peak.cu", kernel = "peak<2>", block = 128, grid = 8 }
    [variants.v]
    source = "peak.cu"
    kernel = "peak<TURNS>"
    block = 128
    grid = 8
    tune.TURNS = [3, 2, 1])");
  const Ran ran = tune_cases({file, "--export", folder.path() / "best.h"}, own_cache(folder));
  CHECK_MESSAGE(contains(ran.out, "TURNS=1: when values are signed"), ran.out, ran.err);
  CHECK(contains(read_file(folder.path() / "best.h"), "\nconstexpr auto TURNS = 2;"));
  CHECK(ran.cases.back().text("/candidate/stage") == "sustained");
  CHECK(ran.cases.back().message == "the card stays below its power cap");
}
