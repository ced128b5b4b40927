#include "cli/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <charconv>
#include <sstream>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "core/wrap.hpp"

namespace gpuhost::cli {
namespace {
namespace po = boost::program_options;

constexpr unsigned help_width = 100;

po::options_description describe_options(const Command& command) {
  po::options_description options("Options", help_width);
  for (const Option& option : command.options) {
    const std::string help = option.description();
    if (option.value.empty()) {
      options.add_options()(option.name.c_str(), help.c_str());
    } else {
      options.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                            help.c_str());
    }
  }
  return options;
}

std::vector<po::option> parse_words(const Command& command, const std::vector<std::string>& words) {
  const po::options_description known = describe_options(command);
  std::vector<std::string> names;
  names.reserve(command.options.size());
  for (const Option& option : command.options) names.push_back("--" + option.long_name());
  constexpr int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(words).options(known).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string name = split(error.get_option_name(), '=')[0];
    throw InputError(
        fmt::format("{} has no option {}{}", command.name, name, suggestion(name, names)));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

void add_option(Arguments& arguments, const Option& option, const po::option& given) {
  const std::string value = given.value.empty() ? "" : given.value[0];
  // The library takes the next word for the value even when that is another option.
  const bool swallowed = given.original_tokens.size() > 1 && value.starts_with("--");
  if (!option.value.empty() && (value.empty() || swallowed)) {
    throw InputError(fmt::format("--{0} needs a value: --{0} {1}", given.string_key, option.value));
  }
  std::vector<std::string>& values = arguments.options[given.string_key];
  if (!values.empty() && !option.repeatable) {
    throw InputError(fmt::format("--{} is given twice", given.string_key));
  }
  values.push_back(value);
}

}  // namespace

std::optional<std::string> Arguments::value(const std::string& name) const {
  return has(name) ? std::optional(options.at(name).back()) : std::nullopt;
}

std::vector<std::string> Arguments::values(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>();
}

std::uint64_t Arguments::number(const std::string& name, std::uint64_t fallback, std::uint64_t min,
                                std::uint64_t max) const {
  if (!has(name)) return fallback;
  const std::string_view text = options.at(name).back();
  std::uint64_t parsed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), parsed);
  if (error != std::errc() || end != text.end() || parsed < min || parsed > max) {
    throw InputError(
        fmt::format("--{} {}: give a whole number from {} to {}", name, text, min, max));
  }
  return parsed;
}

void Arguments::allow_one_of(const std::vector<std::string>& names) const {
  std::vector<std::string> given = names;
  std::erase_if(given, [this](const std::string& name) { return !has(name); });
  if (given.size() > 1)
    throw InputError(fmt::format("--{} and --{} cannot be used together", given[0], given[1]));
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments;
  const auto end = command.passes_on ? std::ranges::find(words, "--") : words.end();
  if (end != words.end()) arguments.passed_on.assign(end + 1, words.end());
  for (const po::option& given : parse_words(command, {words.begin(), end})) {
    if (given.position_key >= 0) {
      arguments.operands.push_back(given.value.at(0));
    } else {
      add_option(arguments,
                 *std::ranges::find(command.options, given.string_key, &Option::long_name), given);
    }
  }
  const std::string usage =
      fmt::format("usage: {} (see gpuhost {} --help)", command.usage(), command.name);
  if (arguments.operands.size() < command.min_operands) throw InputError(usage);
  if (arguments.operands.size() > command.max_operands) {
    throw InputError(fmt::format("\"{}\" is one argument too many; {}",
                                 arguments.operands[command.max_operands], usage));
  }
  return arguments;
}

std::string help_text(const Command& command) {
  std::ostringstream text;
  text << "Usage: " << command.usage() << (command.options.empty() ? "" : " [OPTION...]") << "\n\n"
       << join(wrap(command.description(), help_width), "\n") << "\n\n";
  if (!command.options.empty()) text << describe_options(command) << '\n';
  text << "Examples:\n  " << join(command.examples, "\n  ") << '\n';
  return text.str();
}

std::vector<std::string> Option::spellings() const {
  if (name == long_name()) return {"--" + name};
  return {{'-', name.back()}, "--" + long_name()};
}

Option plugin_dir_option() {
  return {
      "plugin-dir",
      "DIR",
      "look for plugins in this folder, before GPUHOST_PLUGIN_PATH, ./plugins and the shipped ones",
      {Completion::Kind::folders},
      true};
}

std::vector<Command> all_commands() {
  return {run_command(),    tune_command(),    list_command(),  devices_command(),
          new_command(),    build_command(),   check_command(), grade_command(),
          report_command(), compare_command(), merge_command()};
}

}  // namespace gpuhost::cli
