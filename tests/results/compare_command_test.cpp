#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "records.hpp"
#include "results/writer.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::results;
using testing::contains;
using testing::Finished;
using testing::timed_case;

namespace {

struct Files {
  Files() {
    write("old", {timed_case("dot/tuned/n=1", 1e6), timed_case("dot/tuned/n=2", 2e6)});
    write("same", {timed_case("dot/tuned/n=1", 1.001e6), timed_case("dot/tuned/n=2", 2.001e6)});
    write("slow", {timed_case("dot/tuned/n=1", 1.001e6), timed_case("dot/tuned/n=2", 2.1e6)});
  }

  void write(const std::string& name, const std::vector<CaseRecord>& cases,
             const RunRecord& run = testing::plain_run()) const {
    ResultsWriter writer = ResultsWriter::create(folder.path() / name, true);
    writer.write_run(run);
    for (const CaseRecord& record : cases) writer.write_case(record);
    writer.finish();
  }

  std::string read(const std::string& name) const {
    return testing::read_file(folder.path() / name);
  }

  Finished compare(std::vector<std::string> words, const std::string& input = "") const {
    words.insert(words.begin(), "compare");
    return testing::run_gpuhost(words, {.folder = folder.path(), .input = input});
  }

  testing::TempDir folder;
};

}  // namespace

TEST_CASE_FIXTURE(Files, "compare exits 1 on a slowdown past the threshold, and else 0") {
  const Finished same = compare({"old", "same"});
  CHECK(same.code == 0);
  CHECK(same.err.empty());
  CHECK(contains(same.out, "No regression in 2 cases: 2 same"));
  CHECK(contains(same.out, "--repeat 5"));

  const Finished slow = compare({"old", "slow"});
  CHECK(slow.code == 1);
  CHECK(contains(slow.out, "dot/tuned/n=2  2.00 ms  2.10 ms  1.050  1.033-1.067  slower"));
  CHECK(contains(slow.out, "1 regression in 2 cases"));
  CHECK(compare({"old", "slow", "--threshold", "10%"}).code == 0);
  CHECK(compare({"old", "slow", "--threshold", "4.5"}).code == 1);
  CHECK(compare({"slow", "old"}).code == 0);
}

TEST_CASE_FIXTURE(Files, "compare exits 1 for a case that broke or went missing") {
  write("new", {testing::failed_case("dot/tuned/n=1", Status::wrong)});
  const Finished finished = compare({"old", "new"});
  CHECK(finished.code == 1);
  CHECK(contains(finished.out, "wrong: y[3]: got 14, expected 30"));
  CHECK(contains(finished.out, "1 broken, 1 missing"));
}

TEST_CASE_FIXTURE(Files, "a long id keeps its verdict beside it") {
  const std::string id = "dot/tuned/" + std::string(55, 'x');
  write("old", {timed_case(id, 1e6)});
  write("new", {timed_case(id, 2e6)});
  const std::string line = testing::lines_of(compare({"old", "new"}).out).at(1);
  CHECK(contains(line, id));
  CHECK(line.ends_with("slower"));
}

TEST_CASE_FIXTURE(Files, "compare writes JSON for scripts") {
  CHECK(compare({"old", "slow", "-o", "c.json"}).code == 1);
  const auto json = nlohmann::json::parse(read("c.json"));
  CHECK(json["regressions"] == 1);
  CHECK(json["threshold"] == 0.02);
  CHECK(json["counts"]["same"] == 1);
  const auto& first = json["cases"][0];
  CHECK(first["id"] == "dot/tuned/n=2");
  CHECK(first["verdict"] == "slower");
  CHECK(first["ratio"].get<double>() == doctest::Approx(1.05));
  CHECK(first["interval"][0] < first["ratio"]);
  CHECK(first["new"]["medians_ns"][0] == 2'100'000);
}

TEST_CASE_FIXTURE(Files, "compare warns of other hardware, in the Markdown too") {
  RunRecord run = testing::plain_run();
  run.devices[0].name = "Other GPU";
  write("new", {timed_case("dot/tuned/n=1", 2e6), timed_case("dot/tuned/n=2", 2.001e6)}, run);
  const Finished finished = compare({"old", "new", "--format", "markdown"});
  CHECK(contains(finished.err, "the hardware differs"));
  CHECK(contains(finished.out, "**Warning:** the hardware differs"));
  CHECK(finished.out.find("slower", 60) < finished.out.find("<details>"));
}

TEST_CASE_FIXTURE(Files, "a comparison's text stays text") {
  const std::string id = "a/<script>|\x1b[2J";
  CaseRecord broken = testing::failed_case(id, Status::wrong);
  broken.message = "<img src=x>\n\x1b]0;title\a";
  write("old", {timed_case(id, 1e6)});
  write("new", {broken});
  CHECK_FALSE(contains(compare({"old", "new"}).out, "\x1b"));
  const std::string markdown = compare({"old", "new", "--format", "markdown"}).out;
  for (const char* live : {"/<script", " <img", "\x1b"}) CHECK_FALSE(contains(markdown, live));
}

