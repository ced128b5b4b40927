// gpuhost.read: a results file as rows.
#include "core/json.hpp"
#include "library/library.h"
#include "library/reply.hpp"
#include "report/model/flat_table.hpp"
#include "results/reader.hpp"

namespace gpuhost::library {
namespace {

struct JsonCell {
  Json operator()(std::monostate /*nothing*/) const { return nullptr; }
  Json operator()(const Value& value) const {
    return std::visit([](const auto& plain) { return Json(plain); }, value);
  }
  Json operator()(double figure) const { return figure; }
  Json operator()(std::uint64_t count) const { return count; }
};

Json read_rows(const char* path) {
  const Results results = results::read_results(path);
  Json table = {{"warnings", results.warnings}, {"rows", Json::array()}};
  const auto set_titles = [&](const std::vector<std::string>& titles) {
    table["columns"] = titles;
  };
  const auto add_row = [&](const report::FlatRow& row) {
    Json& cells = table["rows"].emplace_back(Json::array());
    for (const report::FlatCell& cell : row) cells.push_back(std::visit(JsonCell(), cell));
  };
  report::visit_flat_table(results, set_titles, add_row);
  return table;
}

}  // namespace
}  // namespace gpuhost::library

const char* gpuhost_read(const char* path) {
  using namespace gpuhost::library;
  return json_reply([&] { return read_rows(path); });
}
