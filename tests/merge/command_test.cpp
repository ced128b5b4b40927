// Real shards, merged by the real executable.
#include <doctest/doctest.h>

#include <algorithm>

#include "results/reader.hpp"
#include "support/program.hpp"

using namespace testing;

TEST_CASE("merged shards hold the cases of an unsharded run, and --strict wants them all") {
  const TempDir folder;
  folder.write("s.toml", R"(
    measure = {budget = "1ms"}
    bench = [{plugin = "spin", variants = "cpu", params.ns = {from = 100, to = 700, step = 100}}])");
  const auto gpuhost = [&](const std::vector<std::string>& words) {
    return run_gpuhost(words, {.folder = folder.path()});
  };
  for (const char* shard : {"0/3", "1/3", "2/3"}) {
    REQUIRE(gpuhost({"run", "s.toml", "--shard", shard, "--out", "{shard}.jsonl"}).code == 0);
  }

  const Finished partial = gpuhost({"merge", "0.jsonl", "2.jsonl", "-o", "some.jsonl"});
  CHECK(partial.code == 0);
  CHECK(contains(partial.err, "missing shard 1 of 3"));
  CHECK(gpuhost({"merge", "0.jsonl", "-o", "some.jsonl"}).code == 2);
  CHECK(gpuhost({"merge", "0.jsonl", "-o", "some.jsonl", "--force", "--strict"}).code == 1);
  CHECK(gpuhost({"merge", "0.jsonl"}).code == 2);
  for (const auto& [format, sign] : {std::pair("text", "incomplete"),
                                     {"markdown", "incomplete"},
                                     {"html", "incomplete"},
                                     {"csv", ",incomplete"},
                                     {"json", R"("complete":false)"},
                                     {"gbench", "incomplete"},
                                     {"junit", R"(<failure type="incomplete")"}}) {
    const Finished report = gpuhost({"report", "some.jsonl", "--format", format});
    CHECK_MESSAGE(contains(report.out, sign), format);
    CHECK(contains(report.err, "missing shards 1-2 of 3"));
  }
  CHECK(contains(gpuhost({"compare", "some.jsonl", "some.jsonl"}).err, "missing shards"));
  CHECK(contains(gpuhost({"report", "0.jsonl", "2.jsonl"}).out, "incomplete"));
  CHECK_FALSE(contains(gpuhost({"report", "0.jsonl"}).out, "incomplete"));
  CHECK(gpuhost({"report", "some.jsonl", "1.jsonl", "2.jsonl"}).err.empty());

  const Finished whole =
      gpuhost({"merge", "--strict", "0.jsonl", "1.jsonl", "2.jsonl", "-o", "all"});
  CHECK(whole.code == 0);
  CHECK(whole.err == "Merged 7 cases from 3 files and 1 host into all\n");
  std::vector<std::string> ids;
  for (const auto& each : gpuhost::results::read_results(folder.path() / "all").cases)
    ids.push_back(each.id);
  std::ranges::sort(ids);
  CHECK(ids == lines_of(gpuhost({"run", "s.toml", "--dry-run"}).out));
  CHECK(gpuhost({"report", "all"}).code == 0);
  CHECK(gpuhost({"compare", "all", "all"}).code == 0);
}
