#include "worker/checks/poison_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "device/failure.hpp"

namespace gpuhost::worker {
namespace {

// Allow::sparse belongs to the C++ SDK, so a plugin that draws its own inputs, as Python does, is
// not told of it.
const char* sparse_remedy(Buffers& buffers) {
  return std::ranges::any_of(buffers.all(),
                             [](const Buffer& one) { return one.fill == GPUHOST_FILL_DRAWN; })
             ? ""
             : "if that is meant, give it Allow::sparse";
}

device::Scan scan_for_poison(const Buffer& buffer, std::int64_t turn) {
  return {buffer.region().data, buffer.handle.count, buffer.type.bytes,
          poison_bits(buffer.type, turn), !buffer.is_sparse()};
}

// For types in which poison is no right answer.
void refuse_invalid_values(Buffers& buffers, const Buffer& buffer, std::int64_t turn) {
  const ElementType& type = buffer.type;
  device::Scan scan = scan_for_poison(buffer, turn);
  if (!type.is_float) {
    scan.any_of = 0xfe;
  } else if ((buffer.flags & GPUHOST_BUFFER_NON_FINITE) == 0) {
    scan.all_of = detail::non_finite_mask(type.format());
  }
  const device::Matches bad = buffer.memory->scan(scan);
  if (bad.count == 0) return;

  std::uint64_t bits = 0;
  buffer.memory->download(&bits, {buffer.region().data + bad.first * type.bytes, type.bytes});
  const auto fail = [&](const char* fault, const char* kind, const char* remedy) {
    std::string extent = fmt::format("{} of {} are {}", bad.count, buffer.handle.count, kind);
    if (buffer.handle.count == 1) extent.clear();
    if (*remedy != '\0') extent += (extent.empty() ? "" : "; ") + std::string(remedy);
    throw device::CaseFailure(Status::wrong, fmt::format("{} {}", buffer.element(bad.first), fault),
                              extent);
  };
  if (bits == scan.poison) fail("was never written", "unwritten", sparse_remedy(buffers));
  if (!type.is_float) fail("is a bool that is neither 0 nor 1", "invalid", "");
  fail(std::isnan(real_value(bits, type)) ? "is NaN" : "is infinite", "not finite",
       "if that is right, give it Allow::non_finite");
}

}  // namespace

void PoisonCheck::run(std::int64_t turn, bool new_results) {
  for (const Buffer& buffer : buffers_.all()) {
    if (!buffer.is_result()) continue;
    if (buffer.type.is_float || buffer.type.code == GPUHOST_BOOL) {
      if (new_results) refuse_invalid_values(buffers_, buffer, turn);
    } else if (buffer.role == GPUHOST_OUTPUT && !buffer.is_sparse()) {
      follow_integers(buffer, turn, new_results);
    }
  }
}

void PoisonCheck::follow_integers(const Buffer& buffer, std::int64_t turn, bool new_results) {
  const auto scan_among = [&](const device::Allocation& bits) {
    device::Scan scan = scan_for_poison(buffer, turn);
    scan.suspects = reinterpret_cast<std::uint32_t*>(bits.region.data);
    return buffer.memory->scan(scan);
  };
  Suspects& suspects = suspects_[&buffer];
  device::Matches left = suspects.bits.owner ? scan_among(suspects.bits) : device::Matches{};
  if (left.count == 0 && new_results && scan_among({}).count != 0) {
    suspects = {
        memory_.allocate_apart(*buffer.memory, device::round_up(buffer.handle.count, 32) / 8)};
    buffer.memory->set_pattern(suspects.bits.region, UINT64_MAX);
    left = scan_among(suspects.bits);
  }
  if (left.count == 0) {
    suspects_.erase(&buffer);
    return;
  }
  suspects.first = left.first;
  ++suspects.launches;
  // An element is called unwritten once it has matched so many bits of poison that random results
  // would do so, in any element, only once in 2^24 cases.
  const std::uint64_t enough_bits = 24 + std::bit_width(buffer.handle.count);
  if (suspects.launches > 1 && suspects.launches * 8 * buffer.type.bytes >= enough_bits) {
    throw device::CaseFailure(Status::wrong, buffer.element(left.first) + " was never written",
                              sparse_remedy(buffers_));
  }
}

std::optional<std::string> PoisonCheck::surely_unwritten() const {
  for (const auto& [buffer, suspects] : suspects_) {
    if (buffer->type.bytes >= 4) return buffer->element(suspects.first);
  }
  return std::nullopt;
}

}  // namespace gpuhost::worker
