// Whole searches on the CPU, through the real executable.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <set>

#include "core/descriptor.hpp"
#include "core/regex.hpp"
#include "support/cases.hpp"
#include "support/needs.hpp"

using namespace testing;

namespace {

using Words = std::vector<std::string>;

std::string tuned_plugin() { return fixtures_dir() / "tuned.so"; }

Words on_variant(const std::string& variant, Words more = {}) {
  more.insert(more.begin(),
              {tuned_plugin(), "--filter", variant, "--set", "cache=warm", "--set", "budget=10ms"});
  return more;
}

Finished tune_into(const std::string& out, Words words) {
  words.insert(words.begin(), {"tune", "--out", out});
  return run_gpuhost(words);
}

std::string scenario_with(const TempDir& folder, const std::string& keys) {
  return folder.write("s.toml", "[[bench]]\nplugin = '" + tuned_plugin() +
                                    "'\nmeasure = { cache = 'warm' }\n" + keys);
}

Words trial_ids(const ResultLines& lines) {
  Words ids;
  for (const CaseLine& line : lines.cases) {
    if (line.has("/candidate") && line.text("/candidate/stage") == "trial") ids.push_back(line.id);
  }
  return ids;
}

// What `gpuhost tune` writes to standard error, when that is a terminal.
std::string shown_on_terminal(Words words) {
  const gpuhost::Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  REQUIRE((terminal && unlockpt(terminal.get()) == 0));
  words.insert(words.begin(), {"/bin/sh", "-c", R"(exec "$@" 2>"$0")", ptsname(terminal.get()),
                               gpuhost_path(), "tune"});
  Program program(words, {.environment = {"TERM=xterm"}});
  std::string shown;
  for (char byte = 0; read(terminal.get(), &byte, 1) == 1;) shown += byte;
  CHECK(program.wait().code == 0);
  return shown;
}

constexpr const char* bottom_of_bowl = R"({"x":7,"y":2})";

}  // namespace

TEST_CASE("a search finds each point's winner, and says what it gains") {
  const TempDir folder;
  const Ran ran = tune_cases(
      {scenario_with(folder,
                     "variants = ['bowl', 'fixed']\nbaseline = 'fixed'\nparams.n = [16, 17]\n"),
       "--set", "budget=10ms"});
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  REQUIRE(ran.winners.size() == 2);
  CHECK(ran.winners[0].text("/tuning") == bottom_of_bowl);
  CHECK(ran.winners[0].text("/params/n") == "16");
  CHECK(ran.winners[0].count("/time/medians_ns") == 3);
  CHECK(ran.winners[0].number("/tried") < 94);
  CHECK(ran.winners[1].text("/tuning") != bottom_of_bowl);
  for (const char* part :
       {"Winner: x=7 y=2", "as fast as the default", "as fast as the baseline, fixed", "runner-up"})
    CHECK_MESSAGE(contains(ran.out, part), ran.out);
  CHECK(ran.ended);
}

TEST_CASE("a terminal is shown the best so far and the time left, and then the finals") {
  // The line is drawn every 50 ms. The trials, and then the finals, spin for longer than that.
  const std::string shown = shown_on_terminal(on_variant("bowl", {"--exhaustive"}));
  for (const char* line :
       {R"(^\[0 tried\] tuned/bowl/cache=warm\r)",
        R"(\[\d+ tried, about \d+ (s|min) left\] best \S+ \S+ with x=\d y=\d in tuned/)",
        R"(\[finals, \d+ left\] tuned/bowl/cache=warm/x=\d/y=\d\r)", R"(\r\e\[KResults are in )"})
    CHECK_MESSAGE(gpuhost::Regex(line).search(shown).has_value(), std::string(line), "\n", shown);
}

TEST_CASE("no candidate ends a search, and no wrong one wins") {
  const TempDir folder;
  const Ran ran = tune_cases({scenario_with(folder, "variants = 'hazards'\n")},
                             {.environment = {"GPUHOST_COMPILE_TIMEOUT=2"}});
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  REQUIRE(ran.winners.size() == 1);
  CHECK(ran.winners[0].text("/tuning/fault") == "good");
  CHECK(ran.winners[0].number("/tried") == 12);
  CHECK(ran["tuned/hazards/cache=warm/fault=wrong_late"].status == "ok");  // in its trial
  for (const char* part : {"2 gave a wrong result", "1 crashed\n", "1 hung\n", "1 asked too much",
                           "1 did not apply", "1 did not compile", "1 hung the compiler",
                           "1 crashed the compiler", "1 had the same code"})
    CHECK_MESSAGE(contains(ran.out, part), ran.out);
}

