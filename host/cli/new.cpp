// gpuhost new: a folder with a working plugin.
#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <string>
#include <utility>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/input_error.hpp"
#include "core/open_file.hpp"
#include "core/strings.hpp"
#include "plugins/descriptor.hpp"

namespace gpuhost::cli {
namespace {

namespace fs = std::filesystem;
using Texts = std::map<std::string, std::string>;

constexpr const char* kernel_ending = ".kernel.toml";

std::string fill_in(std::string text, const Texts& blanks) {
  for (const auto& [blank, value] : blanks) text = replace_all(std::move(text), blank, value);
  return text;
}

// The folder's files, by name.
Texts files_of(const std::string& name, const std::string& extension) {
  const Texts templates = {
#include "templates.inc"
  };
  const bool cuda = extension == ".cu";
  const Texts blanks = {
      {"@NAME@", name},
      {"@SOURCE@", name + extension},
      {"@PLUGIN@", extension == ".py" ? name + extension : name},
      {"@LANGUAGES@", cuda ? "CXX CUDA" : "CXX"},
      {"@ARCHITECTURES@",
       cuda ? "set(CMAKE_CUDA_ARCHITECTURES 75 80-real 90 CACHE STRING \"\")\n" : ""}};
  if (extension == kernel_ending) {
    return {{name + extension, fill_in(templates.at("plugin" + extension), blanks)},
            {name + ".cu", fill_in(templates.at("kernels.cu"), blanks)}};
  }
  Texts files = {{name + extension, fill_in(templates.at("plugin" + extension), blanks)},
                 {name + ".toml", fill_in(templates.at("scenario.toml"), blanks)}};
  if (extension == ".py") return files;
  files["CMakeLists.txt"] = fill_in(templates.at("project.cmake"), blanks);
  files["README.md"] = fill_in(templates.at("readme.md"), blanks);
  return files;
}

void write_new_file(const fs::path& path, const std::string& text) {
  OpenFile file(path, O_WRONLY | O_CREAT | O_EXCL);
  file.write(text);
  file.close();
}

void write_new_folder(const fs::path& folder, const Texts& files) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(folder, error))) {
    throw InputError(fmt::format("{} already exists, and is left as it is; choose another name",
                                 printable(folder.string())));
  }
  if (!fs::create_directories(folder, error)) {
    throw InputError(
        fmt::format("cannot create {}: {}", printable(folder.string()), error.message()));
  }
  try {
    for (const auto& [name, text] : files) write_new_file(folder / name, text);
  } catch (const InputError&) {
    // Half a plugin would stand in the way of trying again.
    for (const auto& file : files) fs::remove(folder / file.first, error);
    fs::remove(folder, error);
    throw;
  }
}

// As a word that can be pasted into a shell.
std::string pasteable(const fs::path& path) {
  const std::string text = printable(path.string());
  const bool plain = text.find_first_of(" !\"#$&'()*;<>?[\\]^`{|}~") == std::string::npos;
  return plain ? text : "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string chosen_extension(const Arguments& arguments) {
  arguments.allow_one_of({"cpu", "python", "kernel"});
  if (arguments.has("cpu")) return ".cpp";
  if (arguments.has("python")) return ".py";
  return arguments.has("kernel") ? kernel_ending : ".cu";
}

Exit write_plugin(const Arguments& arguments) {
  fs::path folder = arguments.operands.front();
  if (!folder.has_filename()) folder = folder.parent_path();
  const std::string name = folder.filename().string();
  if (!plugins::is_name(name) || name.starts_with('-')) {
    throw InputError(
        fmt::format("\"{}\" cannot name a plugin: use up to {} ASCII letters, digits, '_' and, "
                    "after the first, '-'",
                    printable(name), plugins::longest_name));
  }
  const std::string extension = chosen_extension(arguments);
  write_new_folder(folder, files_of(name, extension));
  const std::string source = pasteable(folder / (name + extension));
  if (extension == kernel_ending) {
    print(fmt::format(
        "Wrote {0}. Next:\n\n  gpuhost run {1}\n  gpuhost tune {1}\n  gpuhost check {1}\n",
        printable((folder / "").string()), source));
    return Exit::ok;
  }
  const bool compiled = extension != ".py";
  print(fmt::format(
      "Wrote {}. Next:\n\n{}  gpuhost run {}\n  gpuhost check {}\n",
      printable((folder / "").string()), compiled ? "  gpuhost build " + source + "\n" : "",
      pasteable(folder / (name + ".toml")), compiled ? "plugins/" + name + ".so" : source));
  return Exit::ok;
}

}  // namespace

Command new_command() {
  return {
      .name = "new",
      .operands = "NAME",
      .min_operands = 1,
      .max_operands = 1,
      .summary = "Write the folder NAME, with a working plugin to start from.",
      .details = "The plugin computes a * x + y, by default in CUDA C++. Nothing is overwritten.",
      .options = {{"cpu", "", "write it in plain C++, which needs no CUDA"},
                  {"python", "", "write it in Python, with NumPy and, if it is installed, PyTorch"},
                  {"kernel", "",
                   "write CUDA kernels and a .kernel.toml file that describes them, which needs no "
                   "host code and no nvcc"}},
      .examples = {"gpuhost new saxpy", "gpuhost new saxpy --cpu", "gpuhost new saxpy --python",
                   "gpuhost new saxpy --kernel"},
      .run = write_plugin};
}

}  // namespace gpuhost::cli