TEST_CASE_FIXTURE(Files, "the Markdown of a large comparison fits in a comment") {
  std::vector<CaseRecord> before, after;
  for (int i = 0; i < 1000; ++i) {
    const std::string id = "dot/tuned/" + std::string(200, 'x') + "=" + std::to_string(i);
    before.push_back(timed_case(id, 1e6));
    after.push_back(timed_case(id, i % 2 == 0 ? 2e6 : 1.001e6));
  }
  write("old", before);
  write("new", after);
  const std::string markdown = compare({"old", "new", "--format", "markdown"}).out;
  CHECK(contains(markdown, "500 regressions in 1000 cases"));
  CHECK(contains(markdown, " more."));
  CHECK(markdown.size() < 65536);
}

TEST_CASE_FIXTURE(Files, "compare reads standard input, and a file that was cut off") {
  const std::string text = read("same");
  const Finished finished = compare({"old", "-"}, text.substr(0, text.size() - 40));
  CHECK(finished.code == 1);
  CHECK(contains(finished.err, "standard input:3: the line was cut off"));
  CHECK(contains(finished.out, "1 missing"));
}

TEST_CASE_FIXTURE(Files, "compare refuses bad input with exit code 2, and replaces no results") {
  const auto refusal = [&](const std::vector<std::string>& words) {
    const Finished finished = compare(words);
    CHECK(finished.code == 2);
    return finished.err;
  };
  for (const char* threshold : {"two", "-1", "2%%", "nan", "1e999"}) {
    CHECK(
        contains(refusal({"old", "same", std::string("--threshold=") + threshold}), "percentage"));
  }
  CHECK(contains(refusal({"old", "same", "--format", "markdwon"}), "did you mean \"markdown\""));
  CHECK(contains(refusal({"old", "absent"}), "cannot open absent"));
  CHECK(contains(refusal({"-", "-"}), "only one"));
  CHECK(contains(refusal({"old", "same", "-o", "/dev/full"}), "No space left"));
  const std::string kept = read("slow");
  CHECK(contains(refusal({"old", "same", "-o", "slow"}), "is a results file"));
  CHECK(read("slow") == kept);
}

TEST_CASE("compare does not pass in silence") {
  const testing::TempDir folder;
  const auto compared = [&](const std::string& before, const std::string& after) {
    const auto file = [&](const char* name, const std::string& cases) {
      return folder.write(name, "{\"kind\":\"run\"}\n" + cases + "{\"kind\":\"end\"}\n");
    };
    return testing::run_gpuhost(
        {"compare", file("old", before), file("new", after), "--format", "md"});
  };
  const auto line = [](const std::string& id, const std::string& status, int median_ns = 0) {
    return nlohmann::json{{"kind", "case"},
                          {"id", id},
                          {"device", "cpu"},
                          {"status", status},
                          {"as_expected", status != "wrong"},
                          {"time", {{"median_ns", median_ns}}}}
               .dump() +
           '\n';
  };
  const Finished nothing =
      compared(line("a", "skipped"), line("a", "skipped") + line("b", "ok", 1000));
  CHECK(nothing.code == 3);
  CHECK(contains(nothing.out, "No times to compare"));
  CHECK(compared(line("a", "ok", 9000), line("a", "ok", 9001) + line("b", "wrong")).code == 1);

  const Finished doubtful = compared(line("a", "ok", 90000), line("a", "ok", 99000));
  CHECK(doubtful.code == 0);
  CHECK(doubtful.out.starts_with("### 1 estimate past the threshold"));
  CHECK_FALSE(contains(doubtful.out, "No "));
}

TEST_CASE_FIXTURE(Files,
                  "a time per call that is past its threshold is never called no regression") {
  for (const auto& [name, call_ns] : {std::pair{"quick", 50e3}, {"doubtful", 90e3}}) {
    std::vector<CaseRecord> cases{timed_case("a", 2000), timed_case("b", 40'000)};
    cases[1].time->call_ns = call_ns;
    cases[1].time->first_wall_ns = call_ns;
    write(name, cases);
  }
  const Finished finished = compare({"quick", "doubtful"});
  CHECK(finished.code == 0);
  CHECK_FALSE(contains(finished.out, "No regression"));
  CHECK(contains(finished.out, "1 estimate past the threshold"));
  const std::string markdown = compare({"quick", "doubtful", "--format", "markdown"}).out;
  CHECK(markdown.find("each call took 50.0 µs, and takes 90.0 µs") < markdown.find("<details>"));
}