TEST_CASE("compiling ahead gives way to the trials, which keep the caller's priority") {
  const TempDir folder;
  const Ran ran = tune_cases(
      {scenario_with(folder, "variants = 'hazards'\n"), "--set", "fault=not_compiled,skips"});
  const auto niceness = [&](const std::string& fault) {
    const std::string message = ran["tuned/hazards/cache=warm/fault=" + fault].text("/message");
    return std::stoi(message.substr(message.rfind(' ')));
  };
  CHECK(niceness("not_compiled") >= 10);
  CHECK(niceness("skips") == getpriority(PRIO_PROCESS, 0));
}

TEST_CASE("a search with no winner exits with 1") {
  const TempDir folder;
  for (const char* keys :
       {"variants = 'hazards'\ntune.fault = ['wrong', 'crashes', 'wrong_late']\n",
        "variants = 'bowl'\nwhere = 'x > 20'\n",
        "variants = 'bowl'\nwhere = '1 / (x - x)'\ntune.y = 1\n"}) {
    const Ran ran = tune_cases({scenario_with(folder, keys)});
    CHECK_MESSAGE(ran.code == 1, ran.out, ran.err);
    CHECK(ran.winners.empty());
    CHECK(contains(ran.out, "No winner"));
  }
}

TEST_CASE("finalists that cannot be told apart are a tie, and are measured in turn") {
  const Ran ran = tune_cases(on_variant("flat"));
  REQUIRE(ran.winners.size() == 1);
  CHECK(ran.winners[0].count("/ties") >= 1);
  CHECK_FALSE(contains(ran.winners[0].text("/ties"), R"("x":0)"));
  CHECK(contains(ran.out, "a tie"));
  std::string repeats;
  for (const CaseLine& line : ran.cases) repeats += line.text("/repeat");
  CHECK(repeats == "0000111122223333");
}

TEST_CASE("a billion combinations are searched within a budget, and never listed") {
  const Ran ran = tune_cases(on_variant("huge", {"--budget", "300ms"}));
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  CHECK(ran.winners.size() == 1);
  const Ran refused = tune_cases(on_variant("huge", {"--exhaustive"}));
  CHECK(refused.code == 2);
  CHECK(contains(refused.err, "too many to list"));
}

TEST_CASE("a scenario and --set narrow a space, and run takes its first values") {
  const TempDir folder;
  const std::string scenario =
      scenario_with(folder, "variants = 'bowl'\ntune.x = [4, 3]\nwhere = 'y < 3'\n");
  CHECK(run_gpuhost({"tune", scenario, "--dry-run", "--set", "y=1,2,9"}).out ==
        "tuned/bowl/cache=warm/x=4/y=2\ntuned/bowl/cache=warm/x=3/y=1\n");
  CHECK(run_cases({scenario}).cases.at(0).text("/tuning") == R"({"x":4,"y":0})");
  const Ran swept = run_cases({scenario, "--set", "y=1,2"});
  CHECK(swept["tuned/bowl/cache=warm/y=1"].status == "skipped");
  CHECK(swept["tuned/bowl/cache=warm/y=2"].status == "ok");
}

TEST_CASE("check takes a configuration") {
  const Finished checked = run_gpuhost({"check", tuned_plugin(), "--set", "x=5"});
  CHECK(contains(checked.out, "skipped bowl: the rule \"x + y != 5\" excludes it, with x=5 y=0"));
  CHECK(contains(checked.out, "skipped flat: it does not declare x=5"));
  CHECK(contains(checked.out, "ok      fixed"));
}

TEST_CASE("what cannot be tuned is refused") {
  const std::pair<Words, const char*> refusals[] = {
      {on_variant("fixed"), "nothing to tune"},
      {on_variant("bowl", {"--set", "x=10"}), "can only be narrowed"},
      {on_variant("bowl", {"--budget", "10"}), "--budget"},
      {on_variant("bowl", {"--budget", "0s"}), "more than 0"},
      {on_variant("bowl", {"--export", "best.txt"}), "name a .json"},
      {on_variant("bowl", {"--export", "best.h", "--shard", "0/2"}), "merge the shards"}};
  for (const auto& refusal : refusals) {
    const Ran ran = tune_cases(refusal.first);
    CHECK(ran.code == 2);
    CHECK_MESSAGE(contains(ran.err, refusal.second), ran.err);
  }
}

