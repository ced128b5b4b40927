// What Linux says about the processor and its memory.
#pragma once

#include <cstdint>
#include <string>

namespace gpuhost::device {

std::string cpu_name();
std::uint64_t last_level_cache_bytes();
std::uint64_t total_host_bytes();
// The same, within the limits of this process's control groups.
std::uint64_t usable_host_bytes();

// Free for this process to use, within the limits of its control groups.
std::uint64_t available_host_bytes();

// The pages of files that one NUMA node holds, by its report in `nodes_folder`.
std::uint64_t page_cache_bytes(const std::string& nodes_folder, int node);

}  // namespace gpuhost::device
