#include "cli/compile.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <thread>

#include "cli/build_recipe.hpp"
#include "cli/output.hpp"
#include "core/hash.hpp"
#include "core/open_file.hpp"
#include "core/strings.hpp"
#include "plugins/file_kinds.hpp"
#include "plugins/install_paths.hpp"
#include "runner/process/programs.hpp"

namespace gpuhost::cli {
namespace {
namespace fs = std::filesystem;

void require_source(const fs::path& source) {
  std::error_code error;
  if (fs::is_regular_file(source, error)) return;
  throw InputError(fmt::format("cannot build {}: {}", printable(source.string()),
                               error ? error.message() : "name one source file"));
}

// The files in the one rule that a compiler writes for make, whose target has no colon.
std::vector<std::string> prerequisites(const std::string& rule) {
  std::vector<std::string> files(1);
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = std::string_view(rule).substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++at];
    } else if (pair == "\\\n" || rule[at] == ' ' || rule[at] == '\n') {
      files.emplace_back();
    } else {
      files.back() += rule[at];
    }
  }
  std::erase(files, "");
  return files;
}

void build(const std::vector<std::string>& recipe, const fs::path& source, const fs::path& output,
           Replacement& replacement) {
  // The plugin search passes over a folder that others can write to.
  const mode_t mask = umask(0);
  umask(mask | S_IWGRP | S_IWOTH);
  make_folders_above(output);
  const bool built = runner::run_program(recipe, STDERR_FILENO);
  umask(mask);
  if (!built) {
    throw InputError(fmt::format("{} did not build, so {} was not written",
                                 printable(source.string()), printable(output.string())));
  }
  replacement.commit();
}

std::vector<std::string> writing_to(std::vector<std::string> recipe, const fs::path& output) {
  *std::next(std::ranges::find(recipe, "-o")) = output;
  return recipe;
}

// The source and the user's headers; and last, one record for the compiler, its own headers and the
// SDK's. Only the compiler knows which file a name leads to today, so it is asked each time.
std::vector<FileRecord> inputs_of(const std::vector<std::string>& recipe, const fs::path& source,
                                  const fs::path& rule) {
  std::vector<std::string> words = writing_to(recipe, rule);
  words.insert(words.end(), {"-M", "-MT", "plugin", "-w"});
  if (!runner::run_program(words, STDERR_FILENO))
    throw InputError(printable(source.string()) + " did not build");

  std::string toolchain = hash_file(recipe.front());
  for (const char* variable : {"CC", "CXX", "CUDACXX", "CUDAHOSTCXX", "NVCC_PREPEND_FLAGS",
                               "NVCC_APPEND_FLAGS", "NVCC_CCBIN"})
    toolchain += environment(variable) + '\n';
  const fs::path prefix = fs::canonical(recipe.front()).parent_path().parent_path();
  fs::path system_folders[] = {"/usr/include", "/usr/lib",         prefix / "include",
                               prefix / "lib", prefix / "targets", plugins::shipped_include_dir()};
  for (fs::path& folder : system_folders) folder = fs::weakly_canonical(folder);
  std::vector<FileRecord> inputs{{"", fs::absolute(source), hash_file(source)}};
  std::set<fs::path> seen{fs::canonical(source)};
  for (const std::string& name : prerequisites(read_file(rule))) {
    const fs::path file = fs::weakly_canonical(name);
    if (!seen.insert(file).second) continue;
    const auto holds_it = [&](const fs::path& folder) {
      return file.string().starts_with(folder.string() + '/');
    };
    if (std::ranges::any_of(system_folders, holds_it)) {
      toolchain += hash_file(file);
    } else {
      inputs.push_back({file.filename(), file, hash_file(file)});
    }
  }
  inputs.push_back({"toolchain", "", hash_text(toolchain)});
  return inputs;
}

std::string fingerprint(const std::vector<FileRecord>& inputs) {
  std::string hashes;
  for (const FileRecord& file : inputs) hashes += file.path + file.hash;
  return hash_text(hashes);
}

// Copies the build to `copy`, where no later build or cleaning of the cache can reach it.
std::vector<FileRecord> build_in_cache(const fs::path& source, const runner::MemoryFile& copy) {
  require_source(source);
  const std::vector<std::string> recipe = build_recipe(source, "plugin.so", {}, false);
  const fs::path folder =
      cache_folder() / "builds" /
      fmt::format("{:016x}", hash_bytes(join(recipe, "\n") + fs::absolute(source).string()));
  const fs::path plugin = folder / (source.stem().string() + ".so");
  const fs::path rule = folder / "headers.d", stamp = folder / "fingerprint";
  if (source.extension() == ".cu") require_safe_for_nvcc(folder);

  // Shards that start together must share one build.
  make_folders_above(plugin);
  OpenFile lock(folder / "lock", O_WRONLY | O_CREAT);
  while (!lock.try_lock()) std::this_thread::sleep_for(std::chrono::milliseconds(50));

  std::vector<FileRecord> inputs = inputs_of(recipe, source, rule);
  const std::string wanted = fingerprint(inputs);
  if (!fs::exists(plugin) || !fs::exists(stamp) || read_file(stamp) != wanted + hash_file(plugin)) {
    fmt::print(stderr, "Building {}\n", printable(source.string()));
    Replacement replacement(plugin);
    build(writing_to(recipe, replacement.draft()), source, plugin, replacement);
    if (fingerprint(inputs_of(recipe, source, rule)) != wanted) {
      throw InputError(printable(source.string()) +
                       " or a header of its changed while it was being built; run it again");
    }
    write_output(stamp, wanted + hash_file(plugin));
  }
  OpenFile::for_writing(copy.path()).write(read_file(plugin));
  return inputs;
}

}  // namespace

void compile_plugin(const fs::path& source, const fs::path& output, const CompileOptions& options) {
  require_source(source);
  Replacement replacement(output);
  const std::vector<std::string> recipe =
      build_recipe(source, replacement.draft(), options.flags, options.portable);
  if (options.verbose) fmt::print(stderr, "{}\n", printable(join(recipe, " ")));
  build(recipe, source, output, replacement);
}

plugins::PluginInfo find_or_build(runner::Catalog& catalog, const std::string& name) {
  if (!plugins::is_source_file(name)) return catalog.find(name);
  const auto copy = std::make_shared<runner::MemoryFile>();
  std::vector<FileRecord> inputs = build_in_cache(name, *copy);
  try {
    plugins::PluginInfo plugin = catalog.find(copy->path());
    plugin.built_from = std::move(inputs);
    plugin.build = copy;
    return plugin;
  } catch (const InputError& error) {
    throw InputError(replace_all(error.what(), copy->path(), printable(name)));
  }
}

}  // namespace gpuhost::cli
