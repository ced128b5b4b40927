// The bundled plugins and scenarios, as they behave on a machine with no GPU.
#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "support/cases.hpp"

using namespace testing;

namespace {

Surroundings without_gpu() { return {.environment = {"CUDA_VISIBLE_DEVICES="}}; }

std::string shipped(const std::string& name) { return source_dir() / "scenarios" / name; }

std::vector<std::string> files_in(const std::filesystem::path& folder, const std::string& suffix) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == suffix) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// Runs one bench named "b", with a few launches for each case.
Ran run_briefly(const std::string& bench) {
  return run_scenario(
      "measure = { min_launches = 3, max_samples = 3 }\n[[bench]]\nname = 'b'\n" + bench,
      {"--device", "cpu"});
}

}  // namespace

TEST_CASE("every shipped scenario is valid, alone and beside the others") {
  std::vector<std::string> together = {"run", "--dry-run"};
  std::size_t cases = 0;
  for (const std::string& file : files_in(source_dir() / "scenarios", ".toml")) {
    const Finished planned = run_gpuhost({"run", "--dry-run", file});
    INFO(file, "\n", planned.err);
    CHECK(planned.code == 0);
    CHECK(read_file(file).starts_with("#:schema ./scenario.schema.json\n"));
    cases += lines_of(planned.out).size();
    together.push_back(file);
  }
  const Finished planned = run_gpuhost(together);
  INFO(planned.err);
  CHECK(cases > 0);
  CHECK(lines_of(planned.out).size() == cases);
}

TEST_CASE("every bundled plugin has a scenario of its name, and passes check") {
  std::vector<std::string> plugins = files_in(build_dir() / "plugins", ".so");
  std::erase(plugins, build_dir() / "plugins/kernel.loader.so");  // no plugin without a kernel file
  const std::set<std::string> gpu_only = {"banks", "barrier", "shared_fill"};
  CHECK(plugins.size() >= 11);
  for (const std::string& plugin : plugins) {
    const Finished check = run_gpuhost({"check", plugin}, without_gpu());
    INFO(plugin, "\n", check.out, check.err);
    const std::string name = std::filesystem::path(plugin).stem();
    CHECK(check.code == (gpu_only.contains(name) ? 3 : 0));
    CHECK(std::filesystem::exists(shipped(name + ".toml")));
  }
}

// AddressSanitizer replaces the heap whose growth the host watches.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE("check does not take the heap that many threads keep for a leak") {
  Surroundings many_cores = without_gpu();
  many_cores.environment.push_back("LD_PRELOAD=" +
                                   (fixtures_dir() / "preload/libmany_cores.so").string());
  const Finished check = run_gpuhost({"check", build_dir() / "plugins/elementwise.so"}, many_cores);
  INFO(check.out, check.err);
  CHECK(check.code == 0);
}
#endif

TEST_CASE("with no GPU, fermi.toml verifies its cpu variants, skips the rest and exits with 0") {
  const Ran ran = run_cases({shipped("fermi.toml")}, without_gpu());
  INFO(ran.out, ran.err);
  CHECK(ran.code == 0);
  std::set<std::string> timed;
  for (const CaseLine& line : ran.cases) {
    CAPTURE(line.id);
    CHECK(line.status == (line.text("/variant") == "cpu" ? "ok" : "skipped"));
    CHECK(line.as_expected);
    if (line.has("/time")) timed.insert(line.text("/plugin"));
  }
  CHECK(timed == std::set<std::string>{"elementwise", "gemv", "reduction", "strided"});
}

TEST_CASE("timers.toml has eight points, each cold and warm") {
  const Finished planned =
      run_gpuhost({"run", "--dry-run", shipped("timers.toml"), "--filter", "^points"});
  const std::vector<std::string> ids = lines_of(planned.out);
  const auto warm = [](const std::string& id) { return id.ends_with("/cache=warm"); };
  CHECK(ids.size() == 16);
  CHECK(std::ranges::count_if(ids, warm) == 8);
}

TEST_CASE("spin waits at least as long as it is asked to, and says how long") {
  const Ran ran = run_briefly("plugin = 'spin'\nparams = { ns = 200_000 }");
  const CaseLine& line = ran["b/cpu/ns=200000"];
  CHECK(line.metric("waited") >= 200'000);
  CHECK(line.number("/time/median_ns") >= 200'000);
}

TEST_CASE("strided copies any pattern, with chunks that straddle tasks and a last one cut short") {
  const Ran ran = run_briefly(R"(
    plugin = "strided"
    variants = ["cpu"]
    params = { count = [1, 7, 100_003], chunk = [1, 7, 13], stride = [13, 17] })");
  CHECK(ran.cases.size() == 18);
  for (const CaseLine& line : ran.cases) {
    INFO(line.id, ": ", line.message);
    CHECK(line.status == "ok");
    CHECK(line.number("/bytes") == 8 * line.number("/params/count"));
  }
}

TEST_CASE("strided skips a pattern that overlaps, or that no memory could hold") {
  const Ran ran = run_briefly(R"(
    plugin = "strided"
    variants = ["cpu"]
    points = [{ chunk = 8, stride = 4 }, { chunk = 1, stride = "2^62" }])");
  REQUIRE(ran.cases.size() == 2);
  for (const CaseLine& line : ran.cases) CHECK(line.status == "skipped");
  CHECK(contains(ran.cases[0].message, "chunks of 8 would overlap at a stride of 4"));
  CHECK(contains(ran.cases[1].message, "too large"));
}

TEST_CASE("bandwidth declares each byte that it reads or writes") {
  const Ran ran = run_briefly("plugin = 'bandwidth'\nparams = { bytes = 1001, passes = [1, 3] }");
  const auto bytes = [&](const std::string& variant, const std::string& passes) {
    return ran["b/" + variant + "/bytes=1001/passes=" + passes].number("/bytes");
  };
  CHECK(bytes("cpu_read", "1") == 1004);
  CHECK(bytes("cpu_write", "1") == 1004);
  CHECK(bytes("cpu", "1") == 2 * 1004);
  CHECK(bytes("cpu_triad", "1") == 3 * 1004);
  CHECK(bytes("cpu_read", "3") == 3 * 1004);
  CHECK(ran["b/cpu_read/bytes=1001/passes=3"].status == "ok");
  CHECK(ran["b/cpu/bytes=1001/passes=3"].status == "skipped");
}

TEST_CASE("flops gives the reference's exact bits in both types") {
  const Ran ran = run_briefly("plugin = 'flops'\nparams = { type = ['f32', 'f64'], steps = 333 }");
  for (const std::string type : {"f32", "f64"}) {
    const CaseLine& line = ran["b/cpu/type=" + type + "/steps=333"];
    CHECK(line.status == "ok");
    CHECK(line.text("/flop_type") == type);
  }
}
