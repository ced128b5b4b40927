#include "worker/checks/draw_check.hpp"

#include <algorithm>
#include <utility>

#include "core/strings.hpp"
#include "worker/checks/verifier.hpp"

namespace gpuhost::worker {
namespace {

// Whether these bits are an identity element, such as 0, of a sum, a product, a minimum, a maximum
// or a mask.
bool is_identity(std::uint64_t bits, const ElementType& type) {
  const std::uint64_t sign = type.sign_bit(), size = bits & (sign - 1);
  if (!type.is_float) return bits == 1 || size == 0 || size == sign - 1;
  return size == 0 || size == float_bits(1, type) ||
         size >= detail::non_finite_mask(type.format()) - 1;
}

std::string what_was_new(const Draw& draw, const PluginCase& plugin) {
  if (draw.is_signed) return "the inputs had negative values, which the problem's own lack";
  if (draw.variation == Variation::carried_state)
    return "it was the second of two calls, and the model carries state from one to the next";
  if (draw.variation != Variation::none)
    return "the model's weights that start as ones or zeros had other values, which the solution "
           "ignores or lacks";
  if (plugin.plan.tests_problem)
    return "the inputs were new, so look for what an earlier launch kept";
  return stale_inputs_advice(plugin.is_interpreted());
}

}  // namespace

std::string stale_inputs_advice(bool in_python) {
  if (in_python) {
    return "the inputs were new, so look for what an earlier launch kept, or if that is meant, "
           "mark the input gpuhost.constant or set inputs = \"fixed\"";
  }
  return "the inputs were new, so look for what setup, reset or an earlier launch kept, and move "
         "that work to launch or verify; or mark the input Draw::once, call "
         "plugin.fresh_inputs(false) or set inputs = \"fixed\"";
}

DrawCheck::DrawCheck(PluginCase& plugin, bool& verify_writes)
    : digests(plugin.buffers),
      plugin_(plugin),
      poison_(plugin.memory, plugin.buffers),
      verify_writes_(verify_writes) {}

// A launch may rightly leave its results as it found them: a count that stays 0, or sorted keys. So
// reset has written an answer only if it wrote anything but one identity element to a buffer.
bool DrawCheck::reset_wrote_an_answer(std::int64_t turn) {
  return std::ranges::any_of(plugin_.buffers.all(), [&](Buffer& buffer) {
    if (!buffer.is_result()) return false;
    const std::byte* data = plugin_.reader.view(buffer);
    const std::byte* original =
        buffer.role == GPUHOST_IN_OUT ? plugin_.reader.view(buffer, GPUHOST_ORIGINAL) : nullptr;
    const std::uint64_t size = buffer.type.bytes;
    std::optional<std::uint64_t> written;
    for (std::uint64_t i = 0; i < buffer.handle.count; ++i) {
      const std::uint64_t bits = element_bits(data, size, i);
      if (bits ==
          (original != nullptr ? element_bits(original, size, i) : poison_bits(buffer.type, turn)))
        continue;
      if (bits != written.value_or(bits) || !is_identity(bits, buffer.type)) return true;
      written = bits;
    }
    return false;
  });
}

bool DrawCheck::check(const Draw& draw, std::uint64_t results) {
  last_verified_.reset();
  const bool untouched = std::exchange(after_reset_, std::nullopt) == results;
  const bool made_by_reset =
      untouched && innocent_reset_ != results && reset_wrote_an_answer(draw.turn);

  const bool is_new = !verified.contains(results);
  if (is_new) digests.check_large_inputs();
  if (!plugin_.plan.sanitized) poison_.run(draw.turn, is_new);
  if (is_new && !verify_digested(draw, results)) return false;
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

void DrawCheck::verify(const Draw& draw) {
  const std::optional<device::CaseFailure> failure = judge_results(plugin_);
  if (!failure) return;
  std::vector<std::string> parts{failure->what()};
  if (const auto element = poison_.surely_unwritten())
    parts.insert(parts.begin(), *element + " was never written");
  if (!failure->extent().empty()) parts.push_back(failure->extent());
  if (draw.number != 0 && draw.turn == 1) parts.push_back(what_was_new(draw, plugin_));
  throw device::CaseFailure(Status::wrong, parts[0], join({parts.begin() + 1, parts.end()}, "; "));
}

// Makes sure that verify saw the results that were digested. Work that lands between the two would
// otherwise lend its verdict to a launch that had not done it.
bool DrawCheck::verify_digested(const Draw& draw, std::uint64_t results) {
  if (!verify_writes_) {
    verify(draw);
    verify_writes_ = digests.results_digest() != results;
    return !verify_writes_;
  }
  std::vector<std::pair<device::MemoryRegion, std::vector<std::byte>>> snapshot;
  for (const device::MemoryRegion& result : plugin_.buffers.results())
    snapshot.emplace_back(result, download(*result.memory, result.region));
  if (digests.results_digest() != results) throw late_work();
  verify(draw);
  if (digests.results_digest() == results) return true;

  // Either verify writes to the results, say to sort them, or late work has landed by now. So the
  // digested results are put back and shown to verify again. Only in the first case do they pass.
  for (const auto& [result, bytes] : snapshot) result.memory->upload(result.region, bytes.data());
  plugin_.buffers.forget_views();
  if (judge_results(plugin_)) throw late_work();
  return true;
}

}  // namespace gpuhost::worker
