#include "plugins/loader.hpp"

#include <dlfcn.h>

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/shared_library.hpp>

#include "core/input_error.hpp"
#include "plugins/elf.hpp"
#include "plugins/file_kinds.hpp"
#include "plugins/install_paths.hpp"
#include "plugins/kernel_loader.hpp"

namespace gpuhost::plugins {
namespace {

std::string explain_refusal(const std::string& path) {
  const char* message = dlerror();
  std::string cause = message != nullptr ? message : "it does not load";
  if (cause.starts_with(path + ": ")) cause.erase(0, path.size() + 2);
  const std::size_t missing = cause.find(": cannot open shared object file");
  if (missing == std::string::npos) return cause;
  return "it needs " + cause.substr(0, missing) +
         ", a dependency that was not found; add its folder to LD_LIBRARY_PATH";
}

boost::dll::shared_library open_library(const std::string& path) {
  require_shared_library(path);
  namespace dll = boost::dll;
  // Bound at once, so that a missing symbol is found now and not in mid-run.
  const auto mode = dll::load_mode::rtld_now | dll::load_mode::rtld_local |
                    static_cast<dll::load_mode::type>(RTLD_NODELETE);
  dll::fs::error_code error;
  dll::shared_library library(path, mode, error);
  if (error) throw InputError(explain_refusal(path));
  return library;
}

LoadedPlugin load_kernel_file(const std::string& path) {
  const std::string loader = shipped_plugins_dir() / kernel_loader_file;
  if (!std::filesystem::exists(loader))
    throw InputError(path + ": kernel files are served by " + loader + ", which is missing");
  const boost::dll::shared_library library = open_library(loader);
  const char* cause = nullptr;
  const gpuhost_plugin* descriptor =
      library.get<decltype(gpuhost_describe_file)>("gpuhost_describe_file")(path.c_str(), &cause);
  if (descriptor == nullptr) throw InputError(cause);
  return read_descriptor(descriptor);
}

}  // namespace

LoadedPlugin load_plugin(const std::string& path) {
  if (is_kernel_file(path)) return load_kernel_file(path);
  const boost::dll::shared_library library = open_library(path);
  if (!library.has("gpuhost_describe")) {
    throw InputError("it is not a gpuhost plugin: it does not export gpuhost_describe");
  }
  auto& describe = library.get<decltype(gpuhost_describe)>("gpuhost_describe");
  return read_descriptor(describe(GPUHOST_ABI_VERSION));
}

}  // namespace gpuhost::plugins
