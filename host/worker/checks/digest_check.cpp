#include "worker/checks/digest_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/strings.hpp"
#include "device/cpu/host_memory.hpp"
#include "device/failure.hpp"

namespace gpuhost::worker {
namespace {

constexpr std::uint64_t large_input_bytes = 16 << 20;

// Names the damaged element that is nearest to the buffer.
std::string explain_slack(const Buffer& buffer, device::Region slack) {
  const std::vector<std::byte> bytes = device::download(*buffer.memory, slack);
  const bool before = slack.data < buffer.region().data;
  const auto size = static_cast<std::int64_t>(buffer.type.bytes);
  std::int64_t index = 0;
  for (std::uint64_t step = 0; step < slack.bytes; ++step) {
    const std::uint64_t at = before ? slack.bytes - 1 - step : step;
    const std::uint64_t shift = reinterpret_cast<std::uintptr_t>(slack.data + at) % 8 * 8;
    if (bytes[at] == static_cast<std::byte>(buffer.slack_pattern >> shift)) continue;
    const std::int64_t offset = slack.data + at - buffer.region().data;
    index = (before ? offset - size + 1 : offset) / size;
    break;
  }
  return fmt::format("{}[{}] was written, {} of {}, which has {}", buffer.name, index,
                     before ? "before the start" : "past the end", buffer.name,
                     counted(buffer.handle.count, "element"));
}

std::string explain_input(const Buffer& buffer) {
  std::string sentence = fmt::format("the input {} was changed", buffer.name);
  const std::uint64_t size = buffer.type.bytes, chunk = 1 << 20;
  std::vector<std::byte> now(chunk * size), then(chunk * size);
  for (std::uint64_t first = 0; buffer.seeded && first < buffer.handle.count; first += chunk) {
    const std::uint64_t count = std::min(chunk, buffer.handle.count - first);
    buffer.memory->download(now.data(), {buffer.region().data + first * size, count * size});
    device::generate(*buffer.seeded, first, count, then.data());
    const auto differs = std::ranges::mismatch(now, then).in1;
    if (differs == now.end()) continue;
    return fmt::format("{} at {}", sentence,
                       buffer.element(first + (differs - now.begin()) / size));
  }
  return sentence;
}

}  // namespace

device::CaseFailure late_work() {
  return {Status::wrong, "the outputs were still being written after the launch had ended",
          "it must wait for its threads, or enqueue all its work before it returns"};
}

std::uint64_t glance_at(const device::Strided& array) {
  constexpr std::uint64_t steps = 15;
  std::uint64_t seen = 0;
  for (std::uint64_t step = 0; step <= steps && array.count != 0; ++step) {
    seen = device::scramble(seen, array.bits((array.count - 1) * (steps - step) / steps));
  }
  return seen;
}

DigestCheck::DigestCheck(Buffers& buffers) : is_graded_(buffers.plan().tests_problem) {
  std::vector<Item> clobbered;
  for (const Buffer& buffer : buffers.all()) {
    for (const device::Region slack :
         {buffer.storage.slack_before(), buffer.storage.slack_after()}) {
      if (slack.bytes != 0) each_launch_.push_back({&buffer, Kind::slack, slack});
    }
    if (buffer.is_result()) results_.push_back({&buffer, Kind::result, buffer.region()});
    if (buffer.is_clobbered()) clobbered.push_back({&buffer, Kind::input, buffer.start()});
    if (buffer.role == GPUHOST_INPUT) {
      const bool deferred = buffer.region().bytes > large_input_bytes && !buffer.is_redrawn();
      (deferred ? large_inputs_ : each_launch_).push_back({&buffer, Kind::input, buffer.region()});
    }
  }
  // In-outs lead, as they do among the items of each launch, so that both give one digest.
  std::ranges::stable_partition(
      results_, [](const Item& item) { return item.buffer->role == GPUHOST_IN_OUT; });
  // Before any launch, an in-out is an input.
  for (const Item& item : results_) {
    if (item.buffer->role == GPUHOST_IN_OUT) each_launch_.push_back(item);
  }
  for (std::vector<Item>* items : {&each_launch_, &large_inputs_, &clobbered}) {
    const std::vector<std::uint64_t> digests = digests_of(*items);
    for (std::size_t i = 0; i < items->size(); ++i) {
      Item& item = (*items)[i];
      item.digest = digests[i];
      if (item.kind != Kind::slack) inputs_digest_ = device::scramble(inputs_digest_, item.digest);
    }
  }
  for (const Item& item : results_) {
    if (item.buffer->role == GPUHOST_OUTPUT) each_launch_.push_back(item);
  }
}

std::vector<std::uint64_t> DigestCheck::digests_of(const std::vector<Item>& items) {
  std::vector<device::MemoryRegion> regions;
  regions.reserve(items.size());
  for (const Item& item : items) regions.push_back({item.buffer->memory, item.region});
  return device::digests_of(regions);
}

std::uint64_t DigestCheck::compare(std::vector<Item>& items) const {
  const std::vector<std::uint64_t> digests = digests_of(items);
  std::uint64_t results = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    Item& item = items[i];
    if (item.kind == Kind::result) {
      item.digest = digests[i];
      results = device::scramble(results, digests[i]);
    } else if (digests[i] != item.digest) {
      const Buffer& buffer = *item.buffer;
      if (item.kind == Kind::slack)
        throw device::CaseFailure(Status::wrong, explain_slack(buffer, item.region));
      const bool may_clobber = buffer.fill == GPUHOST_FILL_DRAWN && !is_graded_;
      throw device::CaseFailure(Status::wrong, explain_input(buffer),
                                may_clobber ? "if that is meant, name it in clobbers" : "");
    }
  }
  return results;
}

std::uint64_t DigestCheck::glance() const {
  std::uint64_t seen = 0;
  for (const Item& item : results_) {
    const Buffer& buffer = *item.buffer;
    if (!buffer.memory->on_host()) continue;
    seen = device::scramble(seen,
                            glance_at({item.region.data, buffer.handle.count, buffer.type.bytes}));
  }
  return seen;
}

std::uint64_t DigestCheck::after_launch() {
  const std::uint64_t at_once = glance();
  const std::uint64_t digest = compare(each_launch_);
  if (glance() != at_once) throw late_work();
  return digest;
}

void DigestCheck::describe_last_launch(device::Turnover& turnover) const {
  for (const Item& item : each_launch_) {
    turnover.digested.push_back(item.region);
    turnover.verified.push_back(item.digest);
  }
}

void DigestCheck::check_large_inputs() { compare(large_inputs_); }
std::uint64_t DigestCheck::results_digest() { return compare(results_); }

}  // namespace gpuhost::worker
