#include "worker/buffers/input_trials.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "device/cpu/host_memory.hpp"
#include "worker/buffers/fills.hpp"

namespace gpuhost::worker {
namespace {

using protocol::InputTrial;
using Contents = std::optional<std::vector<std::byte>>;

Contents contents_of(const device::Fill& fill, std::uint64_t count) {
  if (fill.a > fill.b || (fill.kind == GPUHOST_FILL_NONZERO && fill.a == 0 && fill.b == 0))
    return {};
  std::vector<std::byte> bytes(count * fill.type.bytes);
  device::generate(fill, 0, count, bytes.data());
  return bytes;
}

void set_element(std::vector<std::byte>& bytes, const ElementType& type, std::uint64_t index,
                 double value) {
  device::generate({type, GPUHOST_FILL_RAMP, value}, 0, 1, bytes.data() + index * type.bytes);
}

// The part of the fill's range between two shares of it.
device::Fill narrowed(device::Fill fill, double from, double to) {
  const double low = std::lerp(fill.a, fill.b, from), high = std::lerp(fill.a, fill.b, to);
  const bool whole = fill.kind != GPUHOST_FILL_UNIFORM;
  fill.a = whole ? std::ceil(low) : low;
  fill.b = whole ? std::floor(high) : high;
  return fill;
}

// Middling values, but for one near each end of the range.
Contents with_peaks(const device::Fill& fill, std::uint64_t count, bool last) {
  Contents bytes = contents_of(narrowed(fill, 0.25, 0.75), count);
  if (!bytes || count < 2) return {};
  device::Fill ends = fill.kind == GPUHOST_FILL_UNIFORM ? narrowed(fill, 0.01, 0.99) : fill;
  if (fill.kind == GPUHOST_FILL_NONZERO && ends.a == 0) ends.a = 1;
  if (fill.kind == GPUHOST_FILL_NONZERO && ends.b == 0) ends.b = -1;
  set_element(*bytes, fill.type, last ? count - 1 : 0, ends.b);
  set_element(*bytes, fill.type, last ? count - 2 : 1, ends.a);
  return bytes;
}

// Signed values; values offset by 1,000 times their range, which shows cancellation; or values
// scaled by up to 2^±20. A narrow float has neither the digits nor the range for as much.
Contents other_reals(InputTrial trial, device::Fill fill, std::uint64_t count) {
  const bool half = fill.type.bytes < 4;
  fill.kind = GPUHOST_FILL_UNIFORM;
  if (trial == InputTrial::signs) {
    if (fill.a < 0 && fill.b > 0) return {};
    fill.b = std::max(-fill.a, fill.b);
    fill.a = -fill.b;
    return contents_of(fill, count);
  }
  if (trial == InputTrial::offset) {
    const double offset = (half ? 10 : 1000) * (fill.b - fill.a);
    fill.a += offset;
    fill.b += offset;
    return contents_of(fill, count);
  }
  const int octaves = half ? 5 : 20;
  std::vector<std::byte> bytes(count * fill.type.bytes);
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t random = device::scramble(fill.key, i);
    const double value = std::lerp(fill.a, fill.b, static_cast<double>(random >> 11) * 0x1p-53);
    const int exponent = static_cast<int>(random % (2 * octaves + 1)) - octaves;
    set_element(bytes, fill.type, i, std::ldexp(value, exponent));
  }
  return bytes;
}

}  // namespace

bool leaves_range(InputTrial trial) { return trial >= InputTrial::signs; }

Contents trial_values(const protocol::Request& request, const gpuhost_buffer_spec& spec,
                      device::Fill fill) {
  const InputTrial trial = request.trial;
  if (trial == InputTrial::none || !is_random(fill) || fill.kind == GPUHOST_FILL_BITS ||
      fill.type.code == GPUHOST_BOOL) {
    return {};
  }
  if (fill.kind == GPUHOST_FILL_NORMAL) {
    fill = {fill.type, GPUHOST_FILL_UNIFORM, fill.a - 3 * fill.b, fill.a + 3 * fill.b, fill.key};
  }
  if (trial == InputTrial::peaks_last || trial == InputTrial::peaks_first) {
    return with_peaks(fill, spec.count, trial == InputTrial::peaks_last);
  }
  const bool allowed = (spec.flags & GPUHOST_BUFFER_ANY_VALUE) != 0;
  if (!allowed && !request.advisory) return {};
  if (trial == InputTrial::low) return contents_of(narrowed(fill, 0, 0.25), spec.count);
  if (trial == InputTrial::high) return contents_of(narrowed(fill, 0.75, 1), spec.count);

  // Whole numbers may be indices, or chosen to add up exactly.
  if (!allowed && fill.kind != GPUHOST_FILL_UNIFORM) return {};
  if (fill.type.is_float) return other_reals(trial, fill, spec.count);
  if (trial != InputTrial::wide) return {};
  return contents_of({fill.type, GPUHOST_FILL_BITS, 0, 0, fill.key}, spec.count);
}

}  // namespace gpuhost::worker