TEST_CASE("a tuning that is cut off anywhere resumes, and repeats nothing") {
  const TempDir folder;
  const std::string whole = folder.path() / "whole.jsonl";
  REQUIRE(tune_into(whole, on_variant("bowl")).code == 0);
  const Words lines = lines_of(read_file(whole)), trials = trial_ids(read_result_lines(whole));
  for (const std::size_t kept :
       {std::size_t{4}, trials.size() / 2, trials.size() + 3, lines.size() - 1, lines.size()}) {
    INFO(kept);
    std::string start;
    for (std::size_t i = 0; i < kept; ++i) start += lines[i] + '\n';
    const std::string part = folder.write("part.jsonl", start);
    const Finished resumed = tune_into(part, on_variant("bowl", {"--resume"}));
    CHECK_MESSAGE(resumed.code == 0, resumed.err);
    const ResultLines after = read_result_lines(part);
    const Words again = trial_ids(after);
    CHECK(std::set(again.begin(), again.end()).size() == again.size());
    // The next proposal depends on nothing that was measured anew.
    if (kept <= trials.size()) CHECK(again.at(kept - 1) == trials[kept - 1]);
    if (kept > trials.size()) CHECK(again == trials);
    REQUIRE(after.winners.size() == 1);
    CHECK(after.winners[0].text("/tuning") == bottom_of_bowl);
  }
  CHECK(contains(tune_into(whole, on_variant("bowl", {"--resume", "--set", "x=0,1"})).err,
                 "cannot resume"));
  CHECK(contains(tune_into(whole, on_variant("bowl", {"--resume", "--exhaustive"})).err,
                 "cannot resume"));
}

TEST_CASE("a search says why it ended, and goes on when it is resumed with a budget") {
  const TempDir folder;
  const std::string path = folder.path() / "r.jsonl";
  const Finished first = tune_into(path, on_variant("bowl", {"--budget", "1ms"}));
  CHECK_MESSAGE(
      contains(first.out, "came at trial 1, and the search ended since the budget ran out"),
      first.out);
  CHECK(tune_into(path, on_variant("bowl", {"--resume"})).code == 0);
  CHECK(trial_ids(read_result_lines(path)).size() == 1);

  CHECK(tune_into(path, on_variant("bowl", {"--resume", "--budget", "1min"})).code == 0);
  const ResultLines after = read_result_lines(path);
  CHECK(trial_ids(after).size() == 94);
  REQUIRE(after.winners.size() == 1);
  CHECK(after.winners[0].text("/tuning") == bottom_of_bowl);
  CHECK(after.winners[0].text("/ended") == "exhausted");
  CHECK_FALSE(after.winners[0].has("/partial"));
  CHECK(contains(run_gpuhost({"report", path}).out, "none was left to try"));
  CHECK(tune_cases(on_variant("huge")).winners.at(0).text("/ended") == "no_gain");
}

TEST_CASE("a budget cuts off a compilation or a trial, which is then not blamed") {
  const TempDir folder;
  for (const std::string fault : {"hangs_compiler", "hangs"}) {
    const Ran ran = tune_cases(
        {scenario_with(folder, "variants = 'hazards'\ntune.fault = ['none', '" + fault + "']\n"),
         "--budget", "300ms"});
    REQUIRE(ran.winners.size() == 1);
    CHECK(ran.winners[0].number("/tried") == 1);
    CHECK(ran.winners[0].text("/ended") == "budget");
  }
}

TEST_CASE("none is said to exist only when that is proved, and a signal ends the looking") {
  const TempDir folder;
  const auto tune = [&](const std::string& rule) {
    return Words{scenario_with(folder, "variants = 'huge'\nwhere = '" + rule + "'\n"), "--budget",
                 "1ms"};
  };
  CHECK(contains(tune_cases(tune("a + b + c + d + e + f + g + h + i > 81")).out, "exclude every"));
  Words words = tune("(a | b | c | d | e | f | g | h | i) == 16");
  const Ran unproved = tune_cases(words);
  CHECK_MESSAGE(contains(unproved.out, "though there may be some"), unproved.out);

  const std::string results = folder.path() / "r.jsonl";
  Program program({gpuhost_path(), "tune", words[0], "--out", results});
  while (!std::filesystem::exists(results)) usleep(1000);
  kill(program.pid(), SIGINT);
  CHECK(program.wait().code == 130);
  CHECK(read_result_lines(results).cases.empty());
}

