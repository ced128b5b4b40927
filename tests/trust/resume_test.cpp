// The results file: never overwritten, and continued from wherever a run was killed.
#include <doctest/doctest.h>

#include <random>

#include "trust/sweep.hpp"

using namespace testing;
namespace fs = std::filesystem;

namespace {

std::vector<std::string> ids_with_repeats(const ResultLines& lines) {
  std::vector<std::string> keys;
  keys.reserve(lines.cases.size());
  for (const CaseLine& line : lines.cases) keys.push_back(line.id + "#" + line.text("/repeat"));
  return sorted(keys);
}

}  // namespace

TEST_CASE("a results file that exists is not overwritten unasked") {
  const Sweep sweep;
  sweep.folder.write("precious.jsonl", "a week of work\n");
  const Finished refused = sweep.run({"--out", "precious.jsonl"});
  CHECK(refused.code == 2);
  check_says(refused.err, {"precious.jsonl", "--resume"});

  for (const std::string contents : {"a week of work\n", "a week of work"}) {
    sweep.folder.write("precious.jsonl", contents);
    CHECK(sweep.run({"--out", "precious.jsonl", "--resume"}).code == 2);
    CHECK(sweep.contents("precious.jsonl") == contents);
  }

  CHECK(sweep.run({"--out", "precious.jsonl", "--force"}).code == 0);
  CHECK(sweep.lines("precious.jsonl").cases.size() == Sweep::size);
  CHECK(sweep.run({"--out", "sweep.toml", "--force"}).code == 2);
  CHECK(sweep.contents("sweep.toml") == Sweep::text());
}

TEST_CASE("runs without --out each get a new file, and say which") {
  const Sweep sweep;
  std::string said;
  for (int i = 0; i < 3; ++i) {
    const Finished ran = sweep.run({"--filter", "apart"});
    CHECK(ran.code == 0);
    said += ran.out + ran.err;
  }
  int files = 0;
  for (const auto& file : fs::directory_iterator(sweep.folder.path() / "gpuhost-results")) {
    ++files;
    CHECK(read_result_lines(file).cases.size() == 2);
    check_says(said, {file.path().filename()});
  }
  CHECK(files == 3);
}

TEST_CASE("a run cut off at any byte and resumed ends with each case once") {
  const Sweep sweep;
  REQUIRE(sweep.run({"--repeat", "2", "--out", "whole.jsonl"}).code == 0);
  const std::string whole = sweep.contents("whole.jsonl");
  const std::vector<std::string> expected = ids_with_repeats(sweep.lines("whole.jsonl"));
  REQUIRE(expected.size() == 2 * Sweep::size);

  const std::size_t second_line = whole.find('\n') + 1;
  const std::size_t last_line = whole.rfind('\n', whole.size() - 2) + 1;
  std::vector<std::size_t> cuts{
      0, 1, second_line - 1, second_line, last_line - 1, last_line, whole.size() - 1, whole.size()};
  std::mt19937 random(7);
  for (int i = 0; i < 8; ++i) cuts.push_back(random() % whole.size());

  for (const std::size_t cut : cuts) {
    CAPTURE(cut);
    const std::string kept = whole.substr(0, cut);
    sweep.folder.write("cut.jsonl", kept);
    const Finished resumed = sweep.run({"--repeat", "2", "--out", "cut.jsonl", "--resume"});
    REQUIRE_MESSAGE(resumed.code == 0, resumed.err);
    const ResultLines lines = sweep.lines("cut.jsonl");
    CHECK(lines.ended);
    CHECK(ids_with_repeats(lines) == expected);
    const std::size_t finished = std::min(kept.rfind('\n') + 1, last_line);
    CHECK(sweep.contents("cut.jsonl").starts_with(kept.substr(0, finished)));
  }
}

TEST_CASE("--resume starts a file that is not there, so that a batch script can always pass it") {
  const Sweep sweep;
  CHECK(sweep.run({"--out", "new.jsonl", "--resume"}).code == 0);
  CHECK(sweep.lines("new.jsonl").cases.size() == Sweep::size);

  const Finished aimless = sweep.run({"--resume"});
  CHECK(aimless.code == 2);
  check_says(aimless.err, {"--out"});
}

