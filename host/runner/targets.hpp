// The devices that a run uses, as --device asks.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace gpuhost::runner {

// The device that was asked for is absent: exit code 3.
class AbsentDevice : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Targets {
  std::vector<DeviceRecord> gpus;
  std::string why_no_gpu;  // if there are none
  std::vector<std::string> warnings;
  DeviceRecord cpu;
  std::string driver;

  // With no GPU, the one on which their cases would have run.
  std::vector<std::string> gpu_ids() const;

  // The CPU also for a GPU that is absent, whose cases are skipped.
  const DeviceRecord& device(const std::string& id) const {
    const auto gpu = std::ranges::find(gpus, id, &DeviceRecord::id);
    return gpu != gpus.end() ? *gpu : cpu;
  }
};

// Throws InputError unless `choice` is cpu, all, or a comma-separated list of numbers and UUIDs.
void validate_device_choice(const std::string& choice);

// With no choice, GPU 0 if there is one. Throws AbsentDevice or InputError.
Targets choose_targets(const device::Inventory& inventory,
                       const std::optional<std::string>& choice);

}  // namespace gpuhost::runner
