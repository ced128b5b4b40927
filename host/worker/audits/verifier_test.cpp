#include "worker/audits/verifier_test.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "worker/checks/verifier.hpp"

namespace gpuhost::worker {
namespace {

class DamagedOutput {
 public:
  DamagedOutput(PluginCase& plugin, Buffer& buffer)
      : plugin_(plugin),
        buffer_(buffer),
        size_(buffer.type.bytes),
        sign_(buffer.type.sign_bit()),
        poison_(poison_bits(buffer.type, plugin.buffers.turn())) {
    const std::byte* data = plugin.reader.view(buffer);
    good_.assign(data, data + buffer.region().bytes);
  }

  bool is_all_zero() const {
    for (std::uint64_t i = 0; i < buffer_.handle.count; ++i) {
      if (is_written(i) && (bits(i) & (buffer_.type.is_float ? ~sign_ : ~0ULL)) != 0) return false;
    }
    return true;
  }

  bool passes_zeroed() {
    buffer_.memory->set_pattern(buffer_.region(), 0);
    return passes_then_restore(0, buffer_.handle.count);
  }

  bool passes_corrupted(std::uint64_t index) {
    const std::uint64_t damaged = corrupt(bits(index));
    buffer_.memory->upload({buffer_.region().data + index * size_, size_}, &damaged);
    return passes_then_restore(index, 1);
  }

  // The written element nearest to `start`, going up or down and wrapping; the count if none is.
  std::uint64_t written_from(std::uint64_t start, bool upward) const {
    const std::uint64_t count = buffer_.handle.count;
    for (std::uint64_t step = 0; step < count; ++step) {
      const std::uint64_t index = (upward ? start + step : start + count - step) % count;
      if (is_written(index)) return index;
    }
    return count;
  }

 private:
  std::uint64_t bits(std::uint64_t index) const { return element_bits(good_.data(), size_, index); }
  bool is_written(std::uint64_t index) const {
    return !buffer_.is_sparse() || bits(index) != poison_;
  }

  // An integer is moved by one. A float gets the other sign and about twice the size of the largest
  // in the buffer, which no sound tolerance allows, even where the true value is near zero.
  std::uint64_t corrupt(std::uint64_t value) {
    if (!buffer_.type.is_float) return value ^ 1;
    const std::uint64_t non_finite = detail::non_finite_mask(buffer_.type.format());
    if (largest_ == 0) {
      for (std::uint64_t i = 0; i < buffer_.handle.count; ++i) {
        if ((bits(i) & ~sign_) < non_finite) largest_ = std::max(largest_, bits(i) & ~sign_);
      }
      if (largest_ == 0) largest_ = float_bits(1, buffer_.type);
    }
    const std::uint64_t doubled =
        largest_ + (std::uint64_t{1} << (buffer_.type.format().digits - 1));
    return std::min(doubled, non_finite - 1) | (~value & sign_);
  }

  bool passes_then_restore(std::uint64_t first, std::uint64_t count) {
    const device::Region part{buffer_.region().data + first * size_, count * size_};
    plugin_.buffers.forget_views();
    plugin_.reader.view(buffer_);  // waits for the damage to be done
    const bool passed = accepts(plugin_);
    buffer_.memory->upload(part, good_.data() + first * size_);
    plugin_.buffers.forget_views();
    return passed;
  }

  PluginCase& plugin_;
  Buffer& buffer_;
  std::uint64_t size_, sign_, poison_, largest_ = 0;
  std::vector<std::byte> good_;
};

}  // namespace

std::vector<protocol::MissedFault> test_verifier(PluginCase& plugin) {
  const std::uint64_t seed = plugin.plan.request.seed;
  std::vector<protocol::MissedFault> missed_faults;
  for (Buffer& buffer : plugin.buffers.all()) {
    const std::uint64_t count = buffer.handle.count;
    if (!buffer.is_result() || count == 0) continue;
    DamagedOutput output(plugin, buffer);
    if (!output.is_all_zero() && output.passes_zeroed()) {
      missed_faults.push_back({buffer.name, protocol::Damage::zeros});
    }
    const std::pair<protocol::Damage, std::uint64_t> targets[] = {
        {protocol::Damage::first, output.written_from(0, true)},
        {protocol::Damage::last, output.written_from(count - 1, false)},
        {protocol::Damage::random,
         output.written_from(device::scramble(seed, count) % count, true)}};
    std::set<std::uint64_t> tried{count};
    for (const auto& [which, index] : targets) {
      if (tried.insert(index).second && output.passes_corrupted(index)) {
        missed_faults.push_back({buffer.name, which, index});
      }
    }
  }
  return missed_faults;
}

}  // namespace gpuhost::worker
