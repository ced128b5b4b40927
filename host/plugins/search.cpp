#include "plugins/search.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/descriptor.hpp"
#include "core/input_error.hpp"
#include "core/open_file.hpp"
#include "core/regex.hpp"
#include "core/strings.hpp"
#include "plugins/file_kinds.hpp"
#include "plugins/install_paths.hpp"
#include "plugins/kernel_loader.hpp"

namespace gpuhost::plugins {
namespace {
namespace fs = std::filesystem;

fs::path user_folder() {
  const std::string data = environment("XDG_DATA_HOME"), home = environment("HOME");
  if (data.starts_with('/')) return fs::path(data) / "gpuhost/plugins";
  return home.empty() ? fs::path() : fs::path(home) / ".local/share/gpuhost/plugins";
}

// Loading a plugin runs its code, so a folder that the user did not name is searched only if nobody
// else could have put code there. Returns how someone could have; empty if nobody could.
std::string why_distrusted(const fs::path& folder) {
  struct stat status{}, executable{};
  if (stat(folder.c_str(), &status) != 0 || stat("/proc/self/exe", &executable) != 0) return "";
  if ((status.st_mode & S_IWOTH) != 0) return "anyone can write to it (mend that with chmod o-w)";
  if (status.st_uid == 0 || status.st_uid == geteuid() || status.st_uid == executable.st_uid) {
    return "";
  }
  return "another user owns it";
}

// False also for a file that cannot be read.
bool source_matches(const std::string& file, const std::string& pattern) {
  std::error_code ignored;
  try {
    return fs::is_regular_file(file, ignored) && Regex(pattern).search(read_file(file));
  } catch (const InputError&) {
    return false;
  }
}

// The modules that a Python plugin imports may lie beside it, and are not run.
bool may_be_plugin(const fs::path& file) {
  if (file.filename().string().starts_with('.')) return false;
  if (file.extension() == ".py") return source_matches(file, R"(\bPlugin\s*\()");
  return is_loadable_file(file.string()) && file.filename() != kernel_loader_file;
}

class Search {
 public:
  void add_named(const fs::path& folder, const char* source) {
    if (!add(folder)) {
      found.warnings.push_back(
          fmt::format("{} names {}, which is no folder", source, folder.string()));
    }
  }

  void add_default(const fs::path& folder) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (error || !fs::is_directory(real, error) || seen_.contains(real)) return;
    const std::string reason = why_distrusted(real);
    if (reason.empty()) {
      add(real);
    } else {
      seen_.insert(real);
      found.warnings.push_back(fmt::format(
          "passed over {}: {}; --plugin-dir searches it all the same", real.string(), reason));
    }
  }

  bool add(const fs::path& folder) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (error || !fs::is_directory(real, error)) return false;
    if (!seen_.insert(real).second) return true;
    found.folders.push_back(real);
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(real, error)) {
      if (may_be_plugin(entry.path())) files.push_back(entry.path());
    }
    if (error) {
      found.warnings.push_back(fmt::format("cannot read {}: {}", real.string(), error.message()));
    }
    std::ranges::sort(files);
    for (const fs::path& file : files) {
      const fs::path target = fs::canonical(file, error);
      if (error || seen_.insert(target).second) found.files.push_back(file);
    }
    return true;
  }

  Candidates found;

 private:
  std::set<fs::path> seen_;
};

}  // namespace

Candidates find_candidates(const std::vector<std::string>& options,
                           const std::vector<std::string>& scenario_folders) {
  Search search;
  for (const std::string& folder : options) {
    if (!search.add(folder))
      throw InputError(fmt::format("--plugin-dir {}: no such folder", folder));
  }
  for (const std::string& folder : split(environment("GPUHOST_PLUGIN_PATH"), ':')) {
    if (!folder.empty()) search.add_named(folder, "GPUHOST_PLUGIN_PATH");
  }
  for (const std::string& folder : scenario_folders) search.add_named(folder, "plugin_dirs");
  for (const fs::path& folder : {fs::path("plugins"), user_folder(), shipped_plugins_dir()}) {
    search.add_default(folder);
  }
  return search.found;
}

bool may_be_named(const std::string& file, const std::string& name) {
  const std::string opening = R"(\bPlugin\s*\(\s*["'])";
  if (is_python_file(file) && source_matches(file, opening))
    return source_matches(file, opening + "\\Q" + name + R"(\E["'])");
  if (fs::path(file).filename().string().starts_with(name + '.')) return true;
  if (is_kernel_file(file))
    return source_matches(file, R"(\bname\s*=\s*["']\Q)" + name + R"(\E["'])");
  if (is_python_file(file)) return false;
  std::error_code error;
  const std::size_t size = fs::file_size(file, error);
  if (error) return false;
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, opened.get(), 0);
  if (bytes == MAP_FAILED) return false;
  const bool found = memmem(bytes, size, name.c_str(), name.size() + 1) != nullptr;
  munmap(bytes, size);
  return found;
}

}  // namespace gpuhost::plugins
