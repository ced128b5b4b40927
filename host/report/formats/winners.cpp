#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "analysis/group_by.hpp"
#include "analysis/searches.hpp"
#include "core/regex.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/formats/formats.hpp"
#include "results/fields.hpp"

namespace gpuhost::report {
namespace {

constexpr std::string_view partial_comment =
    "// Some are from only part of a search, and may not be its best.";

std::vector<BestRecord> required_winners(const Results& results) {
  std::vector<BestRecord> winners = analysis::winners_of(results);
  if (winners.empty()) throw InputError("these results have no winner to export");
  return winners;
}

std::string c_identifier(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0 ? "_" + text : text;
}

// Text that is a name stays one, since it is most often a type's.
std::string c_literal(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{:#}", *real);
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || *text == c_identifier(*text)) return show_value(value);
  std::string quoted = "\"";
  for (const unsigned char c : *text) {
    const bool plain = std::isprint(c) != 0 && c != '"' && c != '\\' && c != '?';
    quoted += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return quoted + '"';
}

// The parameters by name, and then the tuned values.
std::vector<Param> columns_of(const BestRecord& best) {
  std::vector<Param> columns = best.params;
  columns.insert(columns.end(), best.defaults.begin(), best.defaults.end());
  std::ranges::sort(columns, {}, &Param::name);
  columns.insert(columns.end(), best.tuning.begin(), best.tuning.end());
  return columns;
}

std::string winners_list(const std::string& macro, const std::vector<const BestRecord*>& winners) {
  std::vector<std::string> names;
  for (const Param& column : columns_of(*winners[0])) names.push_back(c_identifier(column.name));
  // The comment must not end with a user's backslash.
  std::string text = fmt::format("\n// {}/{} on {}: X({})\n#define {}(X)",
                                 printable(winners[0]->bench), printable(winners[0]->variant),
                                 printable(winners[0]->device_name), join(names, ", "), macro);
  for (const BestRecord* best : winners) {
    std::vector<std::string> values;
    for (const Param& column : columns_of(*best)) values.push_back(c_literal(column.value));
    text += fmt::format(" \\\n  X({}) /* {:.0f} ns */", join(values, ", "), best->time.median_ns);
  }
  return text + '\n';
}

}  // namespace

std::string winners_json(const Results& results) {
  std::vector<std::string> lines;
  for (const BestRecord& best : required_winners(results)) lines.push_back(one_line(encode(best)));
  return fmt::format("{{\"format\":{},\"winners\":[\n{}\n]}}\n", results_format,
                     join(lines, ",\n"));
}

bool is_winners_header(const std::string& text) {
  if (!text.starts_with(winners_header_start)) return false;
  Regex of_a_list(
      R"(^(// .* on .*: X\(.*\)|#define \w+_WINNERS(_\d+)?\(X\) \\|  X\(.* ns \*/( \\)?)$)");
  Regex is_macro(R"(^#define \w+ (\S+|".*")$)");
  // A tunable's macro is named after a column of the list.
  const auto is_tunable = [&](const std::string& line) {
    return is_macro.search(line) &&
           Regex(R"(: X\((\w+, )*)" + split(line, ' ')[1] + "[,)]").search(text);
  };
  return std::ranges::all_of(split(text.substr(winners_header_start.size()), '\n'),
                             [&](const std::string& line) {
                               return line.empty() || line == partial_comment ||
                                      of_a_list.search(line) || is_tunable(line);
                             });
}

std::string winners_header(const Results& results) {
  const std::vector<BestRecord> winners = required_winners(results);
  std::string text(winners_header_start);
  if (std::ranges::any_of(winners, &BestRecord::partial))
    text += fmt::format("{}\n", partial_comment);
  if (winners.size() == 1) {
    text += '\n';
    for (const Param& tunable : winners[0].tuning)
      text += fmt::format("#define {} {}\n", c_identifier(tunable.name), c_literal(tunable.value));
  }
  const auto list_of = [](const BestRecord& best) {
    return best.bench + '\n' + best.variant + '\n' + best.device_name;
  };
  std::multiset<std::string> macros;
  for (const auto& list : analysis::group_by(analysis::addresses(winners), list_of)) {
    std::string macro = c_identifier(list[0]->bench + '_' + list[0]->variant + "_WINNERS");
    for (char& c : macro) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    macros.insert(macro);
    if (const std::size_t uses = macros.count(macro); uses > 1) macro += fmt::format("_{}", uses);
    text += winners_list(macro, list);
  }
  return text;
}

}  // namespace gpuhost::report
