#include <doctest/doctest.h>
#include <unistd.h>

#include <random>

#include "errors.hpp"
#include "records.hpp"
#include "results/reader.hpp"
#include "results/writer.hpp"
#include "runner/resume.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::results;
using namespace gpuhost::runner;
using testing::contains;
using testing::read_file;
using testing::refusal;
using testing::TempDir;

namespace {

const std::string run = R"({"kind":"run","format":1,"seed":1})"
                        "\n";
const std::string one_case =
    R"({"kind":"case","id":"dot/cub/n=4/type=f32","bench":"dot","plugin":"reduction",)"
    R"("variant":"cub","params":{"n":4,"type":"f32"},"device":"0","timer":"trace","cache":"cold",)"
    R"("repeat":0,"status":"ok","as_expected":true,"message":"","time":{"median_ns":2050,)"
    R"("ci95_ns":[2016,2080],"samples_ns":[2048]},"bytes":32,"flops":8,)"
    R"("findings":[{"code":"latency_bound","text":"..."}]})"
    "\n";
const std::string end = R"({"kind":"end"})"
                        "\n";

Results read_text(const std::string& text, Samples samples = Samples::keep) {
  const TempDir folder;
  return read_results(folder.write("r.jsonl", text), samples);
}

std::string refusal_of(const std::string& text) {
  return refusal([&] { read_text(text); });
}

// Runs the cases that the file lacks, as --resume does.
void complete(const std::string& path, std::size_t cases) {
  ResultsWriter writer = ResultsWriter::resume(path);
  writer.write_run(RunRecord{});
  for (std::size_t i = writer.earlier().cases.size(); i < cases; ++i) {
    writer.write_case(testing::timed_case("dot/tuned/n=" + std::to_string(i), 100));
  }
  writer.finish();
}

}  // namespace

TEST_CASE("the smallest results file opens") {
  const Results results = read_text(run + one_case + end);
  CHECK(results.complete);
  CHECK(results.warnings.empty());
  REQUIRE(results.cases.size() == 1);
  CHECK(results.cases[0].params[1] == Param{"type", std::string("f32")});
  CHECK(results.cases[0].time->samples_ns == std::vector<double>{2048});
  CHECK(results.cases[0].findings[0].code == "latency_bound");
}

TEST_CASE("samples can be left out of memory") {
  const Timing time = *read_text(run + one_case + end, Samples::drop).cases.at(0).time;
  CHECK(time.samples_ns.capacity() == 0);
  CHECK(time.median_ns == 2050);
}

TEST_CASE("a byte order mark, CRLF, blank lines and unknown kinds do no harm") {
  std::string text = "\xef\xbb\xbf";
  const std::string unknown = R"({"kind":"later","id":[]})";
  const std::string plain = run + "\n  \n" + unknown + "\n" + one_case + end;
  for (const char c : plain) {
    text += c == '\n' ? "\r\n" : std::string(1, c);
  }
  const Results results = read_text(text);
  CHECK(results.complete);
  CHECK(results.cases.size() == 1);
}

TEST_CASE("a file of several megabytes keeps its order, and its first bad line is the one named") {
  const auto numbered = [](int repeat) {
    return R"({"kind":"case","id":"a/b","status":"ok","repeat":)" + std::to_string(repeat) + "}" +
           std::string(2000, ' ') + "\n";
  };
  std::string text = run;
  for (int repeat = 0; repeat < 3000; ++repeat) text += numbered(repeat);
  const Results results = read_text(text + end);
  REQUIRE(results.cases.size() == 3000);
  CHECK(std::ranges::is_sorted(results.cases, {}, &CaseRecord::repeat));

  for (const int repeat : {2990, 2200}) text.replace(text.find(numbered(repeat)), 1, "?");
  CHECK(contains(refusal_of(text + end), "r.jsonl:2202: "));
}

