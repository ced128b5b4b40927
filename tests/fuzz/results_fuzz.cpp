// Any results file is refused, or can be written again, compared, and reported in every format.
#include <cstdlib>

#include "core/input_error.hpp"
#include "core/json.hpp"
#include "core/strings.hpp"
#include "fuzz/memory_file.hpp"
#include "report/formats/comparison.hpp"
#include "report/formats/formats.hpp"
#include "results/reader.hpp"

namespace {
using namespace gpuhost;
using namespace gpuhost::analysis;
using namespace gpuhost::report;
using namespace gpuhost::results;

void require(bool holds) {
  if (!holds) std::abort();
}

void require_printable(const std::string& text) { require(printable_lines(text) == text); }

void use(const Results& results) {
  for (const CaseRecord& record : results.cases) {
    const std::string line = case_line(record, results.runs.at(record.run));
    require(std::holds_alternative<CaseRecord>(parse_line(line)));
  }
  require_printable(text_report(results, {}));
  require_printable(markdown_report(results));
  require(Json::accept(json_report(results)) && Json::accept(gbench_report(results)));
  for (const auto write : {csv_report, junit_report, html_report}) require(!write(results).empty());

  const Comparison comparison = compare(results, results, {});
  for (const ComparedCase& compared : comparison.cases) {
    require(!is_regression(compared.verdict) || !compared.after.value().as_expected);
  }
  require(Json::accept(comparison_json(comparison)));
  require_printable(comparison_text(comparison, {}));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Results results;
  try {
    results = read_results(testing::memory_file(data, size));
  } catch (const InputError&) {
    return 0;
  }
  use(results);
  return 0;
}
