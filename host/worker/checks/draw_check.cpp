#include "worker/checks/draw_check.hpp"

#include <algorithm>
#include <utility>

namespace gpuhost::worker {
namespace {

// Whether a sum, a product, a minimum, a maximum or a mask might start from these bits.
bool is_starting_value(std::uint64_t bits, const ElementType& type) {
  const std::uint64_t sign = type.sign_bit(), size = bits & (sign - 1);
  if (!type.is_float) return bits == 1 || size == 0 || size == sign - 1;
  return size == 0 || size == float_bits(1, type) ||
         size >= detail::non_finite_mask(type.format()) - 1;
}

}  // namespace

DrawCheck::DrawCheck(Buffers& buffers, BufferReader& reader, bool poisoned)
    : digests(buffers), poison(buffers), buffers_(buffers), reader_(reader), poisoned_(poisoned) {}

// A launch may rightly leave its results as it found them: a count that stays 0, or sorted keys.
bool DrawCheck::reset_wrote_an_answer(std::int64_t turn) {
  return std::ranges::any_of(buffers_.all(), [&](Buffer& buffer) {
    if (!buffer.is_result()) return false;
    const std::byte* data = reader_.view(buffer);
    const std::byte* original =
        buffer.role == GPUHOST_IN_OUT ? reader_.view(buffer, GPUHOST_ORIGINAL) : nullptr;
    const std::uint64_t size = buffer.type.bytes;
    std::optional<std::uint64_t> written;
    for (std::uint64_t i = 0; i < buffer.handle.count; ++i) {
      const std::uint64_t bits = element_bits(data, size, i);
      if (bits ==
          (original != nullptr ? element_bits(original, size, i) : poison_bits(buffer.type, turn)))
        continue;
      if (bits != written.value_or(bits) || !is_starting_value(bits, buffer.type)) return true;
      written = bits;
    }
    return false;
  });
}

bool DrawCheck::check(Verifier& verifier, std::int64_t turn) {
  const std::uint64_t results = std::exchange(digest_, std::nullopt).value_or(0);
  last_verified_.reset();
  const bool untouched = std::exchange(after_reset_, std::nullopt) == results;
  const bool made_by_reset = untouched && innocent_reset_ != results && reset_wrote_an_answer(turn);

  const bool is_new = !verified.contains(results);
  if (is_new) digests.check_large_inputs();
  if (poisoned_) poison.run(turn, is_new);
  if (is_new && !verifier.run(digests, results)) return false;
  if (made_by_reset) {
    throw device::CaseFailure(Status::wrong, "reset had already made the outputs right",
                              "reset is not timed, so that work belongs in launch");
  }
  if (untouched) innocent_reset_ = results;
  verified.insert(results);
  last_verified_ = results;
  ++launches;
  return true;
}

}  // namespace gpuhost::worker
