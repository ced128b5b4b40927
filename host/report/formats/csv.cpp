#include <fmt/core.h>

#include "core/units.hpp"
#include "report/formats/escape.hpp"
#include "report/formats/formats.hpp"
#include "report/model/flat_table.hpp"

namespace gpuhost::report {
namespace {

struct CsvField {
  std::string operator()(std::monostate /*nothing*/) const { return ""; }
  std::string operator()(double figure) const { return fmt::format("{}", figure); }
  std::string operator()(std::uint64_t count) const { return std::to_string(count); }
  std::string operator()(const Value& value) const {
    const auto* text = std::get_if<std::string>(&value);
    return text != nullptr ? escape_csv(*text) : show_value(value);
  }
};

}  // namespace

std::string csv_report(const Results& results) {
  std::string out;
  const auto add_row = [&](const FlatRow& row) {
    for (const FlatCell& cell : row) out.append(std::visit(CsvField(), cell)) += ',';
    out.back() = '\n';
  };
  const auto add_titles = [&](const std::vector<std::string>& titles) {
    add_row(FlatRow(titles.begin(), titles.end()));
  };
  visit_flat_table(results, add_titles, add_row);
  return out;
}

}  // namespace gpuhost::report
