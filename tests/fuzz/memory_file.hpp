#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

namespace testing {

// The path of a file that holds these bytes until the next call, and never touches a disk.
inline std::string memory_file(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace testing
