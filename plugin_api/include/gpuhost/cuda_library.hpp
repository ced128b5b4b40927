// Opens one of the CUDA Toolkit's libraries at run time, so that a plugin loads without it.
#pragma once

#include <dlfcn.h>
#include <glob.h>

#include <climits>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace gpuhost {
namespace detail {

// The prefixes that may hold a toolkit, or parts of one, the most deliberate choice first.
inline std::vector<std::string> cuda_prefixes() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  std::vector<std::string> prefixes{variable("CUDA_HOME")};
#ifdef GPUHOST_TOOLKIT_ROOT
  prefixes.emplace_back(GPUHOST_TOOLKIT_ROOT);
#endif
  prefixes.insert(prefixes.end(), {"/usr/local/cuda", variable("CONDA_PREFIX"),
                                   variable("VIRTUAL_ENV"), variable("HOME") + "/.local"});
  std::istringstream path(variable("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) {
    if (!folder.empty() && folder[0] == '/') prefixes.push_back(folder + "/..");
  }
  return prefixes;
}

// The files under `folder` that match `pattern`.
inline std::vector<std::string> files_in(const std::string& folder, const std::string& pattern) {
  std::string quoted;
  for (const char c : folder) quoted += c == '/' ? std::string(1, c) : std::string{'\\', c};
  glob_t found{};
  glob((quoted + '/' + pattern).c_str(), GLOB_BRACE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// The copies of `file` under `prefix`, in the layouts of NVIDIA's installer, conda and pip.
inline std::vector<std::string> cuda_libraries_in(const std::string& prefix,
                                                  const std::string& file) {
  return files_in(
      prefix,
      "{lib64,lib,extras/CUPTI/lib64,targets/*/lib,lib/python3*/*-packages/nvidia/*/lib}/" + file);
}

}  // namespace detail

// CUPTI and NVRTC open a library beside them by its name alone, and pip's copies do not tell the
// loader where that is. So open the files beside `library` that match `pattern` first: the loader
// finds a library that is open already.
inline void open_beside(void* library, const std::string& pattern) {
  char folder[PATH_MAX] = "";
  if (dlinfo(library, RTLD_DI_ORIGIN, folder) != 0) return;
  for (const std::string& path : detail::files_in(folder, pattern))
    dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

// A handle for dlsym to `file`, such as "libcublas.so.13"; or null, with the cause in `error`. It
// is sought by the system's loader, and then under CUDA_HOME, the macro GPUHOST_TOOLKIT_ROOT,
// /usr/local/cuda, the active conda or Python environment, ~/.local and each prefix on PATH.
inline void* open_cuda_library(const std::string& file, std::string& error) {
  const auto open = [&](const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      error = dlerror();
    } else if (file.rfind("libnvrtc.so.", 0) == 0) {
      open_beside(library, "libnvrtc-builtins.so" + file.substr(file.rfind('.')) + ".*");
    }
    return library;
  };
  if (void* library = open(file)) return library;
  for (const std::string& prefix : detail::cuda_prefixes()) {
    if (prefix.empty()) continue;
    for (const std::string& path : detail::cuda_libraries_in(prefix, file)) {
      if (void* library = open(path)) return library;
    }
  }
  return nullptr;
}

}  // namespace gpuhost