TEST_CASE("shards merge into one winner, which compare, report and run all take") {
  const TempDir folder;
  const auto path = [&](const std::string& name) { return (folder.path() / name).string(); };
  for (const std::string shard : {"0/2", "1/2"})
    REQUIRE(tune_into(path("{shard}.jsonl"), on_variant("bowl", {"--exhaustive", "--shard", shard}))
                .code == 0);
  CHECK(run_gpuhost({"merge", "--strict", path("0.jsonl"), "-o", path("half.jsonl")}).code == 1);
  REQUIRE(
      run_gpuhost({"merge", "--strict", path("0.jsonl"), path("1.jsonl"), "-o", path("all.jsonl")})
          .code == 0);
  const ResultLines merged = read_result_lines(path("all.jsonl"));
  REQUIRE(merged.winners.size() == 1);
  CHECK(merged.winners[0].text("/tuning") == bottom_of_bowl);
  CHECK(merged.winners[0].number("/tried") == 94);
  CHECK_FALSE(merged.winners[0].has("/partial"));
  for (const char* name : {"0.jsonl", "half.jsonl"})
    CHECK(read_result_lines(path(name)).winners.at(0).has("/partial"));
  CHECK(contains(run_gpuhost({"report", path("1.jsonl"), "--format", "header"}).out, "only part"));

  REQUIRE(tune_into(path("worse.jsonl"),
                    on_variant("bowl", {"--set", "x=0,1", "--export", path("worse.json")}))
              .code == 0);
  const Finished compared =
      run_gpuhost({"compare", path("all.jsonl"), path("worse.jsonl"), "--format", "json"});
  CHECK(compared.code == 1);
  CHECK(contains(compared.err, "the tuned values differ"));
  CHECK(Line(compared.out).count("/cases") == 1);

  const auto run_tuned = [&](const std::string& file, const Words& more = {}) {
    Words words = on_variant("bowl", more);
    words.insert(words.end(), {"--tuned", path(file)});
    return run_cases(words);
  };
  CHECK(run_tuned("all.jsonl").cases.at(0).text("/tuning") == bottom_of_bowl);
  run_gpuhost({"report", path("0.jsonl"), "--format", "winners", "-o", path("0.json")});
  for (const char* name : {"0.jsonl", "0.json"}) CHECK(contains(run_tuned(name).err, "only part"));
  for (const auto& [first, second] : {std::pair("0.jsonl", "1.jsonl"), {"1.jsonl", "0.jsonl"}}) {
    folder.write("joined.jsonl", read_file(path(first)) + read_file(path(second)));
    const Ran joined = run_tuned("joined.jsonl");
    CHECK(joined.cases.at(0).text("/tuning") == bottom_of_bowl);
    CHECK_FALSE(contains(joined.err, "only part"));
  }
  CHECK(contains(run_tuned("/dev/zero").err, "larger than the limit of 64 MiB"));
  CHECK(run_tuned("worse.json").cases.at(0).text("/tuning") == R"({"x":1,"y":2})");
  CHECK(run_tuned("all.jsonl", {"--set", "y=9"}).cases.at(0).text("/tuning") == R"({"x":7,"y":9})");
  CHECK(contains(run_tuned("all.jsonl", {"--set", "n=3"}).err, "has no winner for these"));

  CHECK(contains(run_gpuhost({"report", path("all.jsonl"), "--format", "csv"}).out,
                 "tuning.x,tuning.y"));
  CHECK(
      Line(run_gpuhost({"report", path("all.jsonl"), "--format", "json"}).out).count("/winners") ==
      1);
  CHECK(
      contains(run_gpuhost({"report", path("all.jsonl"), "--format", "junit"}).out, "tests=\"1\""));
}

TEST_CASE("a merge with a shard that was cut off stays incomplete, until that shard is whole") {
  const TempDir folder;
  const auto path = [&](const std::string& name) { return (folder.path() / name).string(); };
  for (const std::string shard : {"0/2", "1/2"}) {
    REQUIRE(tune_into(path("{shard}.jsonl"), on_variant("flat", {"--exhaustive", "--shard", shard}))
                .code == 0);
  }
  const auto merge = [&](const std::string& out, Words files) {
    files.insert(files.begin(), {"merge", "--strict", "--force", "-o", path(out)});
    return run_gpuhost(files).code;
  };
  const Words lines = lines_of(read_file(path("1.jsonl")));
  std::string start;
  for (std::size_t kept = 0; kept + 3 < lines.size(); ++kept) {  // up to its last final
    INFO(kept);
    start += lines[kept] + '\n';
    CHECK(merge("gaps.jsonl", {path("0.jsonl"), folder.write("cut.jsonl", start)}) == 1);
    CHECK(contains(run_gpuhost({"report", path("gaps.jsonl")}).out, "The results are incomplete"));
    CHECK(merge("again.jsonl", {path("gaps.jsonl")}) == 1);
    CHECK(merge("whole.jsonl", {path("gaps.jsonl"), path("1.jsonl")}) == 0);
  }
}