TEST_CASE("results are read from a pipe") {
  int ends[2];
  REQUIRE(::pipe(ends) == 0);
  const std::string text = run + one_case + end;
  REQUIRE(::write(ends[1], text.data(), text.size()) == std::ssize(text));
  ::close(ends[1]);
  CHECK(read_results("/dev/fd/" + std::to_string(ends[0])).cases.size() == 1);
  ::close(ends[0]);
}

TEST_CASE("a file that was cut short opens with a warning") {
  const Results torn = read_text(run + one_case + one_case.substr(0, 100));
  CHECK(torn.cases.size() == 1);
  CHECK_FALSE(torn.complete);
  CHECK(contains(torn.warnings.at(0), "r.jsonl:3: the line was cut off"));
  CHECK(contains(read_text(run + one_case).warnings.at(0), "has no end line"));
  CHECK(read_text(run + one_case + std::string(4096, '\0')).cases.size() == 1);
}

TEST_CASE("files joined with cat keep their own runs, even after one that was cut short") {
  const std::string whole = run + one_case + end;
  const Results joined = read_text(whole + whole);
  CHECK(joined.complete);
  CHECK(joined.cases.at(1).run == 1);

  const std::string unfinished = run + one_case + one_case;
  for (std::size_t size = run.size() + one_case.size(); size < unfinished.size() - 1; size += 7) {
    const Results results = read_text(unfinished.substr(0, size) + whole);
    CHECK_FALSE(results.complete);
    CHECK(results.cases.size() == 2);
    CHECK(results.cases.back().run == 1);
  }
}

TEST_CASE("what is not a results file is refused, with the line and the cause") {
  CHECK(contains(refusal_of(""), "is empty"));
  CHECK(contains(refusal_of(run.substr(0, 20)), "ends in its first line"));
  CHECK(
      contains(refusal_of("\ntitle = \"Dots\"\n"), "r.jsonl:2: cannot be read as gpuhost results"));
  CHECK(contains(refusal_of("{\n  \"benchmarks\": []\n}\n"), "r.jsonl:1: cannot be read as"));
  CHECK(contains(refusal_of(one_case), "first line should be of the kind \"run\""));
  CHECK(contains(refusal_of(R"({"seed":"text","kind":"run","format":2})"), "use a newer gpuhost"));
  CHECK(
      contains(refusal_of(run + "{\"kind\":\"ca\n" + one_case + end), "r.jsonl:2: the JSON ends"));
  CHECK(contains(refusal_of(run + R"({"kind":"case","id":7})"),
                 "r.jsonl:2: \"id\" should be a string"));
  CHECK(contains(refusal_of(run + end + "my notes\n"), "r.jsonl:3:"));

  const TempDir folder;
  CHECK(contains(refusal([&] { read_results(folder.path()); }), "Is a directory"));
  CHECK(contains(refusal([&] { read_results(folder.path() / "no"); }), "No such file"));
}

TEST_CASE("a mutated file is read or refused, and each case that is read has a run") {
  const std::string whole = run + one_case + end + run + one_case + one_case + end;
  const TempDir folder;
  std::mt19937_64 random(7);
  int read = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = whole;
    text.replace(random() % text.size(), random() % 400,
                 whole.substr(random() % whole.size(), random() % 60));
    Results results;
    if (!refusal([&] { results = read_results(folder.write("r.jsonl", text)); }).empty()) continue;
    ++read;
    for (const CaseRecord& record : results.cases) CHECK(record.run < results.runs.size());
  }
  CHECK(read > 50);
}

TEST_CASE("each case is in the file as soon as it is written, under one run line") {
  const TempDir folder;
  const std::string path = folder.path() / "new folder" / "é.jsonl";
  ResultsWriter writer = ResultsWriter::create(path, false);
  writer.write_run(testing::plain_run("a"));
  writer.write_case(testing::timed_case("dot/tuned", 100));
  CHECK(read_results(path).cases.size() == 1);

  writer.write_run(testing::plain_run("b"));
  writer.write_case(testing::timed_case("dot/tuned", 100));
  writer.finish();
  const std::vector<std::string> lines = testing::lines_of(read_file(path));
  REQUIRE(lines.size() == 5);
  CHECK(lines[2].starts_with(R"({"kind":"part",)"));
  CHECK(lines[3].ends_with(R"("host":"b","uuid":"GPU-b"})"));
  CHECK(read_results(path).complete);
}

