// Opens the HTML report in headless Chromium, and reads the page that its script built.
#include "browser.hpp"

#include <cmath>

#include "made_up.hpp"
#include "report/formats/formats.hpp"
#include "results/reader.hpp"

using namespace gpuhost;
using namespace gpuhost::report;
using namespace gpuhost::results;
using namespace testing;

namespace {

// The page's <main>, once `actions` have run.
std::string rendered(const Results& results, const std::string& actions = "") {
  Browser browser(html_report(results));
  browser.value(actions + "; 0");
  CHECK(browser.text("document.title") != "run");
  const std::string main = browser.text("$('main').outerHTML");
  CHECK(!contains(main, "NaN"));
  CHECK(!contains(main, "undefined<"));
  return main;
}

Results sweep(int points) {
  Results results = one_host();
  for (std::int64_t n = 1; n <= points; ++n) {
    for (const char* variant : {"tuned", "cub"}) {
      CaseRecord& record = add_case(results, variant, 1000 * std::sqrt(n), size(n));
      record.bytes = record.flops = static_cast<std::uint64_t>(200'000 * n);
      record.findings = {{"few_blocks", "grid of " + std::to_string(n), "Use more."}};
    }
  }
  return results;
}

// 45 benches, of which the last has 60 sizes and then fails.
Results long_run() {
  Results results = one_host();
  for (int bench = 0; bench < 44; ++bench)
    add_case(results, "cub", 1000, {}, "b" + std::to_string(bench));
  for (std::int64_t n = 1; n <= 60; ++n) {
    CaseRecord& record = add_case(results, "tuned", 1000, {{"bytes", n << 30}}, "last");
    record.defaults = {{"type", std::string("f32")}};
    for (char name = 'a'; name < 'm'; ++name)
      record.metrics.push_back({std::string(12, name), 1234.5, "ns"});
    if (n % 20 == 0) record.findings = {{"few_blocks", "It has 3 blocks.", "Use more."}};
  }
  fail(add_case(results, "racy", 0, {{"bytes", std::int64_t{1} << 40}}, "last"), Status::crashed,
       "on launch 1: an illegal memory access was encountered; --sanitize finds the line", false)
      .defaults = {{"type", std::string("f32")}};
  return results;
}

const std::string point_menu = "$('[aria-label=point]')";

// The size that the menu names, if the bars beneath it are of that size too.
std::string size_shown(Browser& browser) {
  const std::string size = browser.text(point_menu + ".value");
  return browser.text("$('.bars .name').title").ends_with(size) ? size : "another than " + size;
}

}  // namespace

TEST_CASE("the page refers to nothing outside itself, and reads without its script") {
  const std::string page = html_report(sweep(3));
  for (const std::string reference : {"http:", "https:", "src=", "href=", "url(", "@import"}) {
    CHECK_MESSAGE(!contains(page, reference), reference);
  }
  CHECK(contains(line_with(page, "1.41 µs"), "2 tuned ok"));
}

TEST_CASE("the page draws curves, intervals, the peak, bars, samples and a roofline" *
          NEEDS_PROGRAM("chromium")) {
  const std::string page =
      rendered(sweep(5), "document.querySelectorAll('td > button')[4].click()");
  CHECK(occurrences(page, "class=\"curve\"") == 2);
  CHECK(occurrences(page, "class=\"interval\"") == 2);
  CHECK(occurrences(page, "class=\"bar\"") == 2);
  CHECK(occurrences(page, "class=\"distribution\"") == 3);
  for (const std::string part : {"Multiplies and adds.", "peak, 1000 GB/s", "f32, 10 TFLOP/s",
                                 "grid of 3", "GPU-of-node", "10 cases: 10 ok."}) {
    CHECK_MESSAGE(contains(page, part), part);
  }
}

TEST_CASE("variants that do different work are drawn by their throughput" *
          NEEDS_PROGRAM("chromium")) {
  Results results = one_host();
  add_case(results, "read", 1000).bytes = 400'000;
  add_case(results, "triad", 2000).bytes = 1'600'000;
  const std::string page = rendered(results);
  CHECK(contains(page, R"(width: 50%"></i></span><span class="strong">400 GB/s)"));
  CHECK(contains(page, R"(width: 100%"></i></span><span class="strong">800 GB/s)"));
}

TEST_CASE("products on tensor cores are drawn by their FLOPs, under their own ceiling" *
          NEEDS_PROGRAM("chromium")) {
  Results results = one_host();
  results.runs[0].devices[1].peak_bf16_flops = 1e15;
  for (const std::uint64_t flops : {400'000'000, 800'000'000}) {
    CaseRecord& record = add_case(results, std::to_string(flops), 1000);
    record.bytes = flops / 4000;
    record.flops = flops;
    record.flop_type = "bf16";
  }
  const std::string page = rendered(results);
  CHECK(contains(page, R"(<span class="strong">800 TFLOP/s)"));
  CHECK(contains(page, "bf16, 1000 TFLOP/s"));
}

TEST_CASE("a long table is built a page at a time, and the filter searches all of it" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(html_report(sweep(2000)));
  browser.type_filter("CUB n=19");
  browser.click("$('.bench > .more')");
  const std::string page = browser.text("$('main').outerHTML");
  CHECK(contains(page, "Show more rows (100 of 111)"));
  CHECK(occurrences(page, ">cub</td>") == 100);
  CHECK(!contains(page, ">tuned</td>"));
}

TEST_CASE("hostile text stays text on the page" * NEEDS_PROGRAM("chromium")) {
  const std::string page =
      rendered(saying_everywhere(hostile),
               "document.querySelectorAll('td > button').forEach(b => b.click())");
  CHECK(contains(page, "<h1>=1+1,\"q\" | *b* [l](u) `c` &lt;/script&gt;&lt;img src=x"));
  CHECK(!contains(page, "<img src=\"x\""));
}

TEST_CASE("every chart of real GPU results can be drawn" * NEEDS_PROGRAM("chromium")) {
  const std::string page = rendered(read_results(real_results()), R"(
      for (const figure of document.querySelectorAll('figure')) {
        for (let i = 0; i < figure.querySelectorAll('select').length; ++i) {
          for (let k = figure.querySelectorAll('select')[i].length; k-- > 0;) {
            const menu = figure.querySelectorAll('select')[i];
            menu.selectedIndex = k;
            menu.dispatchEvent(new Event('change'));
          }
        }
      })");
  for (const std::string part : {"H100", "class=\"bar\"", "Roofline", "Findings"}) {
    CHECK_MESSAGE(contains(page, part), part);
  }
}

TEST_CASE("menus, charts and the filter agree after Back, Forward, a reload and a link" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(html_report(sweep(5)));
  CHECK(size_shown(browser) == "n=5");
  browser.value(point_menu + ".focus()");
  browser.press("ArrowUp", 38);
  browser.press("ArrowUp", 38);
  CHECK(size_shown(browser) == "n=3");
  browser.type_filter("tuned");
  CHECK(size_shown(browser) == "n=3");
  const std::string hash = browser.text("location.hash");

  browser.value("history.go(-2)");
  CHECK(browser.comes_to_hold("$('input').value === '' && $$('.bar').length === 2"));
  CHECK(size_shown(browser) == "n=4");
  browser.value("history.forward()");
  CHECK(browser.comes_to_hold(point_menu + ".value === 'n=3'"));
  CHECK(size_shown(browser) == "n=3");
  browser.reload();
  CHECK(size_shown(browser) == "n=3");

  Browser linked(html_report(sweep(5)), hash);
  CHECK(size_shown(linked) == "n=3");
  CHECK(linked.holds("$('input').value === 'tuned' && $$('.bar').length === 1"));
}

TEST_CASE("the summary and the sidebar lead to a failure, and a finding to all its cases" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(html_report(long_run()));
  const std::string failure_in_view = "$('.remarks p') && inView($('.remarks p'))";
  browser.click("$('main .on-bad a')");
  CHECK(browser.holds(failure_in_view));
  browser.reload();
  CHECK(browser.holds(failure_in_view));
  browser.click("$('nav [title=b3]')");
  CHECK(browser.holds("inView($$('.bench h2')[3]) && location.hash === '#bench=b3'"));
  browser.click("$('nav [title=last]')");
  CHECK(browser.holds(failure_in_view));

  browser.click("$('main .on-warning a')");
  CHECK(browser.text("$('.count').textContent") == "3 of 105 cases match");
  CHECK(browser.holds("inView($('.bench h2')) && $$('.bench tbody tr').length === 3"));
  browser.click("$('.verdict')");
  CHECK(browser.text("$('.count').textContent") == "1 of 105 cases match");
  CHECK(browser.holds(failure_in_view));
}

TEST_CASE("the filter matches what the page shows, counts, and brings the matches into view" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(html_report(long_run()));
  for (const auto& [words, count] :
       {std::pair("tuned f32", "60"), {"bytes=1Gi", "1"}, {"illegal", "1"}, {"few blocks", "3"}}) {
    browser.value("scrollTo(0, document.body.scrollHeight)");
    browser.type_filter(words);
    CHECK(browser.text("$('.count').textContent") == std::string(count) + " of 105 cases match");
    CHECK_MESSAGE(browser.holds("inView($('.bench h2'))"), words);
  }
}

TEST_CASE("a printed page has every bench, row and column, and its colours" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(html_report(long_run()), "", 700);
  CHECK(browser.call("Page.printToPDF").contains("data"));
  browser.call("Emulation.setEmulatedMedia", {{"media", "print"}});
  CHECK(browser.value("$$('.bench').length") == 45);
  CHECK(browser.value("$$('.bench').at(-1).querySelectorAll('tbody tr').length") == 62);
  CHECK(browser.holds("$$('table').every((table) => table.getBoundingClientRect().right <= 700)"));
  CHECK(browser.text("getComputedStyle($('.bar')).printColorAdjust") == "exact");
}

TEST_CASE("each variant's time is held against the peak for its own bytes" *
          NEEDS_PROGRAM("chromium")) {
  Results results = sweep(4);
  const std::string limits = "$$('.sweep .ceiling text').map((name) => name.textContent).join()";
  for (CaseRecord& record : results.cases)
    record.bytes = static_cast<std::uint64_t>(990 * record.time->median_ns);
  CHECK(Browser(html_report(results), "#dot/measure=time").text(limits) == "at peak bandwidth");
  for (CaseRecord& record : results.cases)
    record.bytes -= record.variant == "cub" ? record.bytes / 8 : 0;
  CHECK(Browser(html_report(results), "#dot/measure=time").text(limits) ==
        "tuned at peak,cub at peak");
}

TEST_CASE("points have units, and keys reach each of those that overlap" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(html_report(sweep(3)));
  CHECK(browser.text("$('.sweep .dot title').textContent") ==
        "dot/tuned/n=1: 200 GB/s\ndot/cub/n=1: 200 GB/s");
  browser.value("$('[aria-label=measure]').focus()");
  browser.press("Tab", 9);
  const std::string readout = "$('.sweep .readout').textContent";
  CHECK(browser.text(readout).starts_with("dot/tuned/n=1: 200 GB/s (point 1 of 6"));
  browser.press("ArrowRight", 39);
  CHECK(browser.text(readout).starts_with("dot/cub/n=1: 200 GB/s"));
  browser.click("$$('.roofline .dot').at(-1)");
  CHECK(contains(browser.text("$('.roofline .readout').textContent"), "GFLOP/s"));
}

TEST_CASE("messages, details and navigation stay in view in a narrow window" *
          NEEDS_PROGRAM("chromium")) {
  for (const int width : {390, 1100}) {
    CAPTURE(width);
    Browser browser(html_report(long_run()), "", width);
    browser.click("$('nav [title=last]')");
    CHECK(browser.holds("$('.sought').offsetWidth > innerWidth && inView($('.remarks p'))"));
    CHECK(browser.holds("inView($('input')) && inView($('nav [title=last]'))"));
    const std::string opener = "$$('.bench td > button').at(-1)";
    CHECK(browser.holds("inView(" + opener + ")"));
    browser.click(opener);
    browser.value(
        "$('.details').scrollIntoView({block: 'center'}); $$('.bench .scrolls').at(-1).scrollLeft "
        "= 150");
    CHECK(browser.holds(
        "inView($('.details .pinned')) && document.documentElement.scrollWidth <= innerWidth"));
  }
}

TEST_CASE("Back, Forward and a reload return to what was being read, opened as it was" *
          NEEDS_PROGRAM("chromium")) {
  int width = 1400;
  SUBCASE("in a wide window") {}
  SUBCASE("in a narrow one") { width = 390; }
  Browser browser(html_report(long_run()), "", width);
  browser.click("$('.cards > .more')");
  browser.click("$$('.bench > .more').at(-1)");
  browser.click("$$('.bench td > button').at(-2)");
  browser.value("$$('.bench .scrolls').at(-1).scrollLeft = 150");
  const std::string place = R"(String([Math.round($('.details')?.getBoundingClientRect().top),
                                       $$('.bench .scrolls').at(-1).scrollLeft]))";
  const std::string reading = browser.text(place);

