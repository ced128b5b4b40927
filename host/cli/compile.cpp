#include "cli/compile.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "cli/build_recipe.hpp"
#include "cli/output.hpp"
#include "core/hash.hpp"
#include "core/open_file.hpp"
#include "core/strings.hpp"
#include "plugins/descriptor.hpp"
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

// Those of the one rule that a compiler writes for make, whose target has no colon.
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

// Of the plugin and all that it was made from. Empty if any is missing, or was written after
// `time`.
std::string fingerprint(const fs::path& plugin, const fs::path& rule, fs::file_time_type time) {
  try {
    std::string hashes = hash_text(read_file(plugin));
    for (const std::string& file : prerequisites(read_file(rule))) {
      hashes += hash_text(read_file(file));
      if (fs::last_write_time(file) > time) return "";
    }
    return hash_text(hashes);
  } catch (const FileError&) {
    return "";
  }
}

}  // namespace

void compile_plugin(const fs::path& source, const fs::path& output, const CompileOptions& options) {
  require_source(source);
  Replacement replacement(output);
  const std::vector<std::string> recipe =
      build_recipe(source, replacement.draft(), options.flags, options.portable);
  if (options.verbose) fmt::print(stderr, "{}\n", printable(join(recipe, " ")));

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

std::string built_if_source(const std::string& name) {
  if (!plugins::is_source_file(name)) return name;
  const fs::path source = name;
  require_source(source);
  const std::vector<std::string> recipe = build_recipe(source, "plugin.so", {}, false);
  const auto compiler_time = fs::last_write_time(recipe.front()).time_since_epoch().count();
  const fs::path folder =
      cache_folder() / "builds" /
      fmt::format("{:016x}", hash_bytes(join(recipe, "\n") + std::to_string(compiler_time)));
  const fs::path plugin = folder / (source.stem().string() + ".so");
  const fs::path rule = folder / "headers.d", stamp = folder / "fingerprint";

  // Shards that start together must share one build.
  make_folders_above(plugin);
  OpenFile lock(folder / "lock", O_WRONLY | O_CREAT);
  while (!lock.try_lock()) std::this_thread::sleep_for(std::chrono::milliseconds(50));

  const std::string found = fingerprint(plugin, rule, fs::file_time_type::max());
  if (!found.empty() && fs::exists(stamp) && read_file(stamp) == found) return plugin;
  fmt::print(stderr, "Building {}\n", printable(source.string()));
  const fs::file_time_type started = fs::file_time_type::clock::now();
  compile_plugin(source, plugin, {.flags = {"-MMD", "-MT", "plugin", "-MF", rule}});
  write_output(stamp, fingerprint(plugin, rule, started));
  return plugin;
}

}  // namespace gpuhost::cli
