#include "worker/checks/poison_check.hpp"

#include <fmt/core.h>

#include "device/failure.hpp"

namespace gpuhost::worker {
namespace {

constexpr std::uint64_t scan_chunk = 1 << 18;
constexpr std::size_t most_kept = 2048;  // of each chunk

struct Matches {
  std::vector<std::uint64_t> indices;
  std::uint64_t count = 0;
};

template <class Word, class Test>
void match_words(const std::byte* data, std::uint64_t first, std::uint64_t last, const Test& test,
                 Matches& matches) {
  const auto* words = reinterpret_cast<const Word*>(data);
  for (std::uint64_t i = first; i < last; ++i) {
    if (test(words[i]) && matches.count++ < most_kept) matches.indices.push_back(i);
  }
}

template <class Test>
Matches match(device::ThreadPool& pool, const Buffer& buffer, const std::byte* data,
              const Test& test) {
  std::vector<Matches> parts(buffer.handle.count / scan_chunk + 1);
  const std::uint64_t size = buffer.type.bytes;
  pool.run_chunks(buffer.handle.count, scan_chunk, [&](std::uint64_t first, std::uint64_t last) {
    Matches& part = parts[first / scan_chunk];
    if (size == 1) match_words<std::uint8_t>(data, first, last, test, part);
    if (size == 2) match_words<std::uint16_t>(data, first, last, test, part);
    if (size == 4) match_words<std::uint32_t>(data, first, last, test, part);
    if (size == 8) match_words<std::uint64_t>(data, first, last, test, part);
  });
  Matches all;
  for (const Matches& part : parts) {
    all.indices.insert(all.indices.end(), part.indices.begin(), part.indices.end());
    all.count += part.count;
  }
  return all;
}

}  // namespace

void PoisonCheck::run(std::int64_t turn, bool new_results) {
  for (Buffer& buffer : buffers_.all()) {
    if (!buffer.is_result()) continue;
    if (buffer.type.is_float) {
      if (new_results) scan_floats(buffer);
    } else if (buffer.role == GPUHOST_OUTPUT && !buffer.is_sparse()) {
      follow_integers(buffer, turn, new_results);
    }
  }
}

void PoisonCheck::scan_floats(Buffer& buffer) {
  const std::uint64_t poison = poison_bits(buffer.type, 0), exponent = buffer.type.exponent_mask;
  const bool poison_allowed = buffer.is_sparse();
  const bool others_allowed = (buffer.flags & GPUHOST_BUFFER_NON_FINITE) != 0;
  const std::byte* data = reader_.view(buffer);
  const Matches bad = match(pool_, buffer, data, [=](std::uint64_t bits) {
    return (bits & exponent) == exponent && !(bits == poison ? poison_allowed : others_allowed);
  });
  if (bad.count == 0) return;

  const std::uint64_t bits = element_bits(data, buffer.type.bytes, bad.indices[0]);
  const bool is_nan = (bits & (exponent - 1) & ~exponent) != 0;
  const char* fault = bits == poison ? "was never written" : is_nan ? "is NaN" : "is infinite";
  const std::string extent = fmt::format("{} of {} are {}", bad.count, buffer.handle.count,
                                         bits == poison ? "unwritten" : "not finite");
  throw device::CaseFailure(Status::wrong,
                            fmt::format("{}[{}] {}", buffer.name, bad.indices[0], fault),
                            buffer.handle.count > 1 ? extent : "");
}

void PoisonCheck::follow_integers(Buffer& buffer, std::int64_t turn, bool new_results) {
  if (!new_results && !suspects_.contains(&buffer)) return;
  const std::uint64_t poison = poison_bits(buffer.type, turn), size = buffer.type.bytes;
  const std::byte* data = reader_.view(buffer);
  auto& [indices, launches] = suspects_[&buffer];
  std::erase_if(indices, [=](std::uint64_t i) { return element_bits(data, size, i) != poison; });
  if (indices.empty() && new_results) {
    indices =
        match(pool_, buffer, data, [=](std::uint64_t bits) { return bits == poison; }).indices;
    launches = 0;
  }
  if (indices.empty()) {
    suspects_.erase(&buffer);
    return;
  }
  ++launches;
  if (launches > 1 && launches * size >= 8) {  // 64 bits do not all match by chance
    throw device::CaseFailure(Status::wrong,
                              fmt::format("{}[{}] was never written", buffer.name, indices[0]));
  }
}

std::string PoisonCheck::explain(const std::string& message) const {
  for (const auto& [buffer, suspects] : suspects_) {
    if (buffer->type.bytes < 4) continue;
    const std::string element = fmt::format("{}[{}]", buffer->name, suspects.indices[0]);
    return element + " was never written" +
           (message.starts_with(element) ? message.substr(element.size()) : ": " + message);
  }
  return message;
}

}  // namespace gpuhost::worker
