#include "report/formats/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <random>

#include "core/unicode.hpp"
#include "core/wrap.hpp"
#include "made_up.hpp"
#include "report/model/labels.hpp"

using namespace gpuhost;
using namespace gpuhost::report;
using namespace gpuhost::results;
using namespace testing;

namespace {

std::string table(const Results& results) { return text_bench(results, "dot", {}); }

void check_fits(const std::string& text, std::size_t width) {
  for (const std::string& line : lines_of(text)) CHECK_MESSAGE(display_width(line) <= width, line);
}

}  // namespace

TEST_CASE("a table has what is constant in its heading and what varies in columns") {
  Results results = one_host();
  for (const std::int64_t n : {1900, 1 << 24}) {
    const std::vector<Param> params = {{"n", n}, {"type", std::string("f32")}};
    add_case(results, "tuned", 2000, params).bytes = 1'000'000;
    add_case(results, "cub", 5000, params).time->enqueue_ns = 3000;
  }
  results.display.lessons = true;
  CHECK(table(results) == R"(
dot  reduction; type=f32; cold cache; baseline cub
  Multiplies and adds.

     n  variant  status   median  95% CI  GB/s  peak  speed-up  enqueue
  1900  tuned    ok      2.00 µs   ±1.0%   500   50%     2.50×
  1900  cub      ok      5.00 µs   ±1.0%                 1.00×  3.00 µs
  16Mi  tuned    ok      2.00 µs   ±1.0%   500   50%     2.50×
  16Mi  cub      ok      5.00 µs   ±1.0%                 1.00×  3.00 µs
)");
}

TEST_CASE("an integer is shortened only if that loses nothing") {
  for (const auto& [value, shown] : {std::pair<std::int64_t, std::string>(4096, "4096"),
                                     {65536, "64Ki"},
                                     {3 << 20, "3Mi"},
                                     {(1 << 24) + 3, "16777219"},
                                     {1'024'000, "1024000"},
                                     {-(1 << 20), "-1048576"}}) {
    CHECK(show_param(value) == shown);
  }
}

TEST_CASE("no interval is finer than the timer, or rests on under six samples") {
  Results results = one_host();
  Timing& time = *add_case(results, "tuned", 2048).time;
  time.ci95_ns = {2048, 2048};
  time.tick_ns = 32;
  CHECK(line_with(table(results), "tuned") == "tuned ok 2.05 µs <tick");
  time.ci95_ns = {2047, 2048};
  CHECK(line_with(table(results), "tuned") == "tuned ok 2.05 µs <tick");
  time.ci95_ns = {1984, 2112};
  time.drop_samples();
  CHECK(line_with(table(results), "tuned") == "tuned ok 2.05 µs ±3.1%");
  time.dropped_samples = 5;
  CHECK(line_with(table(results), "tuned") == "tuned ok 2.05 µs");
}

TEST_CASE("a failure shows its message unbroken, and its output, but no time") {
  const std::string message =
      "y[1907]: got 14, expected 30 (tolerance 0), on launch 37 of 200; 12 of 1900 differ";
  Results results = one_host();
  add_case(results, "cub", 5000);
  fail(add_case(results, "racy", 0), Status::wrong, message, true).output = "last words\n";
  fail(add_case(results, "wild", 0), Status::crashed, "illegal address", false);
  CHECK(line_with(table(results), "racy") == "racy wrong (expected)");
  CHECK(line_with(table(results), "wild") == "wild crashed (unexpected)");
  CHECK(contains(table(results), message));
  CHECK(contains(table(results), "| last words"));

  const std::string summary = text_summary(results, {});
  CHECK(contains(summary, "Not as expected\n  dot/wild: crashed\n"));
  CHECK(occurrences(text_report(results, {}), "illegal address") == 1);
  CHECK(summary.ends_with("3 cases: 1 ok, 1 wrong, 1 crashed. 1 not as expected.\n"));
}

TEST_CASE("repeats fold into the median of their medians, with rates to match") {
  Results results = one_host();
  for (const double time : {1000, 2200, 1800, 3000})
    add_case(results, "tuned", time).bytes = 200'000;
  CHECK(line_with(table(results), "tuned") == "tuned ok 2.00 µs ±50% 100 10%");
  CHECK(contains(table(results), "over 4 repeats"));
}

