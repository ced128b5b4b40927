// One of the toolkit's libraries, opened at run time so that a plugin's other variants work without
// it. A case that needs it is skipped if it is missing.
#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>

#include "gpuhost/cuda_library.hpp"
#include "gpuhost/sdk/failure.hpp"

namespace parts {

class Library {
 public:
  Library(std::string title, const std::string& file) : title_(std::move(title)) {
    std::string error;
    handle_ = gpuhost::open_cuda_library(file, error);
    if (handle_ != nullptr) return;
    throw gpuhost::Failure(GPUHOST_SKIP, title_ + " could not be loaded (" + error +
                                             "); set CUDA_HOME or LD_LIBRARY_PATH");
  }

  template <class Function>
  Function* find(const char* name) const {
    if (void* const address = dlsym(handle_, name)) return reinterpret_cast<Function*>(address);
    throw gpuhost::Failure(GPUHOST_SKIP, "this " + title_ + " has no " + name);
  }

 private:
  std::string title_;
  void* handle_ = nullptr;
};

}  // namespace parts

// Declares a member that calls the function of the same name, in the member `library`.
#define PARTS_IMPORT(name) decltype(&::name) name = library.find<decltype(::name)>(#name)