TEST_CASE(
    "--resume refuses when the scenario, a plugin, the seed, the sampling or the selection has "
    "changed") {
  const Sweep sweep;
  const std::string plugin = read_file(fixtures_dir() / "plain.so");
  sweep.folder.write("mine/plain.so", plugin);
  const auto resume = [&](std::vector<std::string> options) {
    options.insert(options.end(), {"--plugin-dir", "mine", "--out", "r.jsonl", "--resume"});
    return sweep.run(options);
  };
  REQUIRE(resume({}).code == 0);
  const std::string whole = sweep.contents("r.jsonl");
  const std::string torn = whole.substr(0, whole.size() / 2);
  sweep.folder.write("r.jsonl", torn);
  const auto check_refused = [&](const Finished& resumed, const std::string& cause) {
    CHECK(resumed.code == 2);
    check_says(resumed.err, {cause});
    CHECK(sweep.contents("r.jsonl") == torn);
  };

  check_refused(resume({"--seed", "2"}), "the seed was 1, and is now 2");
  check_refused(resume({"--filter", "apart"}), "--filter");
  check_refused(resume({"--set", "n=9"}), "--set");
  check_refused(resume({"--set", "budget=2s"}), "were budget=0.1s, and are now budget=2s");
  check_refused(resume({"--set", "inputs=fresh"}), "are now inputs=fresh");
  check_refused(resume({"--shard", "0/2"}), "shard");

  sweep.folder.write("sweep.toml", Sweep::text() + "note = 'edited'\n");
  check_refused(resume({}), "sweep.toml has changed");
  sweep.folder.write("sweep.toml", Sweep::text());

  sweep.folder.write("mine/plain.so", plugin + "rebuilt");
  check_refused(resume({}), "plain.so has changed");
  sweep.folder.write("mine/plain.so", plugin);

  CHECK(resume({"--set", "timeout=2m"}).code == 0);
  CHECK(sweep.lines("r.jsonl").cases.size() == Sweep::size);
}

TEST_CASE("a failure from before the break still decides the exit code") {
  const Sweep sweep;
  sweep.folder.write("sweep.toml",
                     "[[bench]]\nname = 'b'\nplugin = 'raw'\n"
                     "params = { fault = ['fails', 'none'] }\n");
  REQUIRE(sweep.run({"--out", "r.jsonl"}).code == 1);
  const std::vector<std::string> whole = lines_of(sweep.contents("r.jsonl"));
  sweep.folder.write("r.jsonl", whole.at(0) + "\n" + whole.at(1) + "\n");
  CHECK(sweep.run({"--out", "r.jsonl", "--resume"}).code == 1);
  CHECK(sweep.lines("r.jsonl").cases.size() == 2);
}

TEST_CASE("a full disk is reported, and the run can be resumed when there is room") {
  const Sweep sweep;
  // A limit on file size fails a write just as a full disk does. It is counted in 512-byte blocks.
  const Finished full = sweep.run_after("ulimit -f 12", {"--out", "r.jsonl"});
  CHECK(full.code == 2);
  check_says(full.err, {"r.jsonl", "File too large"});
  check_says(sweep.contents("r.jsonl"), {"\"ok\""});

  CHECK(sweep.run({"--out", "r.jsonl", "--resume"}).code == 0);
  CHECK(sweep.lines("r.jsonl").cases.size() == Sweep::size);
}

TEST_CASE("a results file on a full device is reported") {
  const Finished full = Sweep().run({"--out", "/dev/full", "--force"});
  CHECK(full.code == 2);
  check_says(full.err, {"/dev/full", "No space left"});
}

TEST_CASE("a table that cannot be written is reported, and the run can be resumed") {
  const Sweep sweep;
  const Finished full = sweep.run_after("exec >/dev/full", {"--out", "r.jsonl"});
  CHECK(full.code == 2);
  check_says(full.err, {"standard output"});
  CHECK(sweep.run({"--out", "r.jsonl", "--resume"}).code == 0);
  CHECK(sweep.lines("r.jsonl").cases.size() == Sweep::size);
}
