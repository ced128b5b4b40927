// The bytes of .npy and .safetensors files, put together without the product's help.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace testing {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// `shape` is a Python tuple.
inline std::string npy_file(const std::string& descr, const std::string& shape,
                            const std::string& data, bool fortran_order = false, char version = 1) {
  const std::string header = "{'descr': '" + descr +
                             "', 'fortran_order': " + (fortran_order ? "True" : "False") +
                             ", 'shape': " + shape + ", }     \n";
  const std::string length =
      bytes_of<std::uint64_t>({header.size()}).substr(0, version == 1 ? 2 : 4);
  return "\x93NUMPY" + std::string{version, 0} + length + header + data;
}

inline std::string safetensors_file(const std::string& header, const std::string& data) {
  return bytes_of<std::uint64_t>({header.size()}) + header + data;
}

}  // namespace testing
