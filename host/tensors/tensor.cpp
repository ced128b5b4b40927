#include "tensors/tensor.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "tensors/layout.hpp"

namespace gpuhost::tensors {
namespace {

Layout read_layout(const OpenFile& file, const TensorName& name, const ElementType& wanted) {
  if (!file.is_regular()) throw InputError("it is not a plain file");
  const std::string start = file.read_at(0, 32);
  if (start.starts_with(npy_magic)) return read_npy_layout(file, wanted);
  if (start.size() > 8 && start[8] == '{') return read_safetensors_layout(file, name);
  if (start.starts_with("PK")) {
    throw InputError(
        "it is an archive, as .npz and .pt files are; save the array with numpy.save or "
        "safetensors");
  }
  if (start.starts_with("version https://git-lfs")) {
    throw InputError("it is only a Git LFS pointer; run `git lfs pull`");
  }
  throw InputError(start.empty() ? "it is empty" : "it is neither a .npy nor a .safetensors file");
}

void require_whole(const Layout& layout) {
  std::uint64_t bytes = layout.type->bytes;
  for (const std::uint64_t extent : layout.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) throw InputError("its header is damaged");
  }
  if (bytes == layout.bytes) return;
  throw InputError(fmt::format("it is {}: {} of {} takes {} bytes, and it has {}",
                               bytes > layout.bytes ? "cut short" : "damaged",
                               show_shape(layout.shape), layout.type->name, bytes, layout.bytes));
}

std::string in_row_major(const std::string& bytes, const Shape& shape, std::uint64_t size) {
  std::string turned(bytes.size(), 0);
  for (std::uint64_t from = 0; from < bytes.size() / size; ++from) {
    std::uint64_t rest = from, to = 0;
    for (const std::uint64_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&turned[to * size], &bytes[from * size], size);
  }
  return turned;
}

std::string narrowed(const std::string& floats, const ElementType& type) {
  const std::uint64_t count = floats.size() / sizeof(float);
  std::string bytes(count * type.bytes, 0);
  for (std::uint64_t i = 0; i < count; ++i) {
    float value = 0;
    std::memcpy(&value, &floats[i * sizeof value], sizeof value);
    const std::uint64_t bits = float_bits(value, type);
    if (real_value(bits, type) != value && !std::isnan(value)) {
      throw InputError(fmt::format(
          "it holds f32 values such as {}, which {} cannot; round them first", value, type.name));
    }
    std::memcpy(&bytes[i * type.bytes], &bits, type.bytes);
  }
  return bytes;
}

Tensor read_elements(const OpenFile& file, const Layout& layout, const ElementType& type,
                     std::uint64_t most_bytes) {
  const bool widened = numpy_lacks(type) && layout.type->code == GPUHOST_F32;
  if (layout.type->code != type.code && !widened) {
    throw InputError(fmt::format("it holds {}, and the buffer is of {}; convert it before saving",
                                 layout.type->name, type.name));
  }
  require_whole(layout);
  if (layout.bytes > most_bytes / (layout.column_major || widened ? 2 : 1)) throw std::bad_alloc();
  std::string bytes = file.read_at(layout.offset, layout.bytes);
  if (bytes.size() != layout.bytes) throw InputError("it shrank while it was being read");
  const std::uint32_t size = layout.type->bytes;
  for (auto element = bytes.begin(); layout.big_endian && element != bytes.end(); element += size) {
    std::reverse(element, element + size);
  }
  if (layout.column_major) bytes = in_row_major(bytes, layout.shape, size);
  if (type.code == GPUHOST_BOOL && bytes.find_first_not_of("\0\1", 0, 2) != std::string::npos) {
    throw InputError("it is damaged: a bool is neither 0 nor 1");
  }
  return {layout.shape, widened ? narrowed(bytes, type) : std::move(bytes)};
}

}  // namespace

std::string show_shape(const Shape& shape) {
  std::vector<std::string> extents(shape.size());
  std::ranges::transform(shape, extents.begin(), [](std::uint64_t n) { return std::to_string(n); });
  return "[" + join(extents, ", ") + "]";
}

std::string read_header(const OpenFile& file, std::uint64_t offset, std::uint64_t length_bytes) {
  constexpr std::uint64_t longest = 100'000'000;  // the safetensors library's own limit
  const std::string field = file.read_at(offset, length_bytes);
  std::uint64_t length = 0;
  std::memcpy(&length, field.data(), field.size());
  if (length > longest) throw InputError("its header is damaged");
  if (offset + length_bytes + length > file.size())
    throw InputError("it is cut short, in its header");
  return file.read_at(offset + length_bytes, length);
}

Tensor read_tensor(const std::string& path, const TensorName& name, const ElementType& type,
                   std::uint64_t most_bytes) {
  const OpenFile file(path, O_RDONLY | O_NONBLOCK);  // opening a pipe would wait
  try {
    return read_elements(file, read_layout(file, name, type), type, most_bytes);
  } catch (const std::bad_alloc&) {
    throw InputError(fmt::format("{}: at {}, it is too large for the memory that is available",
                                 printable(path), show_bytes(file.size())));
  } catch (const FileError&) {
    throw;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", printable(path), error.what()));
  }
}

}  // namespace gpuhost::tensors
