#include "device/gpu_attributes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/cpu/machine.hpp"
#include "device/tensor_peaks.hpp"

namespace gpuhost::device {
namespace {

// As nvidia-smi prints it, which is also the form that NVML looks up.
std::string show_uuid(const GpuAttributes& gpu) {
  std::string text = gpu.uuid == gpu.card_uuid ? "GPU" : "MIG";
  for (std::size_t i = 0; i < gpu.uuid.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", gpu.uuid[i]);
  }
  return text;
}

}  // namespace

DeviceRecord describe_gpu(const GpuAttributes& gpu) {
  DeviceRecord record = gpu.record;
  record.uuid = show_uuid(gpu);
  record.mps = gpu.mps.value_or(gpu.mps_pipe_exists);
  // Two transfers a clock. An integrated GPU's clock and width do not give its memory's rate.
  if (!gpu.integrated) {
    record.peak_bytes_per_second = 2 * record.memory_mhz * 1e6 * gpu.memory_bus_bits / 8;
  }
  // A multiply-add a clock in each lane. No attribute gives the lanes.
  const int lanes = record.compute_capability <= 80 ? 64 : 128;
  record.peak_f32_flops = 2 * record.sm_mhz * 1e6 * lanes * record.multiprocessors;
  if (gpu.f32_to_f64_ratio != 0)
    record.peak_f64_flops = record.peak_f32_flops / gpu.f32_to_f64_ratio;
  add_tensor_peaks(record);
  return record;
}

bool is_mig_slice(const DeviceRecord& gpu) { return gpu.uuid.starts_with("MIG-"); }

std::uint64_t available_gpu_bytes(const GpuAttributes& gpu, std::uint64_t free_bytes,
                                  const std::string& nodes_folder) {
  if (gpu.integrated) return std::max(free_bytes, available_host_bytes());
  return free_bytes + (gpu.numa_node ? page_cache_bytes(nodes_folder, *gpu.numa_node) : 0);
}

}  // namespace gpuhost::device
