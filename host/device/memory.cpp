#include "device/memory.hpp"

#include <map>

namespace gpuhost::device {

std::vector<std::uint64_t> digests_of(const std::vector<MemoryRegion>& regions) {
  std::map<Memory*, std::vector<std::size_t>> by_memory;
  for (std::size_t i = 0; i < regions.size(); ++i) by_memory[regions[i].memory].push_back(i);
  std::vector<std::uint64_t> digests(regions.size());
  for (const auto& [memory, indices] : by_memory) {
    std::vector<Region> its_own;
    for (const std::size_t i : indices) its_own.push_back(regions[i].region);
    const std::vector<std::uint64_t> found = memory->digest(its_own);
    for (std::size_t k = 0; k < indices.size(); ++k) digests[indices[k]] = found[k];
  }
  return digests;
}

}  // namespace gpuhost::device
