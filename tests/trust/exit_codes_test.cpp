// What a script can tell from the exit code.
#include <doctest/doctest.h>

#include "trust/sweep.hpp"

using namespace testing;

namespace {

Ran run_bench(const std::string& keys, const std::vector<std::string>& options = {}) {
  return run_scenario("[measure]\n" + few_launches() + "[[bench]]\nname = 'b'\n" + keys, options,
                      with_fixtures());
}

}  // namespace

TEST_CASE("the exit code is 1 for any status that was not expected, ok included") {
  const std::string wrong = "plugin = 'wrong'\nvariants = ['cpu']\n";
  const std::string swapped = "params = { fault = 'swapped' }\n";
  const std::string expected = "expect = { cpu = 'wrong' }\n";
  CHECK(run_bench(wrong).code == 0);
  CHECK(run_bench(wrong + swapped + expected).code == 0);
  for (const std::string& keys : {swapped, expected}) {
    const Ran ran = run_bench(wrong + keys);
    CHECK(ran.code == 1);
    CHECK(!ran.cases.at(0).as_expected);
  }
}

TEST_CASE("with no GPU its variants are skipped, with one explanation, and break no expectation") {
  const Ran ran =
      run_bench("plugin = 'wrong'\nexpect = { gpu = 'wrong' }\nparams = { n = [800, 900] }\n");
  CHECK(ran.code == 0);
  REQUIRE(ran.cases.size() == 4);
  for (const CaseLine& line : ran.cases) {
    CHECK(line.status == (line.text("/variant") == "gpu" ? "skipped" : "ok"));
    CHECK(line.as_expected);
    CHECK(!contains(line.message, "insufficient"));
  }
  const std::string said = ran.out + ran.err;
  check_says(said, {"no GPU"});
  CHECK(said.find("no GPU") == said.rfind("no GPU"));
}

TEST_CASE("the exit code is 3 if nothing could run, or the device asked for is absent") {
  CHECK(run_bench("plugin = 'wrong'\nvariants = ['gpu']\n").code == 3);
  for (const std::string device : {"0", "all", "GPU-00000000-0000-0000-0000-000000000000"}) {
    CAPTURE(device);
    const Ran ran = run_bench("plugin = 'wrong'\n", {"--device", device});
    CHECK(ran.code == 3);
    CHECK(ran.cases.empty());
    check_says(ran.err, {"GPU"});
  }
  CHECK(run_bench("plugin = 'wrong'\n", {"--device", "cpu"}).code == 0);
}

TEST_CASE("the exit code is 2 for bad usage, and nothing is run or written") {
  const Sweep sweep;
  const std::vector<std::vector<std::string>> mistakes{
      {"--dry"},         {"--repeat", "0"},       {"--repeat", "-1"},
      {"--seed", "one"}, {"--device", "fast"},    {"--out", "--dry-run"},
      {"--filter", "("}, {"--filter", "nowhere"}, {"--set", "m=1"},
      {"absent.toml"},   {"--profile"},           {"--sanitize", "--profile"}};
  for (const auto& words : mistakes) {
    INFO(words.front(), " ", words.back());
    const Finished refused = sweep.run(words);
    CHECK(refused.code == 2);
    CHECK(refused.out.empty());
    CHECK(!refused.err.empty());
  }
  CHECK(std::distance(std::filesystem::directory_iterator(sweep.folder.path()), {}) == 1);

  for (const auto& words : std::vector<std::vector<std::string>>{{},
                                                                 {"run"},
                                                                 {"rnu"},
                                                                 {"list", "absent"},
                                                                 {"devices", "stray"},
                                                                 {"check", "absent.so"}}) {
    CHECK(run_gpuhost(words).code == 2);
  }
}

TEST_CASE("a missed bound keeps its time, and makes the case not as expected") {
  const std::string plain = "plugin = 'plain'\nvariants = ['a']\n";
  CHECK(
      run_bench(plain + "bounds = { max_time = '10s', min_gbps = 1e-9, min_gflops = 1e-9 }").code ==
      0);
  for (const std::string bound : {"max_time = '1ns'", "min_gbps = 1e9", "min_gflops = 1e9"}) {
    CAPTURE(bound);
    const std::string setting = "bounds." + bound;
    const Ran ran = run_bench(plain + setting);
    CHECK(ran.code == 1);
    const CaseLine& line = ran.cases.at(0);
    CHECK(line.status == "ok");
    CHECK(line.has("/time"));
    CHECK(!line.as_expected);
    check_says(ran.out, {line.text("/missed_bounds/0")});
  }
}

TEST_CASE("a bound on work that the plugin does not declare is not taken as met") {
  const Ran ran = run_bench("plugin = 'raw'\nbounds = { min_gbps = 1e-9 }");
  CHECK(ran.code == 1);
  check_says(ran.cases.at(0).text("/missed_bounds/0"), {"min_gbps", "declares no"});
}

TEST_CASE("a share of the GPU's peak is not asked of the CPU baseline in the same bench") {
  CHECK(run_bench("plugin = 'plain'\nbounds = { min_peak_share = 0.5 }").code == 0);
}
