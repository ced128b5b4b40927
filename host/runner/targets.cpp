#include "runner/targets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace gpuhost {
namespace {

bool is_number(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

// As in nvidia-smi's list or without its "GPU-", in either case; the start of one will do.
std::string as_uuid(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const bool prefixed = text.starts_with("gpu-") || text.starts_with("mig-");
  if (prefixed) text.erase(0, 4);
  const bool hexadecimal = text.find_first_not_of("0123456789abcdef-") == std::string::npos;
  return hexadecimal && text.size() >= (prefixed ? 1U : 8U) ? "GPU-" + text : "";
}

const DeviceRecord& find_gpu(const std::vector<DeviceRecord>& gpus, const std::string& name) {
  const auto matches = [&](const DeviceRecord& gpu) {
    return is_number(name) ? gpu.id == name : gpu.uuid.starts_with(as_uuid(name));
  };
  const auto count = std::ranges::count_if(gpus, matches);
  if (count > 1) throw InputError(fmt::format("--device {}: several UUIDs start so", name));
  if (count == 0) {
    throw AbsentDevice(fmt::format("there is no GPU {} among the {} that `gpuhost devices` lists",
                                   name, gpus.size()));
  }
  return *std::ranges::find_if(gpus, matches);
}

}  // namespace

void validate_device_choice(const std::string& choice) {
  if (choice == "cpu" || choice == "all") return;
  for (const std::string& name : split(choice, ',')) {
    if (is_number(name) || !as_uuid(name).empty()) continue;
    throw InputError(fmt::format(
        "--device {}: give cpu, all, or GPUs by number or UUID, separated by commas", choice));
  }
}

Targets choose_gpus(const Inventory& inventory, const std::optional<std::string>& choice) {
  if (choice == "cpu") return {{}, "--device cpu leaves out the GPU variants"};
  const std::vector<DeviceRecord> gpus(inventory.devices.begin() + 1, inventory.devices.end());
  if (gpus.empty()) {
    if (!choice) return {{}, "no GPU: " + inventory.why_no_gpu};
    throw AbsentDevice(
        fmt::format("--device {}: there is no GPU: {}", *choice, inventory.why_no_gpu));
  }
  if (choice == "all") return {gpus};
  Targets targets;
  for (const std::string& name : split(choice.value_or("0"), ',')) {
    const DeviceRecord& gpu = find_gpu(gpus, name);
    if (std::ranges::count(targets.gpus, gpu.id, &DeviceRecord::id) != 0) {
      throw InputError(fmt::format("--device {}: GPU {} is named twice", *choice, gpu.id));
    }
    targets.gpus.push_back(gpu);
  }
  return targets;
}

}  // namespace gpuhost
