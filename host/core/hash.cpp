#include "core/hash.hpp"

#include <fmt/core.h>

namespace gpuhost {

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t earlier) {
  std::uint64_t hash = earlier;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::string show_hash(std::uint64_t hash) { return fmt::format("fnv1a:{:016x}", hash); }

}  // namespace gpuhost
