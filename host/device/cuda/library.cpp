#include "device/cuda/library.hpp"

#include <dlfcn.h>

#include <gpuhost/cuda_library.hpp>

namespace gpuhost::device {

bool Library::is_loaded(const std::string& file) {
  return dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

Library Library::open(const std::string& file) {
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Unavailable(dlerror());
  return {handle, file};
}

Library Library::find_in_toolkit(const std::string& file) {
  std::string error;
  void* handle = open_cuda_library(file, error);
  if (handle == nullptr) throw Unavailable(error);
  return {handle, file};
}

void Library::open_sibling(const std::string& file) const { open_beside(handle_, file); }

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Unavailable(name_ + " is too old: it has no " + name);
  return address;
}

}  // namespace gpuhost::device
