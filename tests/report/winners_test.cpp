// What is said of a search's winner, and how it is exported.
#include "made_up_tuning.hpp"
#include "report/formats/formats.hpp"
#include "report/model/search_section.hpp"
#include "support/needs.hpp"

using namespace gpuhost;
using namespace testing;

namespace {

// The winner takes 100 µs in a burst, and the other finalist 107.
Results under_load(double winners_ns, double others_ns) {
  Results results = one_host();
  for (const auto& [tuning, burst_ns, loaded_ns] :
       {std::tuple(block(16, 1), 100e3, winners_ns), {block(32, 1), 107e3, others_ns}}) {
    add_trial(results, tuning, burst_ns);
    add_finals(results, tuning, burst_ns);
    add_trial(results, tuning, loaded_ns).candidate->stage = Stage::sustained;
  }
  return results;
}

std::string said_of_winner(const Results& results) {
  const report::Item item =
      report::search_section(results, {}, analysis::summarize_searches(results).at(0)).items.at(0);
  std::string text = item.title.text;
  for (const report::Text& line : item.lines) text += '\n' + line.text;
  return text;
}

Results won_by(const std::vector<Param>& tuning, const std::string& path,
               const std::vector<std::string>& template_arguments = {}) {
  Results results = one_host();
  add_trial(results, tuning, 1e3);
  add_finals(results, tuning, 1e3);
  for (CaseRecord& record : results.cases)
    record.candidate->template_arguments = template_arguments;
  results.runs[0].plugins = {{results.cases[0].plugin, path}};
  return results;
}

void check_compiles(const Results& results, const std::string& source) {
  const TempDir folder;
  const std::string header = report::winners_header(results);
  CHECK_MESSAGE(report::is_winners_header(header), header);
  folder.write("best.h", header);
  const std::string file = folder.write("use.cpp", R"(#include "best.h"
    #include <type_traits>
    #define WINNERS DOT_TILED_WINNERS
    )" + source);
  const Finished compiled =
      Program({"/usr/bin/env", "c++", "-std=c++17", "-fsyntax-only", file}).wait();
  CHECK_MESSAGE(compiled.code == 0, header, compiled.err);
}

}  // namespace

TEST_CASE("a gain that only a burst has is called so") {
  CHECK(contains(said_of_winner(under_load(120e3, 120.5e3)),
                 "gain over BX=32 BY=1 is only in a burst"));
  const std::string held = said_of_winner(under_load(120e3, 127e3));
  CHECK(contains(held, "it holds at the card's power cap"));
  CHECK_FALSE(contains(held, "burst"));
}

TEST_CASE(
    "a load that is skipped costs a finalist nothing, and one that is wrong costs its place") {
  Results results = under_load(120e3, 127e3);
  CaseRecord& load = results.cases[4];
  fail(load, Status::skipped, "the card stays below its power cap", true);
  CHECK(said_of_winner(results).starts_with("Winner: BX=16"));
  CHECK_FALSE(contains(said_of_winner(results), "power cap"));
  load.status = Status::wrong;
  CHECK(said_of_winner(results).starts_with("Winner: BX=32"));
}

TEST_CASE("a header leaves a template's parameters alone" * NEEDS_PROGRAM("c++")) {
  const std::vector<Param> tuning{{"BM", std::int64_t{64}},
                                  {"FAST", true},
                                  {"T", std::string("Pair<int, float>")},
                                  {"INDEX", std::string("unsigned int")}};
  check_compiles(won_by(tuning, "k.kernel.toml", {"BM", "FAST", "T"}), R"(
    template <class A, class B> struct Pair {};
    template <const int BM, bool FAST, class T> constexpr int rows() { return FAST ? BM : 0; }
    static_assert(rows<BM, FAST, BEST_T>() == 64 && std::is_same_v<INDEX, unsigned>);
    #define USE(m, fast, type, index) static_assert(rows<m, fast, type>() == (index)64);
    WINNERS(USE))");
}

TEST_CASE("a header's values are code where they can be, and none is captured" *
          NEEDS_PROGRAM("c++")) {
  const std::vector<Param> tuning{{"axis", std::string("X")},
                                  {"step", std::string("4")},
                                  {"index", std::string("unsigned long long")},
                                  {"order", std::string("row, major")}};
  check_compiles(won_by(tuning, "k.py"), R"(
    enum { W, X };
    #define USE(a, s, i, o) static_assert(a == 1 && s == 4 && sizeof(i) == 8 && o[3] == ',');
    WINNERS(USE))");
}

TEST_CASE("winners are exported only if their case passed when a tuning last ran it") {
  Results results = won_by(block(16, 1), "dot.py");
  for (CaseRecord& record : results.cases) record.candidate->autotuner = Autotuner{"product"};
  results.runs[0].search.emplace();
  fail(add_case(results, "tiled", 1e3), Status::crashed, "illegal address", false);
  CHECK_THROWS_WITH_AS(report::winners_json(folded(results)),
                       doctest::Contains("fails with all its winners together"), InputError);

  SUBCASE("it passed once the tuning was resumed") { add_case(results, "tiled", 1e3).repeat = 1; }
  SUBCASE("the failure was a plain run's, with Triton's own choice") {
    results.runs.push_back(results.runs[0]);
    results.runs[1].search.reset();
    results.cases.back().run = 1;
  }
  CHECK(contains(report::winners_json(folded(results)), "product"));
}
