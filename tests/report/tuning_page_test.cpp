// The page of a tuning, in headless Chromium.
#include "browser.hpp"
#include "made_up_tuning.hpp"
#include "report/formats/formats.hpp"

using namespace gpuhost;
using namespace gpuhost::report;
using namespace testing;

namespace {

// Of 48 trials, the 12 with BX=160 do not compile and the 8th is wrong. The 26th is the fastest but
// wrong in the finals, so the 14th wins.
std::string troubled_tuning() {
  Results results = one_host();
  for (const std::int64_t x : {8, 16, 32, 160}) {
    for (std::int64_t y = 1; y <= 12; ++y) {
      const double time = y != 2 || x == 8 ? 2000 : x == 16 ? 1000 : 990;
      CaseRecord& trial = add_trial(results, block(x, y), time);
      if (x == 160) fail_to_compile(trial, compiler_message("tile_" + std::to_string(y)));
      if (x == 8 && y == 8) fail(trial, Status::wrong, "y[7]: got 14, expected 30", true);
    }
  }
  add_finals(results, block(16, 2), 1000);
  fail(add_finals(results, block(32, 2), 990), Status::wrong, "y[9]: a race", true);
  return html_report(folded(results));
}

// An expression for the first element whose text includes `words`.
std::string saying(const std::string& selector, const std::string& words) {
  return "$$('" + selector + "').find((one) => one.textContent.includes('" + words + "'))";
}

// The trials of the failures that are listed within `selector`.
std::string trials_listed(Browser& browser, const std::string& selector) {
  return browser.text("$$('" + selector +
                      " tbody tr:not(.remarks)').map((row) => row.cells[0].textContent).join()");
}

}  // namespace

TEST_CASE("every failed configuration is on the page, with all of its message" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(troubled_tuning());
  browser.click("$('.search .failures > .more')");
  CHECK(trials_listed(browser, ".search .failures") == "8,26,37,38,39,40,41,42,43,44,45,46,47,48");
  CHECK(browser.holds(saying(".search .failures .remarks", "y[9]: a race")));
  const std::string last = "$$('.search .remarks').at(-1)";
  CHECK(!contains(browser.text(last + ".textContent"), "tile_12"));
  browser.click(last + ".querySelector('button')");
  CHECK(contains(browser.text(last + ".textContent"), "identifier tile_12 is undefined"));
  CHECK(browser.value(last + ".querySelectorAll('p').length") == 40);
}

TEST_CASE("the filter finds failed configurations by message, outcome, setting and trial" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(troubled_tuning());
  browser.type_filter("TILE_7");
  CHECK(browser.text("$('.count').textContent") ==
        "0 of 1 cases and 1 of 14 failed configurations match");
  CHECK(browser.holds("inView(" + saying(".cards .remarks p", "tile_7 is undefined") + ")"));
  for (const auto& [words, trials] : {std::pair("finals", "26"),
                                      {"BY=1", "37"},
                                      {"BX=16", ""},
                                      {"trial=8", "8"},
                                      {"dot/tiled compile BY=2", "38"}}) {
    browser.type_filter(words);
    CHECK(trials_listed(browser, ".cards .failures") == trials);
  }
  browser.click(saying("nav a", "Failed configurations (14)"));
  CHECK(browser.value("$$('.cards .failures .remarks').length") == 14);
}

TEST_CASE("the verdict leads to the wrong configurations, and a marked value to its failures" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(troubled_tuning());
  browser.click(saying(".verdict.warning", "2 configurations gave a wrong result"));
  CHECK(trials_listed(browser, ".cards .failures") == "8,26");
  CHECK(browser.holds("inView(" + saying(".cards .remarks p", "got 14, expected 30") + ")"));

  CHECK(browser.text("$$('.effect .bad').map((mark) => mark.parentElement.textContent).join()") ==
        "BX=160always failed (12 tried)");
  browser.click("$('.effect .bad')");
  CHECK(trials_listed(browser, ".cards .failures") == "37,38,39,40,41,42,43,44,45,46,47,48");
}

TEST_CASE("the winner's dot is marked, and the line keeps no dot from the pointer" *
          NEEDS_PROGRAM("chromium")) {
  Browser browser(troubled_tuning());
  browser.point_at(saying(".convergence .dot", "BX=8 BY=1:"));
  CHECK(browser.holds("$('.dot:hover')"));
  browser.point_at(saying(".convergence .dot", "BX=16 BY=2:"));
  const std::string winner = "The winner, trial 14, BX=16 BY=2: 1 µs";
  CHECK(browser.text("$('.dot:hover')?.textContent ?? ''") == winner);
  CHECK(browser.value("$$('.winner').length") == 1);
  CHECK(browser.holds(
      "getComputedStyle($('.winner')).fill !== getComputedStyle($('.convergence .dot')).fill"));
  browser.click("$('.winner')");
  CHECK(browser.text("$('.convergence .readout').textContent").starts_with(winner));
}

