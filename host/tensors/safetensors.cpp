// The file is the length of a JSON header, in eight bytes; the header; and the tensors' bytes.
#include <fmt/core.h>

#include "core/json_fields.hpp"
#include "tensors/layout.hpp"

namespace gpuhost::tensors {
namespace {

struct TensorEntry {
  std::string dtype;
  Shape shape;
  std::array<std::uint64_t, 2> data_offsets{};  // from the header's end
};

constexpr auto fields_of(const TensorEntry&) {
  return std::tuple{Field{"dtype", &TensorEntry::dtype, Presence::required},
                    Field{"shape", &TensorEntry::shape, Presence::required},
                    Field{"data_offsets", &TensorEntry::data_offsets, Presence::required}};
}

// Its names are ours in capitals, with a prefix for the 8-bit floats.
const ElementType& type_of_dtype(const std::string& dtype) {
  for (const ElementType& type : element_types) {
    std::string name = type.is_float && type.bytes == 1 ? "F8_" : "";
    for (const char letter : std::string_view(type.name))
      name += static_cast<char>(std::toupper(letter));
    if (name == dtype) return type;
  }
  throw InputError(
      fmt::format("it holds the type \"{}\", which no buffer can", printable(dtype.substr(0, 20))));
}

std::string choose_tensor(const Json& header, const TensorName& wanted) {
  std::vector<std::string> names;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    if (name == wanted.name) return name;
    names.push_back(name);
  }
  if (names.size() == 1 && !wanted.required) return names[0];
  throw InputError(printable(
      fmt::format("it has no tensor \"{}\"{}", wanted.name, suggestion(wanted.name, names))));
}

}  // namespace

Layout read_safetensors_layout(const OpenFile& file, const TensorName& name) {
  const std::string text = read_header(file, 0, 8);
  const auto in_header = [](const auto& read) {
    try {
      return read();
    } catch (const InputError& error) {
      throw InputError(fmt::format("its header is damaged: {}", error.what()));
    }
  };
  const Json header = in_header([&] { return parse_json(text); });
  const std::string chosen = choose_tensor(header, name);
  const auto entry = in_header([&] { return decode<TensorEntry>(header.at(chosen), chosen); });
  const auto [first, last] = entry.data_offsets;
  const std::uint64_t start = 8 + text.size();
  if (first > last) throw InputError("its header is damaged: a tensor ends before it starts");
  if (last > file.size() - start) {
    throw InputError(
        fmt::format("it is cut short: its header names {} bytes of data, and it has {}", last,
                    file.size() - start));
  }
  return {&type_of_dtype(entry.dtype), entry.shape, start + first, last - first};
}

}  // namespace gpuhost::tensors