TEST_CASE("a case that failed in one repeat has no time and is no baseline") {
  Results results = one_host();
  add_case(results, "cub", 7770);
  fail(add_case(results, "cub", 0), Status::wrong, "got 1", false);
  add_case(results, "cub", 7770);
  add_case(results, "tuned", 1000);
  const std::string text = text_report(results, {});
  CHECK(!contains(text, "7.77"));
  CHECK(!contains(text, "speed-up"));
  CHECK(contains(text, "in 1 of 3 repeats"));
}

TEST_CASE("a baseline comes from the same device, or else from the same host") {
  Results results = one_host();
  add_case(results, "cub", 4000);
  add_case(results, "tuned", 1000);
  add_case(results, "cpu", 8000);
  add_run(results, "other");
  add_case(results, "cub", 9000);
  add_case(results, "tuned", 3000);
  add_run(results, "lonely");
  add_case(results, "tuned", 2000);
  const std::string text = table(results);
  CHECK(line_with(text, "1.00 µs") == "tuned node GPU 0 ok 1.00 µs ±1.0% 4.00×");
  CHECK(line_with(text, "3.00 µs").ends_with("3.00×"));
  CHECK(line_with(text, "8.00 µs").ends_with("0.500×"));
  CHECK(line_with(text, "2.00 µs").ends_with("±1.0%"));
}

TEST_CASE("a baseline may be in another bench") {
  Results results = one_host();
  results.runs[0].benches.push_back({"new", "", "reduction", "tuned", "dot"});
  add_case(results, "tuned", 3000, size(4));
  add_case(results, "tuned", 1000, size(4), "new");
  for (const std::string& text : {text_bench(results, "new", {}), text_report(results, {})}) {
    CHECK(line_with(text, "1.00 µs").ends_with("3.00×"));
    CHECK(contains(text, "baseline dot/tuned"));
  }
}

TEST_CASE("the share of the arithmetic peak is shown where that is the nearer ceiling") {
  Results results = one_host();
  CaseRecord& record = add_case(results, "fma", 1000);
  record.bytes = 100'000;
  record.flops = 100'000;
  record.flop_type = "f32";
  CHECK(line_with(table(results), "fma").ends_with("100 10% 100"));
  record.flops = 9'000'000;
  CHECK(line_with(table(results), "fma").ends_with("100 10% 9000 90%"));
}

TEST_CASE("a time that was taken or checked in a lesser way says so") {
  Results results = one_host();
  add_case(results, "plain", 1000);
  add_case(results, "cpu", 1000);
  CHECK(!contains(table(results), "[1]"));
  add_case(results, "syncs", 1000).time->gated = false;
  add_case(results, "owns", 1000).checked = Checked::first_and_last;
  add_case(results, "fallback", 1000).timer = Timer::events;
  CaseRecord& graph = add_case(results, "replayed", 1000);
  graph.id += "/timer=graph";
  graph.timer = graph.timer_asked = Timer::graph;
  graph.checked = Checked::replay_end;
  const std::string text = table(results);
  CHECK(line_with(text, "syncs").starts_with("trace syncs ok [1]"));
  CHECK(line_with(text, "replayed").starts_with("graph replayed ok [4]"));
  for (const char* footnote : {"[1] ungated", "[2] verified on the first and last",
                               "[3] timed by events", "[4] verified at the end of each graph"}) {
    CHECK(contains(text, footnote));
  }
}

TEST_CASE("a missed bound stands beside the time that missed it") {
  Results results = one_host();
  CaseRecord& record = add_case(results, "tuned", 1000);
  record.as_expected = false;
  record.missed_bounds = {"50% of peak is under 80%"};
  CHECK(line_with(table(results), "tuned") == "tuned ok (unexpected) 1.00 µs ±1.0%");
  CHECK(contains(table(results), "50% of peak is under 80%"));
  CHECK(contains(text_summary(results, {}, true), "50% of peak is under 80%"));
}

TEST_CASE("a sanitized run has statuses and no figures") {
  Results results = one_host();
  results.runs[0].mode = Mode::sanitize;
  add_case(results, "tuned", 0).time.reset();
  CHECK(line_with(table(results), "variant") == "variant status");
  CHECK(contains(text_heading(results, {}), "not timed"));
}