TEST_CASE("trials that set different tunables are drawn by name" * NEEDS_PROGRAM("chromium")) {
  Results results = one_host();
  const Param warps{"warps", std::int64_t{4}}, registers{"maxnreg", std::int64_t{128}};
  add_trial(results, {warps}, 2000);
  add_trial(results, {registers, warps}, 1000);
  add_finals(results, {registers, warps}, 1000);
  Browser browser(html_report(folded(results)));
  CHECK(browser.text("$$('.convergence .dot').map((dot) => dot.textContent).join('|')") ==
        "Trial 1, warps=4: 2 µs|The winner, trial 2, warps=4 maxnreg=128: 1 µs");
  CHECK(browser.text("$$('.effect .bars > div').map((bar) => bar.textContent).join('|')") ==
        "maxnreg unset2 µs|maxnreg=1281 µs");
}

TEST_CASE("the side bar scrolls to each of 30 searches, and shows what sets it apart" *
          NEEDS_PROGRAM("chromium")) {
  Results results = one_host();
  for (const std::int64_t rows : {4096, 4097, 8192}) {
    for (int kernel = 0; kernel < 10; ++kernel) {
      const std::vector<Param> point = {
          {"precision", std::string("bfloat16")},
          {"rows", rows},
          {"kernel", "chunk_gla_bwd_kernel_intra_" + std::to_string(kernel)}};
      add_trial(results, block(1, 1), 1000, point);
      add_finals(results, block(1, 1), 1000, point);
    }
  }
  Browser browser(html_report(folded(results)));
  const std::string links = "$$('nav a').filter((a) => a.hash.startsWith('#section=Tuning'))";
  CHECK(browser.value("new Set(" + links + ".map((a) => a.textContent)).size") == 30);
  CHECK(browser.holds(links + ".every((a) => a.scrollWidth <= a.clientWidth)"));
  CHECK(browser.text(links + "[13].textContent") ==
        "rows=4097 kernel=chunk_gla_bwd_kernel_intra_3");

  browser.turn_wheel(links + "[0]", 5000);
  CHECK(browser.comes_to_hold("inView(" + links + "[29])"));
  CHECK(browser.holds("scrollY === 0 && inView($('nav [title=dot]')) && inView(" +
                      saying("nav a", "Machine") + ")"));
  browser.click(links + "[29]");
  CHECK(browser.holds("inView(" + saying("h2", "rows=8192/kernel=chunk_gla_bwd_kernel_intra_9") +
                      ")"));
}

TEST_CASE("one search on two GPUs has a link to each" * NEEDS_PROGRAM("chromium")) {
  Results results = one_host();
  results.runs[0].devices.push_back(results.runs[0].devices[1]);
  results.runs[0].devices.back().id = "1";
  for (const char* device : {"0", "1"}) add_trial(results, block(1, 1), 1000).device = device;
  Browser browser(html_report(folded(results)));
  browser.click(saying("nav a", "on GPU 1"));
  CHECK(contains(browser.text("$('.sought h2').textContent"), "tried on GPU 1"));
}

TEST_CASE("thousands of long messages make a small page, which builds only those asked for" *
          NEEDS_PROGRAM("chromium")) {
  Results results = one_host();
  for (std::int64_t i = 0; i < 10'000; ++i) {
    CaseRecord& trial = add_trial(results, block(i / 100, i % 100), 1000 + static_cast<double>(i));
    if (i % 2 == 1) fail_to_compile(trial, compiler_message("tile_" + std::to_string(i / 10)));
  }
  add_finals(results, block(0, 0), 1000);
  const std::string page = html_report(folded(results));
  CHECK(page.size() < 1'000'000);  // the messages come to 15 MB
  Browser browser(page);
  CHECK(browser.value("$$('main *').length") < 3000);
  browser.type_filter("tile_999 BY=99");
  CHECK(trials_listed(browser, ".cards .failures") == "10000");
}

TEST_CASE("hostile text stays text in a tuning's page" * NEEDS_PROGRAM("chromium")) {
  Results results = one_host();
  for (const std::int64_t n : {1, 2}) {
    const std::vector<Param> point = {{"n", n}, {"mode", hostile + std::to_string(n)}};
    add_trial(results, {{hostile, std::string("sound")}}, 1000, point);
    fail(add_trial(results, {{hostile, hostile}}, 0, point), Status::wrong, hostile, true);
    add_finals(results, {{hostile, std::string("sound")}}, 1000, point);
  }
  Browser browser(html_report(folded(results)));
  browser.click("$('.effect .bad')");
  CHECK(contains(browser.text("$('.cards .failures .remarks').textContent"), "<img src=x"));
  CHECK(browser.holds("!$('img') && document.title !== 'run'"));
}
