// The buffers and values of a kernel file, and what all its readers share. Each reader throws
// ScenarioError.
#pragma once

#include "kernel/kernel_file.hpp"
#include "scenario/fields.hpp"

namespace gpuhost::kernel {

using scenario::Node, scenario::Problems;

// Reports each key that is not among `keys`, and each of `needed` that is missing. Both have spaces
// between their words. `owner` is, for example, "[reference]".
void require_keys(const Node& table, const std::string& owner, std::string_view keys,
                  std::string_view needed, Problems& problems);

// Letters, digits and '_', as a macro or an expression has them; and with `dashes`, '-'.
void require_name(const std::string& name, scenario::Position at, bool dashes = false);

const ElementType& read_type(const Node& node);
std::vector<tuning::Expression> read_extents(const Node& node, std::size_t most,
                                             const Scope& scope);

enum class ArgumentList {
  shared,
  constants,
  own,  // of one kernel: those of the file by name, and values and scratch
};

std::vector<Argument> read_arguments(const Node& list, ArgumentList kind, const KernelFile& file,
                                     const Scope& scope, Problems& problems);

}  // namespace gpuhost::kernel
