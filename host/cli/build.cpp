// gpuhost build: one source file to a plugin, with no build system.
#include <fmt/core.h>

#include <filesystem>

#include "cli/command.hpp"
#include "cli/compile.hpp"
#include "cli/output.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "plugins/file_kinds.hpp"

namespace gpuhost::cli {
namespace {

namespace fs = std::filesystem;

fs::path output_of(const Arguments& arguments, const fs::path& source) {
  const fs::path output =
      arguments.value("out").value_or("plugins/" + source.stem().string() + ".so");
  if (output.extension() != ".so") {
    throw InputError(
        fmt::format("cannot write {}: a plugin's name ends in .so", printable(output.string())));
  }
  return output;
}

Exit build(const Arguments& arguments) {
  const fs::path source = arguments.operands.front();
  const fs::path output = output_of(arguments, source);
  compile_plugin(source, output,
                 {arguments.passed_on, arguments.has("portable"), arguments.has("verbose")});
  print(printable(output.string()) + "\n");
  return Exit::ok;
}

}  // namespace

Command build_command() {
  return {.name = "build",
          .operands = "SOURCE",
          .min_operands = 1,
          .max_operands = 1,
          .completion = {Completion::Kind::files,
                         {plugins::source_endings.begin(), plugins::source_endings.end()}},
          .summary = "Compile one .cu, .cpp or .c file into a plugin.",
          .details =
              "It uses nvcc for .cu and the system's compiler for the others, or those that "
              "CUDACXX, CXX and CC name. Flags that follow \"--\" go to the compiler. It prints "
              "the plugin's path.",
          .options = {{"out,o",
                       "FILE",
                       "the .so file to write (default: plugins/NAME.so, named after SOURCE)",
                       {Completion::Kind::files}},
                      {"portable", "",
                       "compile for every GPU generation from Turing on, and not just for this "
                       "machine's GPUs"},
                      {"verbose,v", "", "print the compiler's command line"}},
          .examples = {"gpuhost build saxpy/saxpy.cu", "gpuhost build gemm.cu -- -lcublas",
                       "gpuhost build saxpy.cu --portable -o release/saxpy.so"},
          .run = build,
          .passes_on = true};
}

}  // namespace gpuhost::cli
