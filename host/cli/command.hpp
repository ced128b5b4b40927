// A subcommand: its options, its help, and what it was given.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpuhost::cli {

// Stopping on signal N exits with 128 + N.
enum class Exit { ok = 0, unexpected = 1, bad_input = 2, nothing_ran = 3 };

// What the shell offers for an operand, or for an option's value.
struct Completion {
  enum class Kind { nothing, words, files, folders, programs, scenarios, plugins };

  Kind kind = Kind::nothing;
  std::vector<std::string> words;  // those to offer, or the endings of the files
};

struct Option {
  std::string name;   // "out", or "out,o" with a short form
  std::string value;  // the placeholder in the help; empty for a flag
  std::string help;
  Completion completion;
  bool repeatable = false;

  std::string long_name() const { return name.substr(0, name.find(',')); }
  // "--out", or "-o" and "--out".
  std::vector<std::string> spellings() const;
  std::string description() const { return help + (repeatable ? " (repeatable)" : ""); }
};

struct Arguments {
  std::vector<std::string> operands;
  std::vector<std::string> passed_on;  // after "--", for a command that passes them on
  std::map<std::string, std::vector<std::string>> options;  // by long name
  std::vector<std::string> command_line;

  bool has(const std::string& name) const { return options.contains(name); }
  std::optional<std::string> value(const std::string& name) const;
  std::vector<std::string> values(const std::string& name) const;
  // Throws InputError unless the option is absent, or a whole number from `min` to `max`.
  std::uint64_t number(const std::string& name, std::uint64_t fallback, std::uint64_t min,
                       std::uint64_t max) const;
  // Throws InputError if more than one of these options is given.
  void allow_one_of(const std::vector<std::string>& names) const;
};

struct Command {
  std::string name;
  std::string operands;  // for the help: "FILE..."
  std::size_t min_operands = 0;
  std::size_t max_operands = 0;  // SIZE_MAX for any number
  Completion completion;
  std::string summary;  // one sentence
  std::string details;  // a blank line separates its paragraphs
  std::vector<Option> options;
  std::vector<std::string> examples;  // whole command lines
  Exit (*run)(const Arguments&) = nullptr;
  bool passes_on = false;

  std::string usage() const { return "gpuhost " + name + (operands.empty() ? "" : " ") + operands; }
  std::string description() const { return summary + (details.empty() ? "" : " ") + details; }
};

// Parses what follows the command's name. Throws InputError.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

std::string help_text(const Command& command);

Option plugin_dir_option();

// In the order of the help.
std::vector<Command> all_commands();

Command run_command();
Command tune_command();
Command list_command();
Command devices_command();
Command new_command();
Command build_command();
Command check_command();
Command grade_command();
Command report_command();
Command compare_command();
Command merge_command();

}  // namespace gpuhost::cli
