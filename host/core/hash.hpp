#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuhost {

// 64-bit FNV-1a. It tells accidental changes apart, and is stored in results, so it never changes.
// `earlier` is the hash of any bytes that come before these.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t earlier = 0xcbf29ce484222325);

// The same, as the text that a results file holds: "fnv1a:" and 16 hexadecimal digits.
std::string show_hash(std::uint64_t hash);
inline std::string hash_text(std::string_view bytes) { return show_hash(hash_bytes(bytes)); }

}  // namespace gpuhost
