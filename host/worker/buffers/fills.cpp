#include "worker/buffers/fills.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "device/cpu/machine.hpp"
#include "worker/buffers/buffer.hpp"

namespace gpuhost::worker {
namespace {

device::Fill default_fill(device::Fill fill) {
  if (fill.type.code == GPUHOST_BOOL) return {fill.type, GPUHOST_FILL_INTEGERS, 0, 1, fill.key};
  fill.kind = fill.type.is_float ? GPUHOST_FILL_UNIFORM : GPUHOST_FILL_NONZERO;
  fill.b = fill.type.is_float ? 1 : 100;
  fill.a = fill.type.is_signed ? -fill.b : 1;
  return fill;
}

void require_values(const gpuhost_buffer_spec& spec, const device::Fill& fill) {
  const bool ramp = fill.kind == GPUHOST_FILL_RAMP;
  if (std::isnan(fill.a) || !std::isfinite(fill.b) || (!ramp && !std::isfinite(fill.b - fill.a))) {
    refuse(spec, "has a fill that is not finite");
  }
  if (fill.kind == GPUHOST_FILL_NORMAL) {
    if (!fill.type.is_float) refuse(spec, "holds no floats, so it cannot have a normal fill");
    if (fill.b < 0) refuse(spec, "has a normal fill whose deviation is negative");
    return;
  }
  if (!fill.type.is_float || (!ramp && fill.kind != GPUHOST_FILL_UNIFORM)) {
    const auto whole = [](double x) { return x == std::floor(x) && std::fabs(x) <= 0x1p61; };
    if (!whole(fill.a) || !whole(fill.b)) refuse(spec, "needs a fill of whole numbers within 2^61");
  }
  if (!ramp &&
      (fill.a > fill.b || (fill.kind == GPUHOST_FILL_NONZERO && fill.a == 0 && fill.b == 0))) {
    refuse(spec, fmt::format("has a fill from {} to {}, which holds no value", fill.a, fill.b));
  }
}

std::pair<double, double> range_of(const ElementType& type) {
  if (type.code == GPUHOST_BOOL) return {0, 1};
  if (type.is_float) return {-type.format().largest, type.format().largest};
  const auto half = static_cast<double>(type.sign_bit());
  return type.is_signed ? std::pair(-half, half - 1) : std::pair(0.0, 2 * half - 1);
}

// A normal fill is taken to three deviations; what lies beyond those may be clipped.
std::pair<double, double> range_of(const device::Fill& fill, std::uint64_t count) {
  if (fill.kind == GPUHOST_FILL_NORMAL) return {fill.a - 3 * fill.b, fill.a + 3 * fill.b};
  if (fill.kind != GPUHOST_FILL_RAMP) return {fill.a, fill.b};
  const double last = fill.a + fill.b * static_cast<double>(std::max<std::uint64_t>(count, 1) - 1);
  return {std::min(fill.a, last), std::max(fill.a, last)};
}

void require_fit(const gpuhost_buffer_spec& spec, const device::Fill& fill) {
  const ElementType& type = fill.type;
  const bool wraps = fill.kind == GPUHOST_FILL_RAMP && !type.is_float && type.code != GPUHOST_BOOL;
  const bool may_overflow = type.is_float && type.format().has_infinity &&
                            (std::isinf(fill.a) || (spec.flags & GPUHOST_BUFFER_NON_FINITE) != 0);
  if (wraps || may_overflow) return;
  const auto [low, high] = range_of(fill, spec.count);
  const auto [least, most] = range_of(type);
  if (low < least || high > most) {
    refuse(spec, fmt::format("has a fill from {} to {}, but {} holds {} to {}", low, high,
                             type.name, least, most));
  }
  if (type.is_float && low != high &&
      real_value(float_bits(low, type), type) == real_value(float_bits(high, type), type)) {
    refuse(spec, fmt::format("has a fill from {} to {}, all of which is one value in {}", low, high,
                             type.name));
  }
}

std::string locate_file(const gpuhost_buffer_spec& spec, const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::path given = text_of(spec.path), beside = folder / given;
  if (given.empty()) refuse(spec, "is to be filled from a file, and none is named");
  std::error_code error;
  if (!fs::exists(given, error)) return beside;
  if (fs::exists(beside, error) && !fs::equivalent(given, beside, error)) {
    refuse(spec, fmt::format("is to be filled from {}, which is both in the working folder and in "
                             "{}; give its whole path",
                             given.string(), folder));
  }
  return fs::absolute(given);
}

}  // namespace

device::Fill resolve_fill(const gpuhost_buffer_spec& spec, const ElementType& type,
                          std::uint64_t seed) {
  device::Fill fill{type, spec.fill, spec.a, spec.b, device::scramble(hash_bytes(spec.name), seed)};
  const bool any_bool = fill.kind == GPUHOST_FILL_BITS && type.code == GPUHOST_BOOL;
  if (fill.kind == GPUHOST_FILL_DEFAULT || any_bool) return default_fill(fill);
  if (fill.kind == GPUHOST_FILL_BITS) {
    if (type.is_float) refuse(spec, "holds floats, so it cannot be filled with random bits");
    return fill;
  }
  if (fill.kind == GPUHOST_FILL_UNIFORM && !type.is_float) fill.kind = GPUHOST_FILL_INTEGERS;
  require_values(spec, fill);
  require_fit(spec, fill);
  return fill;
}

bool is_random(const device::Fill& fill) {
  if (fill.kind == GPUHOST_FILL_NORMAL) return fill.b != 0;
  return fill.kind == GPUHOST_FILL_BITS || (fill.kind != GPUHOST_FILL_RAMP && fill.a != fill.b);
}

FileContents read_fill(const gpuhost_buffer_spec& spec, const ElementType& type,
                       const std::string& folder) {
  FileContents contents{.record = {spec.name, locate_file(spec, folder)}};
  const bool named = spec.tensor != nullptr;
  try {
    contents.tensor =
        tensors::read_tensor(contents.record.path, {named ? spec.tensor : spec.name, named}, type,
                             device::available_host_bytes());
  } catch (const InputError& error) {
    refuse(spec, fmt::format("cannot be filled: {}", error.what()));
  }
  const tensors::Shape &found = contents.tensor.shape, wanted = shape_of(spec);
  const bool fits =
      spec.rank != 0 ? found == wanted
                     : spec.count == 0 || spec.count * type.bytes == contents.tensor.bytes.size();
  if (!fits) {
    refuse(spec,
           fmt::format("has the shape {}, but {} has {}",
                       tensors::show_shape(spec.rank != 0 ? wanted : tensors::Shape{spec.count}),
                       contents.record.path, tensors::show_shape(found)));
  }
  contents.record.hash = hash_text(contents.tensor.bytes);
  return contents;
}

}  // namespace gpuhost::worker
