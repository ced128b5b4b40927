// gpuhost report, as a user runs it.
#include "made_up.hpp"

using namespace testing;

namespace {

struct Folder : TempDir {
  std::string text = file_text(saying_everywhere("words"));
  std::string results = write("results.jsonl", text);

  std::string operator/(const std::string& name) const { return path() / name; }
};

const auto formats = {"text", "markdown", "csv", "json", "junit", "gbench", "html"};

}  // namespace

TEST_CASE("real GPU results are reported in every format") {
  for (const std::string format : formats) {
    CAPTURE(format);
    const Finished report = run_gpuhost({"report", real_results(), "--format", format});
    CHECK(report.code == 0);
    CHECK(report.err.empty());
    CHECK(contains(report.out, "tuned"));
  }
  CHECK(contains(run_gpuhost({"report", real_results()}).out, "got 14, expected 30"));
}

TEST_CASE("the output's name chooses the format, unless --format does") {
  const Folder folder;
  for (const auto& [name, start] : {std::pair("a.HTML", "<!doctype"),
                                    {"a.md", "# words"},
                                    {"a.csv", "id,"},
                                    {"a.xml", "<?xml"},
                                    {"a.json", "{\"format\""},
                                    {"a", "words\n"}}) {
    CHECK(run_gpuhost({"report", folder.results, "-o", folder / name}).code == 0);
    CHECK(read_file(folder / name).starts_with(start));
  }
  CHECK(
      run_gpuhost({"report", folder.results, "--format", "gbench", "-o", folder / "a.json"}).code ==
      0);
  CHECK(read_file(folder / "a.json").starts_with("{\"context\""));
}

TEST_CASE("an unknown format is refused, with the nearest") {
  const Folder folder;
  const Finished misspelt = run_gpuhost({"report", folder.results, "--format", "htlm"});
  CHECK(misspelt.code == 2);
  CHECK(contains(misspelt.err, "did you mean \"html\"?"));
  CHECK(run_gpuhost({"report", folder.results, "-o", folder / "a.pdf"}).code == 2);
  CHECK(!std::filesystem::exists(folder / "a.pdf"));
}

TEST_CASE("a report replaces neither its input nor other results") {
  const Folder folder;
  std::filesystem::create_symlink(folder.results, folder / "link.html");
  for (const std::string& output :
       {folder.results, folder / "link.html", folder.write("other.json", folder.text)}) {
    const Finished report =
        run_gpuhost({"report", folder.results, "--format", "csv", "-o", output});
    CHECK(report.code == 2);
    CHECK(read_file(output) == folder.text);
  }
}

TEST_CASE("bad input leaves an earlier report as it was") {
  const Folder folder;
  const std::string earlier = folder.write("report.html", "earlier");
  CHECK(run_gpuhost({"report", folder.write("bad.jsonl", "nonsense\n"), "-o", earlier}).code == 2);
  CHECK(read_file(earlier) == "earlier");
}

TEST_CASE("a write that fails leaves the earlier file as it was, and nothing beside it") {
  const Folder folder;
  const std::string earlier = folder.write("earlier.html", "earlier");
  const std::string base = folder.write("base.jsonl", read_file(real_results()));
  for (const auto& words : std::vector<std::vector<std::string>>{
           {"report", base, "-o", earlier},
           {"compare", base, base, "--format", "json", "-o", earlier},
           {"merge", base, "--force", "-o", earlier}}) {
    CAPTURE(words[0]);
    const Finished full = run_in_shell("ulimit -f 2", words);
    CHECK(full.code == 2);
    CHECK_MESSAGE(contains(full.err, "earlier.html: File too large"), full.err);
    CHECK(read_file(earlier) == "earlier");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 3);
  }
}

TEST_CASE("report and compare give a case with repeats the same time") {
  Results results = one_host();
  int repeat = 0;
  for (const double time : {1000, 1100, 9000}) add_case(results, "tuned", time).repeat = repeat++;
  const Folder folder;
  const std::string path = folder.write("repeats.jsonl", file_text(results));
  CHECK(contains(line_with(run_gpuhost({"report", path}).out, "tuned"), "1.10 µs"));
  CHECK(occurrences(line_with(run_gpuhost({"compare", path, path, "--format", "markdown"}).out,
                              "dot/tuned"),
                    "1.10 µs") == 2);
}

TEST_CASE("results with names from a later gpuhost are reported, with those names") {
  Results results = one_host();
  results.runs[0].mode = gpuhost::OpenEnum<gpuhost::Mode>("tune");
  CaseRecord& record = add_case(results, "tuned", 1000);
  record.timer = gpuhost::OpenEnum<gpuhost::Timer>("sundial");
  record.checked = gpuhost::OpenEnum<gpuhost::Checked>("sampled");
  const Folder folder;
  const std::string path = folder.write("later.jsonl", file_text(results));
  for (const std::string format : formats) {
    CHECK_MESSAGE(run_gpuhost({"report", path, "--format", format}).code == 0, format);
  }
  CHECK(contains(run_gpuhost({"report", path}).out, "sundial"));
  CHECK(contains(run_gpuhost({"report", path, "--format", "csv"}).out, "sampled"));
}

TEST_CASE("a report that cannot be written is an error") {
  const Folder folder;
  const Finished full = run_gpuhost({"report", folder.results, "-o", "/dev/full"});
  CHECK(full.code == 2);
  CHECK(contains(full.err, "No space left"));
  CHECK(run_gpuhost({"report", folder.results, "-o", folder / "results.jsonl/a.md"}).code == 2);
}

TEST_CASE("a file cut off in a line, or before its first case, is reported with a warning") {
  const Folder folder;
  for (const std::size_t length : {folder.text.size() - 40, folder.text.find('\n') + 1}) {
    const std::string cut = folder.write("cut.jsonl", folder.text.substr(0, length));
    for (const std::string format : formats) {
      CAPTURE(format);
      const Finished report = run_gpuhost({"report", cut, "--format", format});
      CHECK(report.code == 0);
      CHECK(contains(report.err, "warning"));
      CHECK(!report.out.empty());
    }
  }
}

TEST_CASE("report takes the newest results or several, knows md, and makes its folder") {
  const TempDir folder;
  const auto report = [&](std::vector<std::string> words) {
    words.insert(words.begin(), "report");
    return run_gpuhost(words, {.folder = folder.path()});
  };
  CHECK(report({}).code == 2);
  for (const std::string variant : {"newer", "older"}) {
    Results results = one_host();
    add_case(results, variant, 1000).findings = {{"noisy", "evidence", "remedy"}};
    const std::string path =
        folder.write("gpuhost-results/" + variant + ".jsonl", file_text(results));
    if (variant == "older")
      std::filesystem::last_write_time(
          path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
  }
  folder.write("notes.jsonl", "{}\n");
  const Finished newest = report({"--format", "md"});
  CHECK(contains(newest.err, "gpuhost-results/newer.jsonl"));
  CHECK((contains(newest.out, "| newer |") && !contains(newest.out, "older")));

  CHECK(report({"gpuhost-results/older.jsonl", "gpuhost-results/newer.jsonl",
                "./gpuhost-results/newer.jsonl", "-o", "a/b/both.csv"})
            .code == 0);
  CHECK(lines_of(read_file(folder.path() / "a/b/both.csv")).size() == 3);

  CHECK_FALSE(contains(report({"--mute", "few_blocks,noisy"}).out, "noisy"));
  CHECK(contains(report({"--mute", "noise"}).err, "did you mean \"noisy\"?"));
}
