// Reading and compiling kernel files, neither of which needs a GPU.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "compile_kernels.hpp"

using namespace testing;

namespace fs = std::filesystem;

TEST_CASE("each mistake in a kernel file is located, and all are told at once") {
  const TempDir folder;
  folder.write("k.cu", "");
  const std::string file = folder.write("bad.kernel.toml", R"(params = { n = 8, m = [1, 2] }
arguments = [
  { input = "x", type = "f33", shape = ["n"] },
  { output = "y", type = "f32", shape = ["nn"], fill = 1 },
  { input = "x", type = "f32", shape = "n", file = "absent.npy" },
  { value = 1.5, type = "i32" },
  { type = "i32" },
]
[reference]
source = "absent.cu"
kernel = "k"
blocks = 1
grid = [1, 1, 1, 1]
[variants.v]
source = "k.cu"
kernel = "k"
block = "B +"
grid = 1
arguments = ["z", { output = "w", type = "f32", shape = 1 }]
tune = { B = [1, 1], n = [1], "a-b" = [1] }
)");
  const Finished ran = run_gpuhost({"run", file});
  CHECK(ran.code == 2);
  const std::pair<int, const char*> mistakes[] = {{1, "takes one default"},
                                                  {3, "f32"},
                                                  {4, "nn"},
                                                  {4, "no key \"fill\""},
                                                  {5, "names no file"},
                                                  {5, "two buffers"},
                                                  {6, "1.5"},
                                                  {7, "one of the keys"},
                                                  {9, "needs the key \"block\""},
                                                  {10, "absent.cu"},
                                                  {12, "did you mean \"block\""},
                                                  {13, "more than 3"},
                                                  {17, "B +"},
                                                  {19, "names none"},
                                                  {19, "only values and scratch"},
                                                  {20, "twice"},
                                                  {20, "is a parameter"},
                                                  {20, "cannot be a name"}};
  const std::vector<std::string> lines = lines_of(ran.err);
  for (const auto& mistake : mistakes) {
    const auto tells = [&](const std::string& line) {
      return line.starts_with(file + ':' + std::to_string(mistake.first) + ':') &&
             contains(line, mistake.second);
    };
    CHECK_MESSAGE(std::ranges::any_of(lines, tells), std::string(mistake.second), "\n", ran.err);
  }
}

TEST_CASE("each mistake in a stage or a tensor map is located") {
  const std::pair<const char*, const char*> examples[] = {
      {"stages = []", "stages"},
      {"stages = 2", "each headed [[variants.v.stages]]"},
      {"stages = [1]", "a table"},
      {"block = 1\nstages = [{ kernel = 'a', grid = 1 }, { kernel = 'b' }]",
       ":17:39: stage 2 of [variants.v] needs the key \"grid\""},
      {"stages = [{ tune.B = [1] }]", "stage 1 of [variants.v] has no key \"tune\""},
      {"stages = [{ arguments = ['t'] }, { arguments = [{ scratch = 't', type = 'u8', shape = 1 }] "
       "}]",
       "and no earlier scratch"},
      {"arguments = [{ scratch = 't', type = 'u8', shape = 1 }]\n"
       "stages = [{ arguments = [{ scratch = 't', type = 'u8', shape = 2 }] }]",
       "to pass the first, give only its name"},
      {"arguments = [{ tensor_map = 'n', box = 4 }]", "must name a buffer"},
      {"arguments = [{ tensor_map = 'x' }]", "a tensor map needs the key \"box\""},
      {"arguments = [{ tensor_map = 'x', box = [4, 4] }]", "must have 1 extent, as x has"}};
  for (const auto& example : examples) {
    const TempDir folder;
    const Finished ran = run_gpuhost({"run", write_scale(folder, example.first, "")});
    CHECK(ran.code == 2);
    CHECK_MESSAGE(contains(ran.err, example.second), ran.err);
  }
}

