// NVIDIA's libraries are opened at run time, so that the host starts without them.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace gpuhost::device {

// A library, or a feature of it, cannot be used. The message says why.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Never closed: unloading corrupts CUDA's state.
class Library {
 public:
  static bool is_loaded(const std::string& file);
  // All three throw Unavailable.
  static Library open(const std::string& file);
  static Library find_in_toolkit(const std::string& file);
  void* symbol(const char* name) const;
  // See gpuhost::open_beside.
  void open_sibling(const std::string& file) const;

 private:
  Library(void* handle, std::string name) : handle_(handle), name_(std::move(name)) {}

  void* handle_;
  std::string name_;
};

}  // namespace gpuhost::device

#define GPUHOST_QUOTE(name) #name

// A member that points to the function `name` of the member `library`. The extra expansion lets
// cuda.h turn cuMemAlloc into cuMemAlloc_v2, here as at each call.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator
#define GPUHOST_IMPORT(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.symbol(GPUHOST_QUOTE(name)))
// NOLINTEND(bugprone-macro-parentheses)
