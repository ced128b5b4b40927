// What the reference or a variant compiles and launches.
#pragma once

#include "kernel/fields.hpp"

namespace gpuhost::kernel {

struct StageContext {
  const KernelFile& file;
  const Unit& common;  // the file's own options and folders
  const Scope& scope;
  Problems& problems;
};

// Adds a table's options and include_dirs to `unit`.
void read_compiler_keys(const Node& table, const std::filesystem::path& folder, Unit& unit,
                        Problems& problems);

// Gives `kernel`, which has its tunables, its units and stages. `path` is the table's, such as
// "variants.tiled", and `other_keys` are those that it may have beyond a stage's.
void read_stages(const Node& table, const std::string& path, Keys other_keys,
                 const StageContext& context, Kernel& kernel);

}  // namespace gpuhost::kernel
