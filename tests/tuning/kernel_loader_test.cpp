// The library that serves kernel files, called as a host calls it: for cards that are not at hand.
#include "plugins/kernel_loader.hpp"

#include <dlfcn.h>
#include <doctest/doctest.h>

#include <cstdlib>
#include <map>
#include <span>

#include "compile_kernels.hpp"

using namespace testing;

namespace {

gpuhost_variant first_variant(const std::string& file) {
  const std::filesystem::path path = build_dir() / "plugins" / gpuhost::plugins::kernel_loader_file;
  void* const loader = dlopen(path.c_str(), RTLD_NOW);
  REQUIRE(loader != nullptr);
  const auto describe =
      reinterpret_cast<decltype(&gpuhost_describe_file)>(dlsym(loader, "gpuhost_describe_file"));
  const char* cause = "";
  const gpuhost_plugin* plugin = describe(file.c_str(), &cause);
  REQUIRE_MESSAGE(plugin != nullptr, std::string(cause));
  return *plugin->variants[0];
}

using Integers = std::map<std::string, std::int64_t>;

// Returns its digest. The cache is in `folder`.
std::uint64_t compile_for(std::uint32_t compute_capability, const gpuhost_variant& variant,
                          Integers values, const TempDir& folder) {
  const gpuhost_device device{.struct_size = sizeof device,
                              .kind = GPUHOST_DEVICE_CUDA,
                              .compute_capability = compute_capability};
  gpuhost_host host{.struct_size = sizeof host, .host_data = &values, .device = &device};
  host.integer = [](const gpuhost_host* self, const char* name) {
    return static_cast<Integers*>(self->host_data)->at(name);
  };
  host.real = [](const gpuhost_host*, const char*) { return 1.0; };
  host.reads = [](const gpuhost_host*, const char*) {};
  host.fail = [](const gpuhost_host*, gpuhost_status status, const char* reason) {
    FAIL_CHECK(std::string(reason));
    return status;
  };
  const char* const set = std::getenv("XDG_CACHE_HOME");
  const std::string before = set != nullptr ? set : "";
  setenv("XDG_CACHE_HOME", folder.path().c_str(), 1);
  std::uint64_t code = 0;
  CHECK(variant.compile(&host, variant.data, &code) == GPUHOST_OK);
  set != nullptr ? setenv("XDG_CACHE_HOME", before.c_str(), 1) : unsetenv("XDG_CACHE_HOME");
  return code;
}

}  // namespace

TEST_CASE("a tunable says whether it is a template argument") {
  const TempDir folder;
  const gpuhost_variant variant = first_variant(
      write_scale(folder,
                  "kernel = 'scale<SAME, OTHER>'\nblock = 1\ngrid = 1\n"
                  "tune = { SAME = 1, OTHER = 1, UNPASSED = 1 }",
                  "template <int SAME, int N, int UNPASSED = 0> __global__ void scale();"));
  REQUIRE(variant.tunable_count == 3);
  for (const gpuhost_tunable* tunable : std::span(variant.tunables, variant.tunable_count)) {
    CHECK((tunable->flags == GPUHOST_TUNABLE_TEMPLATE_ARGUMENT) ==
          (std::string(tunable->name) == "SAME"));
  }
}

TEST_CASE("a card that NVRTC does not know is given PTX" * NEEDS("NVRTC", has_nvrtc())) {
  struct Card {
    std::uint32_t compute_capability;
    std::string architecture, form;
  };
  const std::string cubin = "\n\177ELF", ptx = "\n.target sm_";
  for (const Card& card : {Card{90, "== 900", cubin}, {81, "== 800", ptx}, {990, ">= 900", ptx}}) {
    CAPTURE(card.compute_capability);
    const TempDir folder;
    const std::string file =
        write_scale(folder, simple_launch,
                    "static_assert(__CUDA_ARCH__ " + card.architecture +
                        ");\n__global__ void scale(float, const float*, float*, int) {}");
    compile_for(card.compute_capability, first_variant(file), {{"n", 128}}, folder);
    int entries = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path() / "gpuhost/kernels"))
      entries += contains(read_file(entry.path()), card.form) ? 1 : 0;
    CHECK(entries == 2);
  }
}

TEST_CASE("the digest of a variant's code covers each stage" * NEEDS("NVRTC", has_nvrtc())) {
  const TempDir folder;
  folder.write("last.cu", "__global__ void last(float* y) { *y += LAST; }");
  const gpuhost_variant variant = first_variant(
      write_scale(folder, R"(block = 1
        tune = { FIRST = [1, 2], LAST = [1, 2], GRID = [1, 2], UNUSED = [1, 2] }
        stages = [{ kernel = 'first', grid = 1 },
                  { source = 'last.cu', kernel = 'last', grid = 'GRID', arguments = ['y'] }])",
                  "__global__ void first(float, const float*, float* y, int) { *y = FIRST; }"));
  const auto code_with = [&](const std::string& changed) {
    Integers values{{"n", 128}, {"FIRST", 1}, {"LAST", 1}, {"GRID", 1}, {"UNUSED", 1}};
    values[changed] = 2;
    return compile_for(90, variant, values, folder);
  };
  const std::uint64_t first = code_with("");
  CHECK(code_with("UNUSED") == first);
  for (const char* name : {"FIRST", "LAST", "GRID"}) CHECK(code_with(name) != first);
}