TEST_CASE("each stage is held to its own kernel, and named" * NEEDS("NVRTC", has_nvrtc())) {
  const std::pair<const char*, const char*> examples[] = {
      {"kernel = 'look', arguments = ['y']", "it compiles"},
      {"kernel = 'look', arguments = ['n']", ":18:33: look takes float const* as argument 1"},
      {"kernel = 'look', arguments = ['y'], block = 2000", ":18:33: look: the block's extent"},
      {"kernel = 'tile', arguments = [{ tensor_map = 'x', box = 4 }]", "it compiles"},
      {"kernel = 'tile', arguments = ['x']", "a tensor_map goes with a CUtensorMap"},
      {"kernel = 'look', arguments = [{ tensor_map = 'x', box = 4 }]", "the tensor map of \"x\""},
      {"kernel = 'tile', arguments = [{ tensor_map = 'x', box = 3 }]", "has 12 bytes"},
      {"kernel = 'tile', arguments = [{ tensor_map = 'x', box = 512 }]", "from 1 to 256"},
      {"kernel = 'tile', arguments = [{ tensor_map = 'x', box = 4, swizzle = 8 }]", "swizzle is 8"},
      {"kernel = 'tile', arguments = [{ tensor_map = 'x', box = 16, swizzle = 32 }]", "must fit"}};
  const TempDir folder;
  for (const auto& example : examples) {
    const std::string stages = "block = 1\ngrid = 1\nstages = [{ kernel = 'scale' }, { " +
                               std::string(example.first) + " }]";
    const Finished checked = compile_only(folder, write_scale(folder, stages, R"(#include <cuda.h>
      __global__ void scale(float, const float*, float*, int) {}
      __global__ void look(const float*) {}
      __global__ void tile(const __grid_constant__ CUtensorMap) {})"));
    CHECK_MESSAGE(contains(checked.out, example.second), checked.out, checked.err);
  }
}

TEST_CASE("a kernel file of a newer format is named as such, and its keys are not judged") {
  const TempDir folder;
  const std::string file = folder.write("new.kernel.toml", "format = 2\nnew_key = 1\n");
  CHECK(run_gpuhost({"run", file}).err ==
        file + ":1:10: format = 2 needs a newer gpuhost; this one reads format 1\n");
}

TEST_CASE("a kernel file that cannot be read is not called a scenario") {
  const TempDir folder;
  const std::pair<std::string, const char*> examples[] = {
      {folder.path() / "absent.kernel.toml", "cannot read the kernel file: No such file"},
      {folder.write("binary.kernel.toml", std::string(1, '\0')), "save the kernel file as"}};
  for (const auto& example : examples) {
    const Finished ran = run_gpuhost({"run", example.first});
    CHECK(ran.code == 2);
    CHECK_MESSAGE(contains(ran.err, example.second), ran.err);
  }
}

TEST_CASE("a kernel file in a plugins folder is found by its name, and lists its space") {
  const TempDir folder;
  write_row_sums(folder);
  const Finished listed = run_gpuhost({"list", "sums", "--plugin-dir", folder.path()});
  CHECK_MESSAGE(contains(listed.out, "tunes TOTAL: float, double"), listed.out, listed.err);
  CHECK(
      lines_of(run_gpuhost({"tune", folder.path() / "sums.kernel.toml", "--dry-run"}).out).size() ==
      8);
}

TEST_CASE("CUB, templates, clusters, stages, tensor maps, the example and the template compile" *
          NEEDS("NVRTC", has_nvrtc())) {
  const TempDir folder;
  REQUIRE(run_gpuhost({"new", folder.path() / "saxpy", "--kernel"}).code == 0);
  for (const fs::path& file :
       {fs::path(write_row_sums(folder)), fs::path(write_cooperative(folder)),
        fs::path(write_stages(folder)), fs::path(write_tiles(folder)),
        folder.path() / "saxpy/saxpy.kernel.toml",
        source_dir() / "examples/stencil/stencil.kernel.toml"}) {
    const Finished checked = compile_only(folder, file);
    CHECK_MESSAGE(contains(checked.out, "it compiles"), checked.out, checked.err);
    CHECK_MESSAGE(contains(checked.out, "0 failed"), checked.out);
  }
}

TEST_CASE("arguments that do not match the kernel are refused" * NEEDS("NVRTC", has_nvrtc())) {
  const std::pair<const char*, const char*> examples[] = {
      {"float, const float* __restrict__, float4*, unsigned", "it compiles"},
      {"const float, const void*, volatile float*, Count", "it compiles"},
      {"float, const float*, float*",
       "takes 3 arguments (float, float const*, float*), and is given 4"},
      {"", "takes 0 arguments"},
      {"double, const float*, float*, int",
       "takes double as argument 1, and is given the f32 value \"a\""},
      {"int, const float*, float*, int", "takes int as argument 1"},
      {"float, const __half*, float*, int", "as argument 2, and is given the f32 input \"x\""},
      {"float, float*, const float*, int", "takes float const* as argument 3"},
      {"float, const float*, long, float*", "takes long as argument 3"},
      {"float, const float*, float*, size_t", "takes unsigned long as argument 4"}};
  for (const auto& example : examples) {
    const Finished checked = compile_taking(example.first);
    CHECK_MESSAGE(contains(checked.out, example.second), checked.out);
  }
}

TEST_CASE("a compiler's error names its line" * NEEDS("NVRTC", has_nvrtc())) {
  const Finished checked = compile_taking("float, const float*, float*, int", "\n\nmissing();");
  CHECK(checked.code == 1);
  CHECK_MESSAGE(contains(checked.out, "v.cu(5): error: identifier \"missing\""), checked.out);
}

TEST_CASE("the cache follows a header however it is included" * NEEDS("NVRTC", has_nvrtc())) {
  for (const std::string include :
       {"#define NAME \"deep/count.def\"\n#include NAME",
        "/* a comment */ #include \"deep/count.def\"", "#/**/include \\\n \"deep/count.def\""}) {
    CAPTURE(include);
    const TempDir folder;
    fs::create_directory(folder.path() / "deep");
    folder.write("deep/count.def", "using Count = int;\n");
    const std::string file =
        write_scale(folder, simple_launch,
                    include + "\n__global__ void scale(float, const float*, float*, Count) {}");
    CHECK(contains(compile_only(folder, file).out, "it compiles"));
    folder.write("deep/count.def", "using Count = float;\n");
    CHECK(contains(compile_only(folder, file).out, "takes float as argument 4"));
  }
}

TEST_CASE("a source that is no plain file, or is too large, is refused") {
  const TempDir folder;
  const std::string file = write_scale(folder, simple_launch, "");
  fs::resize_file(folder.path() / "v.cu", std::uint64_t{1} << 40);
  CHECK(contains(compile_only(folder, file).err, "v.cu is larger than the limit of 64 MiB"));
  fs::remove(folder.path() / "v.cu");
  fs::create_symlink("/dev/zero", folder.path() / "v.cu");
  CHECK(contains(compile_only(folder, file).err, "v.cu is not a plain file"));
}

TEST_CASE("the cache goes by content, and survives damage" * NEEDS("NVRTC", has_nvrtc())) {
  const TempDir folder;
  folder.write("outer.cuh", "#define INNER \"inner.cuh\"\n#include INNER\n");
  folder.write("inner.cuh", "using Count = int;\n");
  const std::string file = write_scale(
      folder, simple_launch,
      "#include \"outer.cuh\"\n__global__ void scale(float, const float*, float*, Count) {}");
  const auto entries = [&] {
    std::map<fs::path, fs::file_time_type> found;
    for (const auto& entry : fs::directory_iterator(folder.path() / "cache/gpuhost/kernels"))
      found[entry.path()] = entry.last_write_time();
    return found;
  };
  CHECK(compile_only(folder, file).code == 3);
  const auto first = entries();
  CHECK(first.size() == 2);
  CHECK(compile_only(folder, file).code == 3);
  CHECK(entries() == first);

  for (const auto& entry : first) fs::resize_file(entry.first, 100);
  CHECK(compile_only(folder, file).code == 3);
  for (const auto& entry : first) CHECK(fs::file_size(entry.first) > 100);

  folder.write("inner.cuh", "using Count = float;\n");
  CHECK(contains(compile_only(folder, file).out, "takes float as argument 4"));
  fs::remove_all(folder.path() / "cache");
  folder.write("cache", "a file, so that nothing can be kept");
  CHECK(contains(compile_only(folder, file).out, "takes float as argument 4"));
}