  browser.click("$('nav [title=b0]')");
  browser.go(-1);
  CHECK(browser.text(place) == reading);
  browser.type_filter("tuned");
  const std::string scrolled =
      "Math.abs(scrollY - 300 - " + browser.value("scrollY").dump() + ") < 2";
  browser.turn_wheel("$('.matches')", 300);
  REQUIRE(browser.comes_to_hold(scrolled));
  // The page saves its position once the scrolling has paused.
  REQUIRE(
      browser.comes_to_hold("JSON.stringify(history.state) === JSON.stringify(currentPosition())"));
  browser.go(-1);
  CHECK(browser.text(place) == reading);
  browser.reload();
  CHECK(browser.text(place) == reading);
  browser.go(1);
  CHECK(browser.holds(scrolled));
}

TEST_CASE("focus follows a link, comes back with Back, and stays in the filter while typing" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(html_report(long_run()));
  browser.click("$('nav [title=b3]')");
  browser.press("Tab", 9);
  CHECK(browser.holds("$$('.bench')[3].contains(document.activeElement)"));
  browser.click("$('main .on-bad a')");
  CHECK(browser.holds("document.activeElement === $('tr.sought')"));
  browser.go(-1);
  CHECK(browser.holds("document.activeElement === $('main .on-bad a')"));
  browser.click("$('.verdict')");
  CHECK(browser.holds("document.activeElement === $('.matches')"));
  browser.type_filter("tuned");
  CHECK(browser.holds("document.activeElement === $('input')"));
}

