// Compiles one source file into a plugin. The functions throw InputError.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpuhost::cli {

struct CompileOptions {
  std::vector<std::string> flags;
  bool portable = false;
  bool verbose = false;
};

// Neither a failed build nor a run in progress loses the plugin that was there.
void compile_plugin(const std::filesystem::path& source, const std::filesystem::path& output,
                    const CompileOptions& options);

// For a source file, the path of a build in the user's cache, which is made again if the source, a
// header that it includes, the compiler or the GPUs have changed. Any other name stays as it is.
std::string built_if_source(const std::string& name);

}  // namespace gpuhost::cli