TEST_CASE("the reason for many skips is given once, and they fill no table") {
  Results results = one_host();
  for (const char* bench : {"dot", "other"}) {
    for (std::int64_t n = 0; n < 200; ++n) {
      fail(add_case(results, "tuned", 0, size(n), bench), Status::skipped, "no driver", true);
    }
  }
  add_case(results, "cpu", 1000, size(1));
  const std::string text = text_report(results, {});
  CHECK(occurrences(text, "no driver") == 1);
  CHECK(occurrences(text, "200 cases skipped: tuned") == 2);
  CHECK(lines_of(text).size() < 30);
}

TEST_CASE("findings are grouped by code, with one remedy") {
  Results results = one_host();
  for (std::int64_t n = 0; n < 50; ++n) {
    add_case(results, "naive", 1000, size(n)).findings = {{"few_blocks", "4 blocks", "Use more."}};
  }
  const std::string summary = text_summary(results, {});
  CHECK(contains(summary,
                 "too few blocks to fill the card [few_blocks]\n    50 cases in dot (naive)"));
  CHECK(contains(summary, "dot/naive/n=0: 4 blocks"));
  CHECK(occurrences(summary, "Use more.") == 1);
}

TEST_CASE("a table that is too wide is split, and loses no figure") {
  Results results = one_host();
  CaseRecord& record = add_case(results, "tuned", 1000);
  for (int i = 0; i < 12; ++i) {
    record.counters.push_back({"a_long_counter_" + std::to_string(i), 7000.0 + i, ""});
  }
  const std::string text = table(results);
  check_fits(text, 100);
  for (int i = 0; i < 12; ++i)
    CHECK(line_with(text, std::to_string(7000 + i)).starts_with("tuned"));
}

TEST_CASE("a line breaks between clauses if it can, and not between a number and its unit") {
  CHECK(wrap("it would have read 60.0 µs", 24) ==
        std::vector<std::string>{"it would have read", "60.0 µs"});
  CHECK(wrap("the first clause ends; got 14, expected 30", 30).back() == "got 14, expected 30");
}

TEST_CASE("no line is too wide, whatever the names") {
  CHECK(display_width("µs 点積 e\u0301") == 9);
  std::mt19937 random(1);
  const auto name = [&] {
    const char* pieces[] = {"a", "word", " ", "点", "µ", "/", "\n", "\x1b", "; ", "🙂"};
    std::string text = "x";
    for (auto n = random() % (random() % 4 == 0 ? 120 : 8); n > 0; --n)
      text += pieces[random() % 10];
    return text;
  };
  for (int round = 0; round < 60; ++round) {
    Results results = saying_everywhere(name());
    for (int row = 0; row < 4; ++row) {
      add_case(results, name(), 1000, {{"p", name()}, {name(), name()}}).metrics = {
          {name(), 1, name()}};
    }
    const int width = round % 2 == 0 ? 100 : 60;
    check_fits(text_report(results, {.width = width}), static_cast<std::size_t>(width));
  }
}

TEST_CASE("a plugin's control characters never reach the terminal") {
  const std::string text = text_report(saying_everywhere(hostile), {});
  CHECK(text.find_first_of("\x1b\xff") == std::string::npos);
  CHECK(contains(text, "\\x1b[2J\\xff"));
}

TEST_CASE("colour changes nothing but the colour") {
  const Results results = saying_everywhere("words");
  std::string text = text_report(results, {.color = true});
  CHECK(contains(text, "\x1b["));
  for (auto at = text.find('\x1b'); at != std::string::npos; at = text.find('\x1b')) {
    text.erase(at, text.find('m', at) + 1 - at);
  }
  CHECK(text == text_report(results, {}));
}

TEST_CASE("only a terminal gets colour, and only if it is wanted") {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  const int file = open("/dev/null", O_WRONLY);
  REQUIRE(terminal >= 0);
  setenv("TERM", "xterm", 1);
  unsetenv("NO_COLOR");
  CHECK(style_for(terminal).color);
  CHECK(!style_for(file).color);
  setenv("NO_COLOR", "1", 1);
  CHECK(!style_for(terminal).color);
  unsetenv("NO_COLOR");
  setenv("TERM", "dumb", 1);
  CHECK(!style_for(terminal).color);
  close(terminal);
  close(file);
}
