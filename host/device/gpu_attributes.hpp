// What the driver says of a GPU, and the decisions that follow from it. What differs between GPUs
// is decided from these attributes, with no call to CUDA, so that a test or a mock driver can stand
// for a card that is not at hand.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "results/record.hpp"

namespace gpuhost::device {

using Uuid = std::array<unsigned char, 16>;

struct GpuAttributes {
  DeviceRecord record;  // the fields that are the driver's own numbers
  Uuid uuid{};
  Uuid card_uuid{};  // differs from `uuid` for a MIG slice
  int memory_bus_bits = 0;
  int f32_to_f64_ratio = 0;
  bool integrated = false;       // its memory is the host's
  std::optional<int> numa_node;  // if Linux manages its memory, as on GH200
  std::optional<bool> mps;       // drivers before 545 do not say
  bool mps_pipe_exists = false;  // the control daemon's
  bool uses_host_pointer_for_registered_memory = true;
};

// The whole record: `gpu.record` with its UUID, its peaks and whether MPS shares it.
DeviceRecord describe_gpu(const GpuAttributes& gpu);

bool is_mig_slice(const DeviceRecord& gpu);

// What can be allocated, given what the driver calls free. Where Linux manages the GPU's memory,
// the driver's figure leaves out the page cache, which Linux would give up, so that is added.
std::uint64_t available_gpu_bytes(const GpuAttributes& gpu, std::uint64_t free_bytes,
                                  const std::string& nodes_folder = "/sys/devices/system/node");

}  // namespace gpuhost::device
