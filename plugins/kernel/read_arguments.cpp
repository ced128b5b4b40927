#include "kernel/read_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "kernel/keys.hpp"
#include "scenario/spaces.hpp"

namespace gpuhost::kernel {
namespace {

using scenario::in_quotes, scenario::read_key, scenario::refuse, scenario::ScenarioError;

struct Kind {
  Keys keys;
  std::uint32_t role;
};

constexpr Kind kinds[] = {{input_keys, GPUHOST_INPUT},
                          {output_keys, GPUHOST_OUTPUT},
                          {in_out_keys, GPUHOST_IN_OUT},
                          {scratch_keys, GPUHOST_SCRATCH},
                          {value_keys, 0}};

const Kind& kind_of(const Node& table) {
  const auto is_given = [&](const Kind& kind) { return table.find(kind.keys[0]) != nullptr; };
  if (table.kind == Node::Kind::table && std::ranges::count_if(kinds, is_given) == 1)
    return *std::ranges::find_if(kinds, is_given);
  throw ScenarioError(table.at,
                      "an argument is a table with one of the keys input, output, in_out, scratch, "
                      "value and tensor_map");
}

Number read_number(const Node& node, bool real_allowed, const Scope& scope) {
  if (real_allowed && node.get<double>() != nullptr) return scenario::read_real(node);
  if (const bool* flag = node.get<bool>()) return tuning::Expression(*flag ? "1" : "0", {});
  const auto named = std::ranges::find(scope, show_value(node.value), &Param::name);
  if (real_allowed && named != scope.end() && std::holds_alternative<double>(named->value))
    return static_cast<std::size_t>(named - scope.begin());
  return scenario::read_expression(node, scope);
}

void read_fill(const Node& node, Argument& argument, const Scope& scope) {
  constexpr std::pair<const char*, std::uint32_t> fills[] = {{"uniform", GPUHOST_FILL_UNIFORM},
                                                             {"normal", GPUHOST_FILL_NORMAL},
                                                             {"integers", GPUHOST_FILL_INTEGERS},
                                                             {"nonzero", GPUHOST_FILL_NONZERO},
                                                             {"ramp", GPUHOST_FILL_RAMP}};
  if (node.get<std::string>() != nullptr && scenario::read_text(node) == "bits") {
    argument.fill = GPUHOST_FILL_BITS;
    return;
  }
  if (node.get<double>() != nullptr || node.get<std::int64_t>() != nullptr) {
    argument.fill = GPUHOST_FILL_RAMP;
    argument.fill_a = read_number(node, true, scope);
    return;
  }
  for (const auto& [key, fill] : fills) {
    const Node* pair = node.kind == Node::Kind::table ? node.find(key) : nullptr;
    if (pair == nullptr || node.children.size() != 1) continue;
    if (pair->kind != Node::Kind::list || pair->children.size() != 2)
      refuse(*pair, "takes a list of two numbers");
    argument.fill = fill;
    argument.fill_a = read_number(pair->children[0], true, scope);
    argument.fill_b = read_number(pair->children[1], true, scope);
    return;
  }
  refuse(node,
         "must be a number, \"bits\", or a table such as { uniform = [0, 1] } with one of uniform, "
         "normal, integers, nonzero and ramp");
}

void read_buffer(const Node& table, Argument& argument, const KernelFile& file, const Scope& scope,
                 Problems& problems) {
  read_key(table, "shape", problems,
           [&](const Node& node) { argument.shape = read_extents(node, GPUHOST_MAX_RANK, scope); });
  read_key(table, "fill", problems, [&](const Node& node) { read_fill(node, argument, scope); });
  read_key(table, "file", problems, [&](const Node& node) {
    if (table.find("fill") != nullptr) refuse(node, "and fill cannot both be given");
    argument.fill = GPUHOST_FILL_FILE;
    argument.file = file.folder / scenario::read_text(node);
    std::error_code absent;
    if (!std::filesystem::is_regular_file(argument.file, absent))
      refuse(node, "names no file in " + printable(file.folder.string()));
  });
  read_key(table, "tensor", problems, [&](const Node& node) {
    if (table.find("file") == nullptr) refuse(node, "needs a file to be in");
    argument.tensor = scenario::read_text(node);
  });
  for (const auto& [key, flag] : {std::pair("fixed", GPUHOST_BUFFER_FIXED),
                                  {"sparse", GPUHOST_BUFFER_SPARSE},
                                  {"any_value", GPUHOST_BUFFER_ANY_VALUE},
                                  {"non_finite", GPUHOST_BUFFER_NON_FINITE}}) {
    const std::uint32_t bit = flag;
    read_key(table, key, problems,
             [&](const Node& node) { argument.flags |= scenario::read_boolean(node) ? bit : 0; });
  }
}

Argument read_argument(const Node& table, const KernelFile& file, const Scope& scope,
                       Problems& problems) {
  const Kind& kind = kind_of(table);
  const Node& subject = *table.find(kind.keys[0]);
  Argument argument{.name = show_value(subject.value), .role = kind.role};
  std::vector<std::string_view> needed{"type"};
  if (!argument.is_value() && table.find("file") == nullptr) needed.emplace_back("shape");
  require_keys(table, fmt::format("the {} {}", subject.key, in_quotes(argument.name)), kind.keys,
               needed, problems);
  read_key(table, "type", problems, [&](const Node& node) { argument.type = &read_type(node); });
  problems.attempt([&] {
    if (!argument.is_value()) return require_identifier(scenario::read_text(subject), subject.at);
    argument.value =
        read_number(subject, argument.type == nullptr || argument.type->is_float, scope);
  });
  if (!argument.is_value()) read_buffer(table, argument, file, scope, problems);
  return argument;
}

const Argument& named_argument(const Node& node, const std::vector<Argument>& known) {
  const std::string& name = scenario::read_text(node);
  std::vector<std::string> names;
  for (const Argument& argument : known) {
    if (argument.name == name) return argument;
    names.push_back(argument.name);
  }
  refuse(node,
         "names none of the file's arguments, and no earlier scratch" + suggestion(name, names));
}

Argument read_tensor_map(const Node& table, const std::vector<Argument>& known, const Scope& scope,
                         Problems& problems) {
  constexpr std::size_t most_axes = 5;
  constexpr std::string_view needed[] = {"box"};
  require_keys(table, "a tensor map", tensor_map_keys, needed, problems);
  const Node& subject = *table.find("tensor_map");
  Argument map = named_argument(subject, known);
  if (map.shape.empty() || map.shape.size() > most_axes)
    refuse(subject, fmt::format("must name a buffer whose shape has 1 to {} extents", most_axes));
  read_key(table, "box", problems, [&](const Node& node) {
    map.box = read_extents(node, most_axes, scope);
    if (map.box.size() != map.shape.size())
      refuse(node,
             fmt::format("must have {}, as {} has", counted(map.shape.size(), "extent"), map.name));
  });
  read_key(table, "swizzle", problems,
           [&](const Node& node) { map.swizzle = scenario::read_expression(node, scope); });
  return map;
}

// The problem is the same for every kernel, so one may add nothing that is checked.
void check_place(const Argument& argument, const Node& node, ArgumentList kind,
                 const std::vector<Argument>& known) {
  if (kind == ArgumentList::constants && argument.role != GPUHOST_INPUT)
    throw ScenarioError(node.at, "a constant must be an input");
  if (kind == ArgumentList::own && !argument.is_value() && argument.role != GPUHOST_SCRATCH) {
    throw ScenarioError(node.at,
                        "a kernel can add only values and scratch; declare this buffer among the "
                        "file's arguments, and give its name here");
  }
  const auto same_buffer = [&](const Argument& other) {
    return !other.is_value() && !argument.is_value() && other.name == argument.name;
  };
  if (std::ranges::any_of(known, same_buffer)) {
    throw ScenarioError(
        node.at, "two buffers are named " + in_quotes(argument.name) +
                     (kind == ArgumentList::own ? "; to pass the first, give only its name" : ""));
  }
}

}  // namespace

std::vector<Argument> read_arguments(const Node& list, ArgumentList kind, const KernelFile& file,
                                     const std::vector<Argument>& scratch, const Scope& scope,
                                     Problems& problems) {
  std::vector<Argument> arguments, known = file.arguments;
  for (const auto* more : {&file.constants, &scratch})
    known.insert(known.end(), more->begin(), more->end());
  for (const Node& node : scenario::read_list(list)) {
    problems.attempt([&] {
      if (kind == ArgumentList::own && node.kind == Node::Kind::scalar)
        return arguments.push_back(named_argument(node, known));
      if (node.kind == Node::Kind::table && node.find("tensor_map") != nullptr) {
        if (kind != ArgumentList::own)
          throw ScenarioError(node.at, "a tensor map belongs in a kernel's own arguments");
        return arguments.push_back(read_tensor_map(node, known, scope, problems));
      }
      Argument argument = read_argument(node, file, scope, problems);
      check_place(argument, node, kind, known);
      // It is copied to its symbol once, in setup.
      if (kind == ArgumentList::constants) argument.flags |= GPUHOST_BUFFER_FIXED;
      if (!argument.is_value()) known.push_back(argument);
      arguments.push_back(std::move(argument));
    });
  }
  return arguments;
}

}  // namespace gpuhost::kernel
