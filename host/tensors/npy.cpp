// The format is that of numpy.lib.format, versions 1 to 3.
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/json_fields.hpp"
#include "tensors/layout.hpp"

namespace gpuhost::tensors {
namespace {

struct NpyHeader {
  std::string descr;
  bool fortran_order = false;
  Shape shape;
};

constexpr auto fields_of(const NpyHeader&) {
  return std::tuple{Field{"descr", &NpyHeader::descr, Presence::required},
                    Field{"fortran_order", &NpyHeader::fortran_order, Presence::required},
                    Field{"shape", &NpyHeader::shape, Presence::required}};
}

// The header is a Python dict, which a few substitutions make JSON.
NpyHeader parse_npy_header(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> substitutions[] = {
      {" ", ""},   {"'", "\""}, {"(", "["},       {")", "]"},
      {",]", "]"}, {",}", "}"}, {"True", "true"}, {"False", "false"}};
  for (const auto& [python, json] : substitutions) text = replace_all(text, python, json);
  if (text.find(R"("descr":[)") != std::string::npos) {
    throw InputError("it holds records with fields; save each field as an array of its own");
  }
  try {
    return decode<NpyHeader>(parse_json(text), "the header");
  } catch (const InputError&) {
    throw InputError("its header is damaged");
  }
}

// "f4", "i8", "b1": NumPy's code for a type, without the byte order.
std::string numpy_code(const ElementType& type) {
  const char kind = type.code == GPUHOST_BOOL ? 'b'
                    : type.is_float           ? 'f'
                    : type.is_signed          ? 'i'
                                              : 'u';
  return fmt::format("{}{}", kind, type.bytes);
}

const ElementType& type_of_descr(const std::string& descr, const ElementType& wanted) {
  const std::string code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  for (const ElementType& type : element_types) {
    if (!numpy_lacks(type) && code == numpy_code(type)) return type;
  }
  // So ml_dtypes saves its types.
  if (code == "f1") return *find_element_type(GPUHOST_E5M2);
  if ((wanted.code == GPUHOST_E4M3 && code == "V1") ||
      (wanted.code == GPUHOST_BF16 && code == "V2"))
    return *find_element_type(wanted.code);
  throw InputError(fmt::format("it holds NumPy's type \"{}\", and the buffer is of {}",
                               printable(descr.substr(0, 20)), wanted.name));
}

}  // namespace

bool numpy_lacks(const ElementType& type) {
  return type.code == GPUHOST_BF16 || (type.is_float && type.bytes == 1);
}

Layout read_npy_layout(const OpenFile& file, const ElementType& wanted) {
  const std::string version = file.read_at(npy_magic.size(), 1);
  if (version.empty() || version[0] < 1 || version[0] > 3) {
    throw InputError("its header is damaged, or of a version after 3");
  }
  const std::uint64_t length_at = npy_magic.size() + 2, length_bytes = version[0] == 1 ? 2 : 4;
  const std::string text = read_header(file, length_at, length_bytes);
  const NpyHeader header = parse_npy_header(text);
  const std::uint64_t offset = length_at + length_bytes + text.size();
  return {.type = &type_of_descr(header.descr, wanted),
          .shape = header.shape,
          .offset = offset,
          .bytes = file.size() - offset,
          .big_endian = header.descr.starts_with('>'),
          .column_major = header.fortran_order};
}

void write_npy(const std::string& path, const ElementType& type, const Shape& shape,
               const void* data) {
  const ElementType& stored = numpy_lacks(type) ? *find_element_type(GPUHOST_F32) : type;
  std::uint64_t count = 1;
  std::string extents;
  for (const std::uint64_t extent : shape) {
    count *= extent;
    extents += fmt::format("{}, ", extent);
  }
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}",
                                   numpy_code(stored), extents);
  header.append(63 - (npy_magic.size() + 4 + header.size()) % 64, ' ') += '\n';

  Replacement replacement(path);
  OpenFile file = replacement.open_draft();
  file.write(npy_magic);
  file.write(
      std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)});
  file.write(header);
  std::vector<float> widened(numpy_lacks(type) ? count : 0);
  for (std::uint64_t i = 0; i < widened.size(); ++i) {
    widened[i] = static_cast<float>(real_value(element_bits(data, type.bytes, i), type));
  }
  file.write(
      {static_cast<const char*>(numpy_lacks(type) ? widened.data() : data), count * stored.bytes});
  file.close();
  replacement.commit();
}

}  // namespace gpuhost::tensors
