// A kernel file's fills, data files and buffer flags, as a kernel on the GPU sees them.
#include <doctest/doctest.h>

#include "support/cases.hpp"
#include "support/kernel_files.hpp"

using namespace testing;

namespace {

// One thread runs each body. The reference's is told what to expect, so that a fault in x, which
// both are given, cannot cancel out.
struct Probe {
  std::string type, x;  // in C++, and the keys of x
  std::string y;        // more keys of y, which is 4 floats
  std::string reference, variant;
};

std::string write_probe(const TempDir& folder, const Probe& probe) {
  const std::string parameters = "(const " + probe.type + "* x, float* y, float* kept) {";
  folder.write("probe.cu", "__global__ void expected" + parameters + probe.reference +
                               "}\n__global__ void seen" + parameters + probe.variant + '}');
  return folder.write("probe.kernel.toml",
                      "tolerance = { absolute = 0 }\narguments = [{ input = 'x', " + probe.x +
                          " }, { output = 'y', type = 'f32', shape = 4" + probe.y + R"( },
                                 { scratch = 'kept', type = 'f32', shape = 2 }]
    reference = { source = 'probe.cu', kernel = 'expected', block = 1, grid = 1 }
    variants.v = { source = 'probe.cu', kernel = 'seen', block = 1, grid = 1 })");
}

CaseLine run_probe(const TempDir& folder, const Probe& probe) {
  const Ran ran = run_cases({write_probe(folder, probe)}, own_cache(folder));
  REQUIRE_MESSAGE(ran.cases.size() == 1, ran.err);
  return ran.cases[0];
}

void expect_status(const std::string& status, const TempDir& folder, const Probe& probe) {
  const CaseLine line = run_probe(folder, probe);
  CHECK_MESSAGE(line.status == status, probe.x, probe.y, ": ", line.message);
}

}  // namespace

TEST_CASE("the bits fill sets each bit about half of the time") {
  const TempDir folder;
  Probe probe{"uint64_t", "type = 'u64', shape = 256, fill = 'bits'", "",
              "y[0] = 64, y[1] = y[2] = y[3] = x[0] & 255;", R"(
    y[0] = 0, y[1] = y[2] = y[3] = x[0] & 255;
    for (int bit = 0; bit < 64; ++bit) {
      int set = 0;
      for (int i = 0; i < 256; ++i) set += x[i] >> bit & 1;
      y[0] += set > 64 && set < 192;
    })"};
  expect_status("ok", folder, probe);
  probe.x = "type = 'u64', shape = 256";
  expect_status("wrong", folder, probe);
}

TEST_CASE("the nonzero fill gives each whole number in its range but 0") {
  const TempDir folder;
  Probe probe{"int", "type = 'i32', shape = 1024, fill = { nonzero = [-2, 3] }", "",
              "y[0] = 0b1110110, y[1] = y[2] = y[3] = x[0];", R"(
    unsigned seen = 0;
    for (int i = 0; i < 1024; ++i) seen |= 1 << min(max(x[i] + 3, 0), 7);
    y[0] = seen, y[1] = y[2] = y[3] = x[0];)"};
  expect_status("ok", folder, probe);
  probe.x = "type = 'i32', shape = 1024, fill = { integers = [-2, 3] }";
  expect_status("wrong", folder, probe);
}

TEST_CASE("a kernel is given the tensor of a .safetensors file that is named") {
  const TempDir folder;
  folder.write("two.safetensors",
               safetensors_file(R"({"a":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]},)"
                                R"("b":{"dtype":"F32","shape":[2,2],"data_offsets":[16,32]}})",
                                bytes_of<float>({1, 2, 3, 4, 5, 6, 7, 8})));
  const std::string file = "type = 'f32', file = 'two.safetensors', tensor = ";
  Probe probe{"float", file + "'b'", "", "for (int i = 0; i < 4; ++i) y[i] = 5 + i;",
              "for (int i = 0; i < 4; ++i) y[i] = x[i];"};
  expect_status("ok", folder, probe);
  probe.x = file + "'a'";
  expect_status("wrong", folder, probe);
}

TEST_CASE("a kernel may remember only a fixed input") {
  const TempDir folder;
  Probe probe{
      "float", "type = 'f32', shape = 1, fixed = true", "", "y[0] = y[1] = y[2] = y[3] = x[0];",
      "if (kept[0] == 0) kept[0] = 1, kept[1] = x[0]; y[0] = y[1] = y[2] = y[3] = kept[1];"};
  expect_status("ok", folder, probe);
  probe.x = "type = 'f32', shape = 1";
  expect_status("wrong", folder, probe);
}

TEST_CASE("only a sparse output may be left partly unwritten") {
  const TempDir folder;
  Probe probe{"float", "type = 'f32', shape = 2", ", sparse = true", "y[0] = x[0], y[2] = x[1];",
              "y[0] = x[0], y[2] = x[1];"};
  expect_status("ok", folder, probe);
  probe.y = "";
  CHECK(run_probe(folder, probe).status != "ok");
  probe.y = ", sparse = true";
  probe.variant = "y[0] = x[0];";
  expect_status("wrong", folder, probe);
}

TEST_CASE("only a non_finite output may hold infinity and NaN") {
  const TempDir folder;
  const std::string body = "y[0] = x[0], y[1] = x[1], y[2] = NAN, y[3] = ";
  Probe probe{"float", "type = 'f32', shape = 2", ", non_finite = true", body + "INFINITY;",
              body + "INFINITY;"};
  expect_status("ok", folder, probe);
  probe.y = "";
  CHECK(run_probe(folder, probe).status != "ok");
  probe.y = ", non_finite = true";
  probe.variant = body + "-INFINITY;";
  expect_status("wrong", folder, probe);
}

TEST_CASE("check gives an any_value input what its fill never would") {
  const TempDir folder;
  const std::string x = "type = 'f32', shape = 4, fill = { uniform = [0, 1] }";
  Probe probe{"float", x, "", "for (int i = 0; i < 4; ++i) y[i] = x[i];",
              "for (int i = 0; i < 4; ++i) y[i] = __saturatef(x[i]);"};
  const Finished within = run_gpuhost({"check", write_probe(folder, probe)}, own_cache(folder));
  CHECK_MESSAGE(within.code == 0, within.out, within.err);
  probe.x = x + ", any_value = true";
  const Finished beyond = run_gpuhost({"check", write_probe(folder, probe)}, own_cache(folder));
  CHECK_MESSAGE(beyond.code == 1, beyond.out, beyond.err);
}
