// Compiles one source file into a plugin. The functions throw InputError.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runner/catalog.hpp"

namespace gpuhost::cli {

struct CompileOptions {
  std::vector<std::string> flags;
  bool portable = false;
  bool verbose = false;
};

// Neither a failed build nor a run in progress loses the plugin that was there.
void compile_plugin(const std::filesystem::path& source, const std::filesystem::path& output,
                    const CompileOptions& options);

// As Catalog::find, but a source file is built first. Builds are kept in the user's cache, and made
// again if the compiler, the GPUs or any file that the compiler reads has changed.
plugins::PluginInfo find_or_build(runner::Catalog& catalog, const std::string& name);

}  // namespace gpuhost::cli