TEST_CASE("no output replaces a header of the user's, a plugin, a source or the results") {
  const TempDir folder;
  const auto attempt = [&](const Words& words) {
    return run_gpuhost(words, {.folder = folder.path()});
  };
  const auto tune = [&](const Words& more) {
    Words words = on_variant("flat", more);
    words.insert(words.begin(), "tune");
    return attempt(words).code;
  };
  REQUIRE(tune({"-o", "r.jsonl", "--export", "ours.h"}) == 0);
  CHECK(tune({"--export", "ours.h"}) == 0);
  REQUIRE(tune({"--set", "n=16,32", "--export", "several.h"}) == 0);
  CHECK(tune({"--export", "several.h"}) == 0);
  CHECK(attempt({"report", "r.jsonl", "-o", "ours.h"}).code == 0);
  CHECK(tune({"-o", "a.json", "--export", "./a.json"}) == 2);
  CHECK(tune({"-o", "{shard}.json", "--export", "0.json"}) == 2);

  const std::string ours = read_file(folder.path() / "ours.h");
  for (const std::string& added : Words{"#define MINE 1\n", "// Mine.\n", "int mine();",
                                        std::string(1 << 17, '\n') + "int mine();\n"}) {
    CAPTURE(added.substr(0, 20));
    const std::string file = folder.write("added.h", ours + added);
    CHECK(attempt({"report", "r.jsonl", "-o", "added.h"}).code == 2);
    CHECK(read_file(file).size() == ours.size() + added.size());
  }

  const std::string edited = ours + "int mine();\n";
  std::filesystem::create_symlink("k.cu", folder.path() / "link.txt");
  for (const std::string name :
       {"k.h", "k.cuh", "k.cu", "k.py", "k.so", "k.kernel.toml", "link.txt"}) {
    CAPTURE(name);
    const std::string file = folder.write(name, edited);
    CHECK(tune({"--export", name}) == 2);
    CHECK(tune({"--force", "-o", name}) == 2);
    CHECK(attempt({"report", "r.jsonl", "--format", "header", "-o", name}).code == 2);
    CHECK(attempt({"compare", "r.jsonl", "r.jsonl", "--format", "json", "-o", name}).code == 2);
    CHECK(attempt({"merge", "r.jsonl", "--force", "-o", name}).code == 2);
    CHECK(read_file(file) == edited);
  }
  const std::string by_placeholder = folder.write("k0.cu", edited);
  CHECK(tune({"--force", "-o", "k{shard}.cu"}) == 2);
  CHECK(read_file(by_placeholder) == edited);
}

TEST_CASE("an exported header compiles, and has the winners" * NEEDS_PROGRAM("cc")) {
  const TempDir folder;
  REQUIRE(
      tune_cases(on_variant("bowl", {"--set", "y=2", "--export", folder.path() / "best.h"})).code ==
      0);
  const std::string source = folder.write("use.c", R"(#include "best.h"
    #define CHECK(n, first, second) _Static_assert(n == 16 && first == 7 && second == 2, "");
    TUNED_BOWL_WINNERS(CHECK)
    _Static_assert(x == 7 && y == 2, "");)");
  CHECK(succeeds("cc -fsyntax-only " + source));
}

TEST_CASE("the page draws a search's convergence and each tunable's effect" *
          NEEDS_PROGRAM("chromium")) {
  const TempDir folder;
  const std::string results = folder.path() / "r.jsonl", page = folder.path() / "r.html";
  REQUIRE(tune_into(results, on_variant("bowl")).code == 0);
  REQUIRE(run_gpuhost({"report", results, "-o", page}).code == 0);
  const Finished drawn = Program({"/usr/bin/env", "chromium", "--headless", "--no-sandbox",
                                  "--user-data-dir=" + (folder.path() / "profile").string(),
                                  "--dump-dom", "file://" + page})
                             .wait();
  for (const char* part :
       {"<figure class=\"convergence\">", "<figcaption>Effect of x", "<figcaption>Effect of y"})
    CHECK(contains(drawn.out, part));
}
