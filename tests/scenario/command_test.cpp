// Scenarios through the real executable and its plugins.
#include <doctest/doctest.h>

#include <filesystem>

#include "support/program.hpp"

using namespace testing;

TEST_CASE("a dry run prints the ids of a scenario on standard input, after --set and --filter") {
  for (const char* name : {"-", "/dev/stdin"}) {
    const Finished run =
        run_gpuhost({"run", name, "--dry-run", "--set", "ns=1k,2^10", "--filter", R"(/cpu/\w)"},
                    {.input = "[[bench]]\nplugin = 'spin'"});
    CHECK(run.code == 0);
    CHECK(run.out == "spin/cpu/ns=1000\nspin/cpu/ns=1024\n");
  }
}

TEST_CASE("mistakes in later benches stop the run before its first case, with exit code 2") {
  const TempDir folder;
  folder.write("my tëst.toml", R"([[bench]]
plugin = "spin"
[[bench]]
plugin = "gemv"
params.row = 4
[[bench]]
plugin = "reductoin"
)");
  const Finished run = run_gpuhost({"run", "my tëst.toml"}, {.folder = folder.path()});
  CHECK(run.code == 2);
  CHECK(run.out.empty());
  CHECK(
      contains(run.err, R"(my tëst.toml:5:8: gemv has no parameter "row"; did you mean "rows"?)"));
  CHECK(contains(run.err, "my tëst.toml:7:10: "));
  CHECK(contains(run.err, R"(did you mean "reduction"?)"));
  CHECK_FALSE(std::filesystem::exists(folder.path() / "gpuhost-results"));
}

TEST_CASE("a plugin's path starts from the scenario's folder, not the working one") {
  const TempDir folder;
  const std::string path =
      folder.write("s.toml", "bench = [{plugin = 'old.so', variants = 'cpu'}]");
  std::filesystem::copy_file(build_dir() / "plugins/spin.so", folder.path() / "old.so");
  CHECK(run_gpuhost({"run", path, "--dry-run"}).out == "spin/cpu\n");
}

TEST_CASE("the reference's examples are valid") {
  const std::string page = read_file(source_dir() / "docs/reference/scenarios.md");
  const std::string fence = "```toml\n";
  int checked = 0;
  for (auto at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
    at += fence.size();
    const std::string example = page.substr(at, page.find("```", at) - at);
    if (!contains(example, "[[bench]]") || contains(example, ".so")) continue;
    const Finished run = run_gpuhost({"run", "-", "--dry-run"}, {.input = example});
    CAPTURE(run.err);
    CHECK(run.code == 0);
    ++checked;
  }
  CHECK(checked >= 2);
}
