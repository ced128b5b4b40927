// Typed handles to the buffers that the host lends.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "gpuhost/abi.h"
#include "gpuhost/sdk/elements.hpp"
#include "gpuhost/sdk/failure.hpp"
#include "gpuhost/sdk/host.hpp"

namespace gpuhost {

// A count of elements, or up to eight extents in braces such as {rows, cols}, the last varying
// fastest. Messages then name an element as c[17, 203]. Another buffer's shape() serves too.
class BufferShape {
 public:
  template <class... Extents,
            class = std::enable_if_t<(std::is_convertible_v<const Extents&, std::size_t> && ...)>>
  BufferShape(const Extents&... extents)
      : extents_{static_cast<uint64_t>(static_cast<std::size_t>(extents))...} {}
  BufferShape(std::vector<uint64_t> extents) : extents_(std::move(extents)) {}

  const std::vector<uint64_t>& extents() const { return extents_; }
  std::size_t count() const {
    if (extents_.size() < 2) return extents_.empty() ? 0 : extents_[0];
    std::size_t elements = 1;
    for (const uint64_t extent : extents_) elements = product(elements, extent);
    return elements;
  }

 private:
  std::vector<uint64_t> extents_;
};

// ---- Options, given in any order after a buffer's shape ----

// With no fill, an input holds floats in [-1, 1], non-zero integers within 100 of 0, or any bool.
// A std::vector<T> (of uint8_t for bool) gives the values themselves. Random values depend only on
// the run's seed, the buffer's name, the draw and the index, so all variants see the same.
//
// A fill must fit its type, or the case is an error: integers(0, 300) does not fit uint8_t. A
// normal fill must fit to three deviations, and is clipped beyond the type's range. Integer ramps
// wrap, and an input with Allow::non_finite may overflow.
struct Fill {
  uint32_t kind;
  double a, b;
};
inline Fill uniform(double low, double high) { return {GPUHOST_FILL_UNIFORM, low, high}; }
inline Fill normal(double mean = 0, double deviation = 1) {
  return {GPUHOST_FILL_NORMAL, mean, deviation};
}
inline Fill integers(double low, double high) { return {GPUHOST_FILL_INTEGERS, low, high}; }
inline Fill nonzero_integers(double low, double high) { return {GPUHOST_FILL_NONZERO, low, high}; }
inline Fill ramp(double first, double step = 1) { return {GPUHOST_FILL_RAMP, first, step}; }
inline Fill constant(double value) { return ramp(value, 0); }
inline Fill random_bits() { return {GPUHOST_FILL_BITS, 0, 0}; }

// A .npy file, or one tensor of a .safetensors file: by default that of the buffer's name, or the
// only one. In place of a shape, it gives the buffer the file's. The types must match; but NumPy
// has no bf16 or 8-bit floats, so f32 serves for those if every value fits exactly. A relative path
// starts from the scenario's folder or the working folder. The values are never drawn again.
struct FileFill {
  std::string path, tensor;
};
inline FileFill from_file(std::string path, std::string tensor = "") {
  return {std::move(path), std::move(tensor)};
}

namespace detail {
// Deduced, so that extents in braces are never taken for a file.
template <class File>
using IfFile = std::enable_if_t<std::is_same_v<File, FileFill>>;
}  // namespace detail

// The last two are host memory.
enum class Space : uint32_t {
  device = GPUHOST_SPACE_DEVICE,
  pinned = GPUHOST_SPACE_PINNED,
  pageable = GPUHOST_SPACE_PAGEABLE,
};

enum class Allow : uint32_t {
  sparse = GPUHOST_BUFFER_SPARSE,          // only part of the output is meant to be written
  non_finite = GPUHOST_BUFFER_NON_FINITE,  // NaN and infinity can be right answers
  any_value = GPUHOST_BUFFER_ANY_VALUE,    // `gpuhost check` may fill this input with any numbers
};

// For an input that keeps its first values even where the others are fresh, such as weights.
enum class Draw : uint32_t { once = GPUHOST_BUFFER_FIXED };

// Elements in host memory, valid until the current callback returns.
template <class T>
class View {
 public:
  View(const T* data, std::size_t size) : data_(data), size_(size) {}
  const T& operator[](std::size_t index) const { return data_[index]; }
  const T* data() const { return data_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  std::size_t size() const { return size_; }
  // The first `count` elements, or all if there are fewer.
  View first(std::size_t count) const { return {data_, count < size_ ? count : size_}; }

 private:
  const T* data_;
  std::size_t size_;
};

// What all five roles below share. The memory is the host's, and lasts as long as the experiment.
template <class T>
class Buffer {
 public:
  // The address in the buffer's own space, for kernels. It is aligned to 256 bytes.
  T* data() const { return static_cast<T*>(buffer_->data); }
  std::size_t size() const { return buffer_->count; }
  std::size_t bytes() const { return size() * sizeof(T); }
  const char* name() const { return buffer_->name; }
  // Its extents, which for a buffer that was given a count is that alone.
  std::vector<uint64_t> shape() const {
    if (buffer_->rank == 0) return {size()};
    return {buffer_->shape, buffer_->shape + buffer_->rank};
  }
  const gpuhost_buffer* abi() const { return buffer_; }

  // The present contents, in host memory. Any thread may call it, but not during launch().
  View<T> host() const { return view(GPUHOST_CURRENT); }

  // Copies part of the present contents. Any thread may call it, and for a large seeded input it
  // is much faster than host().
  void copy(std::size_t first, std::size_t count, T* destination) const {
    if (host_->copy(host_, buffer_, GPUHOST_CURRENT, first, count, destination) != GPUHOST_OK) {
      throw Failure(GPUHOST_ERROR, std::string("cannot read ") + name());
    }
  }

