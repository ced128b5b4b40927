#include "device/cpu/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <utility>
#include <vector>

namespace gpuhost::device {
namespace {

// The rest of the first line of `path` that starts with `key`, less any separators.
std::string field(const std::string& path, const std::string& key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    return line.substr(std::min(line.size(), line.find_first_not_of(" \t:", key.size())));
  }
  return "";
}

std::uint64_t number(const std::string& path, const std::string& key = "") {
  return std::strtoull(field(path, key).c_str(), nullptr, 10);
}

// The folders of the control groups that limit this process's memory, each with its limit.
std::vector<std::pair<std::string, std::uint64_t>> memory_limits() {
  std::vector<std::pair<std::string, std::uint64_t>> limits;
  for (std::string group = field("/proc/self/cgroup", "0::"); group.starts_with('/');
       group.resize(group.rfind('/'))) {
    const std::string folder = "/sys/fs/cgroup" + group;
    const std::uint64_t limit = number(folder + "/memory.max");  // "max" reads as 0
    if (limit != 0) limits.emplace_back(folder, limit);
  }
  return limits;
}

}  // namespace

std::string cpu_name() {
  const std::string name = field("/proc/cpuinfo", "model name");
  return name.empty() ? "CPU" : name;
}

std::uint64_t last_level_cache_bytes() {
  std::uint64_t largest = 0;
  for (int index = 0; index < 5; ++index) {
    const std::string folder = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    largest = std::max(largest, number(folder + "/size") * 1024);
  }
  return largest;
}

std::uint64_t total_host_bytes() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

std::uint64_t usable_host_bytes() {
  std::uint64_t usable = total_host_bytes();
  for (const auto& [folder, limit] : memory_limits()) usable = std::min(usable, limit);
  return usable;
}

std::uint64_t available_host_bytes() {
  std::uint64_t available = number("/proc/meminfo", "MemAvailable") * 1024;
  if (available == 0) available = total_host_bytes();
  for (const auto& [folder, limit] : memory_limits()) {
    available =
        std::min(available, limit - std::min(limit, number(folder + "/memory.stat", "anon ")));
  }
  return available;
}

std::uint64_t page_cache_bytes(const std::string& nodes_folder, int node) {
  const std::string path = nodes_folder + "/node" + std::to_string(node) + "/meminfo";
  const std::string label = "Node " + std::to_string(node);
  return (number(path, label + " Active(file)") + number(path, label + " Inactive(file)")) * 1024;
}

}  // namespace gpuhost::device
