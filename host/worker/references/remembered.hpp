#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace gpuhost::worker {

// The bytes that a plugin asked a worker to remember, for the variants that follow.
class Remembered {
 public:
  const std::vector<std::byte>* find(const std::string& key) const {
    const auto newest = std::find_if(entries_.rbegin(), entries_.rend(),
                                     [&](const Entry& entry) { return entry.key == key; });
    return newest == entries_.rend() ? nullptr : &newest->bytes;
  }

  void add(const std::string& key, const void* data, std::uint64_t size) {
    std::vector<std::byte> bytes;
    bytes.reserve(size + 1);  // so that an empty one has an address too
    bytes.assign(static_cast<const std::byte*>(data), static_cast<const std::byte*>(data) + size);
    entries_.push_back({key, std::move(bytes)});
    total_ += size;
  }

  // Drops the newest, as far as their keys start with `prefix`.
  void forget(const std::string& prefix) {
    while (!entries_.empty() && entries_.back().key.starts_with(prefix)) {
      total_ -= entries_.back().bytes.size();
      entries_.pop_back();
    }
  }

  // Between cases. The variants of a point run one after another, so only the newest matter: at
  // least one for each of the two usual draws.
  void trim() {
    constexpr std::size_t most_entries = 32;
    constexpr std::uint64_t most_bytes = 1 << 30;
    while (entries_.size() > most_entries || (total_ > most_bytes && entries_.size() > 2)) {
      total_ -= entries_.front().bytes.size();
      entries_.pop_front();
    }
  }

 private:
  struct Entry {
    std::string key;
    std::vector<std::byte> bytes;
  };
  std::deque<Entry> entries_;
  std::uint64_t total_ = 0;
};

}  // namespace gpuhost::worker
