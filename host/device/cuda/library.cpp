#include "device/cuda/library.hpp"

#include <dlfcn.h>

namespace gpuhost {

Library::Library(const std::vector<std::string>& candidates) {
  std::string first_error;
  for (const std::string& candidate : candidates) {
    name_ = candidate;
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (first_error.empty()) first_error = dlerror();
  }
  throw Unavailable(first_error);
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Unavailable(name_ + " is too old: it has no " + name);
  return address;
}

}  // namespace gpuhost
