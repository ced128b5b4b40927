// What a .kernel.toml says. docs/reference/kernel-files.md gives the format.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/element_types.hpp"
#include "kernel/vocabulary.hpp"
#include "plugins/descriptor.hpp"
#include "tuning/expression.hpp"

namespace gpuhost::kernel {

// The parameters, and then the variant's tunables.
using Scope = std::vector<Param>;

// A real, a whole expression, or the place in the scope of a real.
using Number = std::variant<double, tuning::Expression, std::size_t>;

struct Argument {
  std::string name;        // of a buffer; or a value's text
  std::uint32_t role = 0;  // GPUHOST_INPUT, ...; 0 for a value
  const ElementType* type = nullptr;
  Number value;
  std::vector<tuning::Expression> shape;
  std::uint32_t flags = 0, fill = GPUHOST_FILL_DEFAULT;
  Number fill_a, fill_b;
  std::string file, tensor;
  std::vector<tuning::Expression> box;  // if the buffer is passed as a tensor map
  std::optional<tuning::Expression> swizzle;
  bool is_in_other_stages = false;  // so this one need not write it

  bool is_tensor_map() const { return !box.empty(); }
  bool is_value() const { return role == 0; }
  bool is_result() const { return role == GPUHOST_OUTPUT || role == GPUHOST_IN_OUT; }
};

// A source file, and what it includes.
struct Sources {
  std::vector<std::filesystem::path> files;  // the user's own: the source itself comes first
  std::vector<std::string> texts;            // of those
  std::map<std::string, std::set<std::size_t>> named;  // the places of those that an include names
  std::set<std::string> system_headers;                // as they are named
  Vocabulary vocabulary;
};

// What is compiled at once, into one module.
struct Unit {
  Sources sources;
  std::vector<std::string> options;
  std::vector<std::filesystem::path> include_dirs;
  std::set<std::string> macros;  // the tunables that it is given as macros
};

// One launch.
struct Stage {
  std::string place;     // where the file describes it: "sgemm.kernel.toml:20:1"
  std::string function;  // with any template arguments
  std::size_t unit = 0;
  std::vector<tuning::Expression> block, grid, cluster;
  std::optional<tuning::Expression> shared_bytes;
  bool cooperative = false;
  std::vector<Argument> arguments;
};

// The reference, or a variant.
struct Kernel {
  std::string name, summary;
  bool faulty = false;
  std::vector<Unit> units;
  std::vector<Stage> stages;
  std::vector<Tunable> tunables;
  std::vector<std::string> rules;
};

struct KernelFile {
  std::string name, summary, version;
  std::filesystem::path folder;
  std::vector<plugins::ParamInfo> params;
  std::optional<tuning::Expression> flops, bytes, items;
  std::uint32_t flop_type = 0;
  std::vector<Argument> arguments, constants;
  gpuhost_comparison tolerance{.struct_size = sizeof(gpuhost_comparison)};
  Kernel reference;
  const ElementType* reference_type = nullptr;  // of its float results, if not their own
  std::vector<Kernel> variants;

  const ElementType& truth_type(const Argument& result) const {
    return result.type->is_float && reference_type != nullptr ? *reference_type : *result.type;
  }
};

// Throws InputError, with a line for each mistake.
KernelFile read_kernel_file(const std::string& path);

}  // namespace gpuhost::kernel
