// Choosing a GPU, and resuming on one.
#include <doctest/doctest.h>

#include <set>

#include "trust/trials.hpp"

using namespace testing;

namespace {

std::string both_variants() {
  return "[measure]\n" + few_launches() +
         "[[bench]]\nname = 'b'\nplugin = 'wrong'\nparams = { n = [800, 900] }\n";
}

std::vector<std::string> listed_uuids() {
  std::vector<std::string> uuids;
  for (const std::string& line : lines_of(run_gpuhost({"devices"}).out)) {
    if (contains(line, "  GPU-") || contains(line, "  MIG-"))
      uuids.push_back(line.substr(line.rfind(' ') + 1));
  }
  return uuids;
}

std::string uuid_of(const Line& run, const std::string& device) {
  for (std::size_t i = 0; i < run.count("/devices"); ++i) {
    const std::string entry = "/devices/" + std::to_string(i);
    if (run.text(entry + "/id") == device) return run.text(entry + "/uuid");
  }
  return "";
}

}  // namespace

TEST_CASE("--device all runs each GPU case on each GPU, and each CPU case once") {
  const std::vector<std::string> uuids = listed_uuids();
  const Ran ran = run_scenario(both_variants(), {"--device", "all"}, with_fixtures());
  REQUIRE_MESSAGE(ran.code == 0, ran.err);
  CHECK(ran.cases.size() == 2 * (uuids.size() + 1));
  CHECK(ran.runs.at(0).text("/together") == "false");
  std::set<std::string> used;
  for (const CaseLine& line : ran.cases) {
    CHECK(line.status == "ok");
    if (line.text("/variant") == "gpu") used.insert(uuid_of(ran.runs.at(0), line.text("/device")));
  }
  CHECK(used == std::set<std::string>(uuids.begin(), uuids.end()));
}

TEST_CASE("a GPU can be named by its UUID, and CUDA_VISIBLE_DEVICES is honoured") {
  const std::string uuid = listed_uuids().back();
  const Ran named = check_trials("wrong", {{}}, {.options = {"--device", uuid}});
  CHECK(uuid_of(named.runs.at(0), named.cases[0].text("/device")) == uuid);

  const Ran alone = check_trials(
      "wrong", {{}},
      {.options = {"--device", "all"}, .environment = {"CUDA_VISIBLE_DEVICES=" + uuid}});
  CHECK(uuid_of(alone.runs.at(0), "0") == uuid);

  const Ran hidden =
      run_scenario(both_variants(), {"--device", uuid}, with_fixtures({"CUDA_VISIBLE_DEVICES="}));
  CHECK(hidden.code == 3);
  check_says(hidden.err, {"CUDA_VISIBLE_DEVICES"});
  CHECK(run_scenario(both_variants(), {"--device", "999"}, with_fixtures()).code == 3);
}

TEST_CASE("--device cpu runs nothing on a GPU that is there") {
  const Ran ran = run_scenario(both_variants(), {"--device", "cpu"}, with_fixtures());
  CHECK(ran.code == 0);
  for (const CaseLine& line : ran.cases) {
    CHECK((line.status == "ok") == (line.text("/variant") == "cpu"));
  }
}

TEST_CASE("a run on every GPU resumes from a torn line") {
  const TempDir folder;
  const std::string results = folder.path() / "r.jsonl";
  const std::vector<std::string> command{
      "run",     folder.write("s.toml", both_variants()), "--device", "all", "--out", results,
      "--resume"};
  const auto finished_cases = [&] {
    const Finished ran = run_gpuhost(command, with_fixtures());
    REQUIRE_MESSAGE(ran.code == 0, ran.err);
    const ResultLines lines = read_result_lines(results);
    CHECK(lines.ended);
    std::multiset<std::string> keys;
    for (const CaseLine& line : lines.cases) keys.insert(line.id + " on " + line.text("/device"));
    return keys;
  };
  const auto unbroken = finished_cases();
  const std::vector<std::string> lines = lines_of(read_file(results));
  const std::string kept = lines.at(0) + "\n" + lines.at(1) + "\n" + lines.at(2) + "\n";
  folder.write("r.jsonl", kept + lines.at(3).substr(0, 50));
  CHECK(finished_cases() == unbroken);
  CHECK(read_file(results).starts_with(kept));
}

TEST_CASE("a case under its share of the peak bandwidth is not as expected" * ALONE) {
  const auto run_with = [](const std::string& share) {
    return run_scenario(both_variants() + "bounds = { min_peak_share = " + share + " }",
                        {"--filter", "gpu/n=800"}, with_fixtures());
  };
  CHECK(run_with("1e-9").code == 0);
  const Ran slow = run_with("'50%'");
  CHECK(slow.code == 1);
  check_says(slow.cases.at(0).text("/missed_bounds/0"), {"min_peak_share"});
}
