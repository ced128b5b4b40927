#include "runner/targets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/strings.hpp"

namespace gpuhost::runner {
namespace {

bool is_number(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

// The digits of a UUID, or of the start of one, with or without its "GPU-" or "MIG-" and in either
// case. Empty for any other text.
std::string uuid_digits(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const bool prefixed = text.starts_with("gpu-") || text.starts_with("mig-");
  if (prefixed) text.erase(0, 4);
  const bool hexadecimal = text.find_first_not_of("0123456789abcdef-") == std::string::npos;
  return hexadecimal && text.size() >= (prefixed ? 1U : 8U) ? text : "";
}

const DeviceRecord& find_gpu(const std::vector<DeviceRecord>& gpus, const std::string& name) {
  const auto matches = [&](const DeviceRecord& gpu) {
    return is_number(name) ? gpu.id == name : uuid_digits(gpu.uuid).starts_with(uuid_digits(name));
  };
  const auto count = std::ranges::count_if(gpus, matches);
  if (count > 1) throw InputError(fmt::format("--device {}: several UUIDs start so", name));
  if (count == 0) {
    throw AbsentDevice(fmt::format("there is no GPU {} among the {} that `gpuhost devices` lists",
                                   name, gpus.size()));
  }
  return *std::ranges::find_if(gpus, matches);
}

std::vector<DeviceRecord> find_gpus(const std::vector<DeviceRecord>& gpus,
                                    const std::string& names) {
  std::vector<DeviceRecord> found;
  for (const std::string& name : split(names, ',')) {
    const DeviceRecord& gpu = find_gpu(gpus, name);
    if (std::ranges::count(found, gpu.id, &DeviceRecord::id) != 0) {
      throw InputError(fmt::format("--device {}: GPU {} is named twice", names, gpu.id));
    }
    found.push_back(gpu);
  }
  return found;
}

}  // namespace

std::vector<std::string> Targets::gpu_ids() const {
  if (gpus.empty()) return {"0"};
  std::vector<std::string> ids(gpus.size());
  std::ranges::transform(gpus, ids.begin(), &DeviceRecord::id);
  return ids;
}

void validate_device_choice(const std::string& choice) {
  if (choice == "cpu" || choice == "all") return;
  for (const std::string& name : split(choice, ',')) {
    if (is_number(name) || !uuid_digits(name).empty()) continue;
    throw InputError(fmt::format(
        "--device {}: give cpu, all, or GPUs by number or UUID, separated by commas", choice));
  }
}

Targets choose_targets(const device::Inventory& inventory,
                       const std::optional<std::string>& choice) {
  Targets targets{.cpu = inventory.devices.at(0), .driver = inventory.driver};
  const std::vector<DeviceRecord> gpus(inventory.devices.begin() + 1, inventory.devices.end());
  if (choice == "cpu") {
    targets.why_no_gpu = "--device cpu leaves out the GPU variants";
  } else if (!gpus.empty()) {
    targets.gpus = choice == "all" ? gpus : find_gpus(gpus, choice.value_or("0"));
  } else if (choice) {
    throw AbsentDevice(
        fmt::format("--device {}: there is no GPU: {}", *choice, inventory.why_no_gpu));
  } else {
    targets.why_no_gpu = "no GPU: " + inventory.why_no_gpu;
  }
  for (const DeviceRecord& gpu : targets.gpus) {
    if (!gpu.mps) continue;
    targets.warnings.push_back(fmt::format(
        "GPU {} is shared through MPS: a kernel that faults, or that is killed at its timeout, can "
        "end other processes' work on it, and theirs is in these times; variants marked as faulty "
        "are skipped",
        gpu.id));
  }
  return targets;
}

}  // namespace gpuhost::runner
