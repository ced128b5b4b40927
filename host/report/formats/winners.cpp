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

// What stands for a comma within a value, which would otherwise end a macro's argument.
constexpr std::string_view comma = "GPUHOST_COMMA", comma_macro = "#define GPUHOST_COMMA ,";

// A tunable has one type, so the 4 of [None, 4] is held as text.
Value as_declared(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || !Regex(R"(^-?(0|[1-9]\d{0,17})(\.\d+)?$)").search(*text)) return value;
  Value number = decode_value(parse_json(*text), "");
  return show_value(number) == *text ? number : value;
}

std::vector<BestRecord> required_winners(const Results& results) {
  if (const auto reason = analysis::why_winners_fail(results)) throw InputError(*reason);
  std::vector<BestRecord> winners = analysis::winners_of(results);
  if (winners.empty()) throw InputError("these results have no winner to export");
  for (BestRecord& best : winners) {
    if (best.autotuner) continue;  // each of whose values has its own type
    for (Param& tunable : best.tuning) tunable.value = as_declared(tunable.value);
  }
  return winners;
}

bool is_of_kernel_file(const Results& results, const BestRecord& best) {
  return std::ranges::any_of(results.runs, [&](const RunRecord& run) {
    return std::ranges::any_of(run.plugins, [&](const FileRecord& file) {
      return file.name == best.plugin && file.path.ends_with(".kernel.toml");
    });
  });
}

std::string c_identifier(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0 ? "_" + text : text;
}

// A kernel file's text was compiled as it stands. Other text is taken for code if it is a name or
// a type.
bool is_code(const std::string& text, bool was_compiled) {
  if (was_compiled) return !text.empty() && !Regex(R"([\x00-\x1f\\]|//|/\*)").search(text);
  return Regex(R"(^(((un)?signed|const|short|long) )*[A-Za-z_]\w*(::\w+)*$)").search(text) &&
         !text.ends_with('\n');
}

std::string c_literal(const Value& value, bool was_compiled) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{:#}", *real);
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || is_code(*text, was_compiled)) return show_value(value);
  std::string quoted = "\"";
  for (const unsigned char c : *text) {
    const bool plain = std::isprint(c) != 0 && c != '"' && c != '\\' && c != '?';
    quoted += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return quoted + '"';
}

// A tunable that is a template parameter cannot be a macro, which would replace the name where the
// template declares it. So it is a constant. If its value is text, which may name a type, it has to
// be a macro after all, and is called BEST_NAME.
std::string definition(const Param& tunable, const BestRecord& best, bool was_compiled) {
  const std::string name = c_identifier(tunable.name),
                    value = c_literal(tunable.value, was_compiled);
  if (std::ranges::count(best.template_arguments, tunable.name) == 0)
    return fmt::format("#define {} {}\n", name, value);
  if (std::holds_alternative<std::string>(tunable.value))
    return fmt::format("#define BEST_{} {}\n", name, value);
  return fmt::format(
      "constexpr auto {} = {};\n", name,
      std::holds_alternative<bool>(tunable.value) ? show_value(tunable.value) : value);
}

// The parameters by name, and then the tuned values.
std::vector<Param> columns_of(const BestRecord& best) {
  std::vector<Param> columns = best.params;
  columns.insert(columns.end(), best.defaults.begin(), best.defaults.end());
  std::ranges::sort(columns, {}, &Param::name);
  columns.insert(columns.end(), best.tuning.begin(), best.tuning.end());
  return columns;
}

std::string column_names(const BestRecord& best) {
  std::vector<std::string> names;
  for (const Param& column : columns_of(best)) names.push_back(c_identifier(column.name));
  return join(names, ", ");
}

std::string variant_and_kernel(const BestRecord& best) {
  return best.variant + (best.autotuner ? '/' + best.autotuner->kernel : "");
}

std::string winners_list(const std::string& macro, const std::vector<const BestRecord*>& winners,
                         bool was_compiled) {
  std::vector<std::string> rows;
  for (const BestRecord* best : winners) {
    std::vector<std::string> values;
    for (const Param& column : columns_of(*best)) {
      std::string& value = values.emplace_back(c_literal(column.value, was_compiled));
      if (!value.starts_with('"')) value = replace_all(value, ",", fmt::format(" {} ", comma));
    }
    rows.push_back(fmt::format("({}) /* {:.0f} ns */", join(values, ", "), best->time.median_ns));
  }
  // The macro's parameter must be no word of a value's.
  std::string each = "X";
  while (Regex(R"(\b)" + each + R"(\b)").search(join(rows, " "))) each += '_';
  // The comment must not end with a user's backslash.
  std::string text =
      fmt::format("\n// {}/{} on {}: X({})\n#define {}({})", printable(winners[0]->bench),
                  printable(variant_and_kernel(*winners[0])), printable(winners[0]->device_name),
                  column_names(*winners[0]), macro, each);
  for (const std::string& row : rows) text += fmt::format(" \\\n  {}{}", each, row);
  if (text.find(comma) != std::string::npos) text += fmt::format("\n{}", comma_macro);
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
      R"(^(// .* on .*: X\(.*\)|#define \w+_WINNERS(_\d+)?\(X_*\) \\|  X_*\(.* ns \*/( \\)?)$)");
  Regex is_definition(
      R"(^(#define \w+ ([^/]|/[^/*])+|#define \w+ ".*"|constexpr auto \w+ = \S+;)$)");
  // A tunable's definition is named after a column of the list.
  const auto is_tunable = [&](const std::string& line) {
    if (!is_definition.search(line)) return false;
    const std::string name = split(line, ' ')[line.starts_with('#') ? 1 : 2];
    const std::string other = name.starts_with("BEST_") ? name.substr(5) : name;
    return Regex(fmt::format(R"(: X\((\w+, )*({}|{})[,)])", name, other)).search(text).has_value();
  };
  return std::ranges::all_of(
      split(text.substr(winners_header_start.size()), '\n'), [&](const std::string& line) {
        return line.empty() || line == partial_comment || line == comma_macro ||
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
      text += definition(tunable, winners[0], is_of_kernel_file(results, winners[0]));
  }
  const auto list_of = [](const BestRecord& best) {
    return best.bench + '\n' + variant_and_kernel(best) + '\n' + best.device_name + '\n' +
           column_names(best);
  };
  std::multiset<std::string> macros;
  for (const auto& list : analysis::group_by(analysis::addresses(winners), list_of)) {
    std::string macro =
        c_identifier(list[0]->bench + '_' + variant_and_kernel(*list[0]) + "_WINNERS");
    for (char& c : macro) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    macros.insert(macro);
    if (const std::size_t uses = macros.count(macro); uses > 1) macro += fmt::format("_{}", uses);
    text += winners_list(macro, list, is_of_kernel_file(results, *list[0]));
  }
  return text;
}

}  // namespace gpuhost::report