 protected:
  template <class... Options>
  Buffer(uint32_t role, const Setup& setup, const char* name, const BufferShape& shape,
         const Options&... options)
      : host_(setup.abi()) {
    gpuhost_buffer_spec spec{};
    spec.struct_size = sizeof spec;
    spec.role = role;
    spec.name = name;
    spec.count = shape.count();
    spec.shape = shape.extents().data();
    spec.rank = shape.extents().size() > 1 ? static_cast<uint32_t>(shape.extents().size()) : 0;
    spec.type = Element<T>::type;
    (apply(spec, options), ...);
    buffer_ = host_->lend(host_, &spec);
    if (buffer_ == nullptr) throw Failure(GPUHOST_ERROR, std::string("cannot borrow ") + name);
  }

  View<T> view(uint32_t when) const {
    const void* contents = host_->view(host_, buffer_, when);
    if (contents == nullptr) throw Failure(GPUHOST_ERROR, std::string("cannot read ") + name());
    return {static_cast<const T*>(contents), size()};
  }

 private:
  static void apply(gpuhost_buffer_spec& spec, Space space) {
    spec.space = static_cast<uint32_t>(space);
  }
  static void apply(gpuhost_buffer_spec& spec, Allow flag) {
    spec.flags |= static_cast<uint32_t>(flag);
  }
  static void apply(gpuhost_buffer_spec& spec, Draw flag) {
    spec.flags |= static_cast<uint32_t>(flag);
  }
  static void apply(gpuhost_buffer_spec& spec, const Fill& fill) {
    spec.fill = fill.kind;
    spec.a = fill.a;
    spec.b = fill.b;
  }
  static void apply(gpuhost_buffer_spec& spec, const FileFill& file) {
    spec.fill = GPUHOST_FILL_FILE;
    spec.path = file.path.c_str();
    spec.tensor = file.tensor.empty() ? nullptr : file.tensor.c_str();
  }
  static void apply(gpuhost_buffer_spec& spec, const std::vector<T>& values) {
    apply_values(spec, values);
  }
  // Booleans are given as bytes, since std::vector<bool> packs its bits.
  template <class U = T, class = std::enable_if_t<std::is_same_v<U, bool>>>
  static void apply(gpuhost_buffer_spec& spec, const std::vector<uint8_t>& values) {
    apply_values(spec, values);
  }
  template <class Value>
  static void apply_values(gpuhost_buffer_spec& spec, const std::vector<Value>& values) {
    static_assert(!std::is_same_v<Value, bool>, "give booleans as a std::vector<uint8_t>");
    if (values.size() != spec.count) {
      throw Failure(GPUHOST_ERROR, std::string(spec.name) + " has " + std::to_string(spec.count) +
                                       " elements, but was given " + std::to_string(values.size()));
    }
    spec.fill = GPUHOST_FILL_DATA;
    spec.data = values.data();
  }

  const gpuhost_host* host_;
  const gpuhost_buffer* buffer_ = nullptr;
};

// Read by the launch, and proved unchanged. Seeded random unless given other contents.
template <class T>
struct Input : Buffer<T> {
  template <class... Options>
  Input(const Setup& setup, const char* name, const BufferShape& shape, const Options&... options)
      : Buffer<T>(GPUHOST_INPUT, setup, name, shape, options...) {}
  template <class File, class... Options, class = detail::IfFile<File>>
  Input(const Setup& setup, const char* name, const File& file, const Options&... options)
      : Input(setup, name, 0, file, options...) {}
  const T* data() const { return Buffer<T>::data(); }
  // For a constructor that fills the input with a kernel of its own.
  T* writable() const { return Buffer<T>::data(); }
};

// Written by the launch. Poisoned before each one, so that an element left unwritten shows.
template <class T>
struct Output : Buffer<T> {
  template <class... Options>
  Output(const Setup& setup, const char* name, const BufferShape& shape, const Options&... options)
      : Buffer<T>(GPUHOST_OUTPUT, setup, name, shape, options...) {}
};

// Changed in place. Filled like an input, and restored before each launch. With constant(0), it
// suits counters for atomics.
template <class T>
struct InOut : Buffer<T> {
  template <class... Options>
  InOut(const Setup& setup, const char* name, const BufferShape& shape, const Options&... options)
      : Buffer<T>(GPUHOST_IN_OUT, setup, name, shape, options...) {}
  template <class File, class... Options, class = detail::IfFile<File>>
  InOut(const Setup& setup, const char* name, const File& file, const Options&... options)
      : InOut(setup, name, 0, file, options...) {}
  // What the last launch started from, in host memory.
  View<T> original() const { return this->view(GPUHOST_ORIGINAL); }
};

// Temporary storage: zeroed once, and never checked.
template <class T>
struct Scratch : Buffer<T> {
  template <class... Options>
  Scratch(const Setup& setup, const char* name, const BufferShape& shape, const Options&... options)
      : Buffer<T>(GPUHOST_SCRATCH, setup, name, shape, options...) {}
};

// Clock readings and the like, which differ on every launch. Poisoned, and never checked. Read them
// in observe().
template <class T>
struct Measurement : Buffer<T> {
  template <class... Options>
  Measurement(const Setup& setup, const char* name, const BufferShape& shape,
              const Options&... options)
      : Buffer<T>(GPUHOST_MEASUREMENT, setup, name, shape, options...) {}
};

#ifdef GPUHOST_WITH_CUDA
// A copy of device memory that the plugin allocated itself, for verify().
template <class T>
std::vector<T> download(const T* address, std::size_t count) {
  std::vector<T> values(count);
  require(cudaMemcpy(values.data(), address, count * sizeof(T), cudaMemcpyDefault), "a download");
  return values;
}
#endif

}  // namespace gpuhost