TEST_CASE("at 390 px the charts' labels keep their size, and lie whole and apart" *
          NEEDS_PROGRAM("chromium")) {
  const std::string legible = R"($$('.plot').every((plot) => {
      const frame = plot.getBoundingClientRect();
      const boxes = [...plot.querySelectorAll('text')].map((text) => text.getBoundingClientRect());
      const meet = (a, b) =>
          a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
      return plot.getScreenCTM().a > 0.9 &&
             boxes.every((a) => a.left >= frame.left && a.right <= frame.right &&
                                boxes.every((b) => a === b || !meet(a, b)));
  }))";
  Results results = read_results(real_results());
  for (std::int64_t n = 1 << 13; n <= 1 << 20; n *= 2)
    add_case(results, "cub", 1000 + static_cast<double>(n), size(n), "many_ticks");
  Browser browser(html_report(results));
  REQUIRE(browser.holds("$('.roofline .plot')"));
  browser.resize(390);
  CHECK(browser.comes_to_hold(legible));
  browser.reload();
  CHECK(browser.holds(legible));
}

TEST_CASE("at 390 px a row's button covers none of its cells" * NEEDS_PROGRAM("chromium")) {
  Browser browser(html_report(long_run()), "#bench=last", 390);
  const std::string table = "$$('.bench .scrolls').at(-1)";
  for (const int scrolled : {0, 150}) {
    CAPTURE(scrolled);
    browser.value(table + ".scrollLeft = " + std::to_string(scrolled));
    CHECK(browser.holds("[..." + table + R"(.querySelectorAll('tbody tr')].every((row) => {
        const button = row.querySelector('.opener').getBoundingClientRect();
        return [...row.querySelectorAll('td:not(.opener)')].every((cell) => {
          const range = new Range();
          range.selectNodeContents(cell);
          const text = range.getBoundingClientRect();
          return text.right <= button.left || text.left >= button.right;
        });
    }))"));
  }
}
