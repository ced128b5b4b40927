// What a report says of a search's configurations.
#include "report/model/configurations.hpp"

#include "made_up_tuning.hpp"
#include "report/model/contents.hpp"

using namespace gpuhost;
using namespace gpuhost::report;
using namespace testing;

namespace {

std::vector<Tried> all_tried(const Results& results) {
  return configurations_of(analysis::summarize_searches(results).at(0));
}

// A line for each row, with its cells and remarks between bars.
std::string failures_listed(const Results& results) {
  std::string text;
  for (const TableRow& row : failures_table(all_tried(results)).rows) {
    for (const Text& cell : row.cells) text += cell.text + '|';
    for (const Text& remark : row.remarks) text += remark.text + '|';
    text += '\n';
  }
  return text;
}

std::string always_failed(const Results& results) {
  std::string text;
  for (const auto& [tunable, value, failures] : values_that_always_failed(all_tried(results)))
    text += tunable + '=' + value.value_or("unset") + ':' + std::to_string(failures) + ' ';
  return text;
}

void skip_as_twin(CaseRecord& record, const std::vector<Param>& earlier) {
  fail(record, Status::skipped, "it has the same code", true).candidate->same_code_as = earlier;
}

}  // namespace

TEST_CASE("each failed configuration is listed once, the wrong ones first") {
  Results results = one_host();
  fail_to_compile(add_trial(results, block(1, 1), 0), "first\nsecond\n");
  fail(add_trial(results, {{"BY", std::int64_t{2}}, {"regs", std::int64_t{64}}}, 0),
       Status::crashed, "SIGSEGV", true)
      .output = "goodbye\n";
  add_trial(results, block(3, 1), 1000);
  skip_as_twin(add_trial(results, block(4, 1), 0), block(3, 1));
  fail(add_finals(results, block(3, 1), 1000), Status::wrong, "y[7]", true);
  fail(add_finals(results, block(5, 1), 1000), Status::timeout, "", true);
  CHECK(failures_listed(results) ==
        "3|3|1||gave a wrong result in the finals|y[7]|\n"
        "1|1|1||did not compile|first|second|\n"
        "2||2|64|crashed|SIGSEGV|| goodbye|\n"
        "|5|1||hung in the finals|\n");
}

TEST_CASE("a value always failed unless it passed, or had the code of one that did") {
  Results results = one_host();
  add_trial(results, block(1, 1), 1000);
  for (const std::int64_t x : {2, 3}) fail_to_compile(add_trial(results, block(x, 1), 0), "no");
  skip_as_twin(add_trial(results, block(2, 2), 0), block(1, 1));
  skip_as_twin(add_trial(results, block(3, 2), 0), block(3, 1));
  fail(add_trial(results, block(4, 1), 0), Status::skipped, "it does not apply", true);
  CHECK(always_failed(results) == "BX=3:1 ");

  fail_to_compile(add_trial(results, {{"BX", std::int64_t{3}}}, 0), "no");
  CHECK(always_failed(results) == "BX=3:2 BY=unset:1 ");
}

TEST_CASE("the verdict counts the configurations that were wrong, and no other failures") {
  Results results = one_host();
  for (const std::int64_t x : {1, 2}) add_trial(results, block(x, 1), 1000);
  fail_to_compile(add_trial(results, block(3, 1), 0), "no");
  add_finals(results, block(1, 1), 1000);
  const auto closing_line = [&] {
    const Results shown = folded(results);
    return verdict(shown, rows_by_bench(shown));
  };
  CHECK(closing_line().text == "1 case: 1 ok. All as expected.");
  CHECK(closing_line().tone == Tone::good);

  fail(add_trial(results, block(4, 1), 0), Status::wrong, "y[7]", true);
  fail(add_finals(results, block(2, 1), 900), Status::wrong, "y[8]", true);
  CHECK(closing_line().text ==
        "1 case: 1 ok. All as expected. In tuning, 2 configurations gave a wrong result.");
  CHECK(closing_line().tone == Tone::warning);
}