TEST_CASE("a file that exists is replaced only when asked") {
  const TempDir folder;
  const std::string path = folder.write("r.jsonl", "precious");
  const std::string message = refusal([&] { ResultsWriter::create(path, false); });
  CHECK(contains(message, "--force"));
  CHECK(contains(message, "--resume"));
  CHECK(contains(refusal([&] { ResultsWriter::resume(path); }), "cannot be read as"));
  CHECK(read_file(path) == "precious");
  ResultsWriter::create(path, true);
  CHECK(read_file(path).empty());
}

TEST_CASE("two runs cannot write one file") {
  const TempDir folder;
  const std::string path = folder.path() / "r.jsonl";
  ResultsWriter first = ResultsWriter::create(path, false);
  first.write_run(RunRecord{});
  CHECK(contains(refusal([&] { ResultsWriter::create(path, true); }), "another gpuhost"));
  CHECK(contains(refusal([&] { ResultsWriter::resume(path); }), "another gpuhost"));
  first.finish();
  CHECK(ResultsWriter::resume(path).earlier().complete);
}

TEST_CASE("a full disk is reported") {
  ResultsWriter writer = ResultsWriter::create("/dev/full", false);
  CHECK(refusal([&] { writer.write_run(RunRecord{}); }) ==
        "cannot write /dev/full: No space left on device");
}

TEST_CASE("cut at any byte and resumed, a file ends with each case once") {
  const TempDir folder;
  const std::string path = folder.path() / "r.jsonl";
  complete(path, 2);
  const std::string whole = read_file(path);
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    CAPTURE(size);
    complete(folder.write("r.jsonl", whole.substr(0, size)), 2);
    const Results results = read_results(path);
    CHECK(results.complete);
    REQUIRE(results.cases.size() == 2);
    CHECK(results.cases[0].id != results.cases[1].id);
    const std::string text = read_file(path);
    CHECK(text.rfind(R"({"kind":"run")") == 0);
    CHECK(text.find(end) == text.size() - end.size());
  }
}

TEST_CASE("a resume that writes nothing changes nothing") {
  const TempDir folder;
  const std::string path = folder.write("r.jsonl", run + one_case + end);
  CHECK(ResultsWriter::resume(path).earlier().cases.size() == 1);
  CHECK(read_file(path) == run + one_case + end);
}

TEST_CASE("a resume names each change that forbids it") {
  RunRecord before = testing::plain_run("a"), now = testing::plain_run("b");
  before.scenarios = {{"Dots", "dots.toml", "1"}};
  before.plugins = {{"reduction", "a/reduction.so", "2"}, {"spin", "a/spin.so", "3"}};
  now.scenarios = {{"Dots", "moved/dots.toml", "1"}};
  now.plugins = {{"spin", "b/spin.so", "3"}, {"reduction", "b/reduction.so", "2"}};
  CHECK(resume_conflicts({{before}}, now, {}).empty());

  now.scenarios[0].hash = "4";
  now.plugins = {{"reduction", "b/reduction.so", "5"}, {"gemv", "b/gemv.so", "6"}};
  now.seed = 2;
  now.shard = {1, 4};
  now.repeats = 3;
  now.mode = Mode::sanitize;
  now.plan = "7";
  CHECK(resume_conflicts({{before}}, now, {}) ==
        std::vector<std::string>{
            "the scenario moved/dots.toml has changed", "the plugin b/reduction.so has changed",
            "the plugin b/gemv.so was not part of the earlier run",
            "the plugin a/spin.so was part of the earlier run, and is not now",
            "the seed was 1, and is now 2", "the shard was 0/1, and is now 1/4",
            "the number of repeats was 1, and is now 3", "the mode was time, and is now sanitize",
            "the selected cases have changed: give the same --filter and --set"});
}
