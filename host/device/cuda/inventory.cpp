#include "device/cuda/inventory.hpp"

#include <fmt/core.h>

#include <fstream>

#include "device/cuda/cuda_device.hpp"
#include "device/cuda/driver.hpp"

namespace gpuhost {
namespace {

std::string show_version(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string show_uuid(const CUuuid& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

std::string driver_version() {
  int cuda = 0;
  driver().cuDriverGetVersion(&cuda);
  std::ifstream banner("/proc/driver/nvidia/version");
  for (std::string word; banner >> word;) {
    if (word.find_first_not_of("0123456789.") == std::string::npos && word.size() > 4) {
      return fmt::format("{} (CUDA {})", word, show_version(cuda));
    }
  }
  return "CUDA " + show_version(cuda);
}

}  // namespace

std::string toolkit_version() { return show_version(CUDA_VERSION); }

DeviceRecord describe_gpu(int ordinal) {
  const Driver& cu = driver();
  CUdevice device = 0;
  require(cu.cuDeviceGet(&device, ordinal));
  const auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    cu.cuDeviceGetAttribute(&value, attribute, device);
    return value;
  };
  char name[256] = "", address[32] = "";
  CUuuid uuid{};
  std::size_t memory = 0;
  require(cu.cuDeviceGetName(name, sizeof name, device));
  require(cu.cuDeviceGetUuid(&uuid, device));
  require(cu.cuDeviceTotalMem(&memory, device));
  cu.cuDeviceGetPCIBusId(address, sizeof address, device);

  DeviceRecord gpu{std::to_string(ordinal), DeviceKind::cuda, name, show_uuid(uuid), address};
  gpu.compute_capability = 10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  gpu.multiprocessors = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  gpu.threads_per_multiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  gpu.blocks_per_multiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  gpu.registers_per_multiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  gpu.shared_bytes_per_multiprocessor =
      get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  gpu.shared_bytes_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  gpu.reserved_shared_bytes_per_block = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  gpu.l2_bytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  gpu.memory_bytes = memory;
  gpu.sm_mhz = get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1e3;
  gpu.memory_mhz = get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1e3;
  gpu.ecc = get(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0;
  // Two transfers a clock.
  gpu.peak_bytes_per_second =
      2 * gpu.memory_mhz * 1e6 * get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  // A multiply-add a clock in each lane. No attribute gives the lanes.
  const int lanes = gpu.compute_capability <= 80 ? 64 : 128;
  gpu.peak_f32_flops = 2 * gpu.sm_mhz * 1e6 * lanes * gpu.multiprocessors;
  const int ratio = get(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  if (ratio != 0) gpu.peak_f64_flops = gpu.peak_f32_flops / ratio;
  return gpu;
}

Inventory list_gpus() {
  Inventory inventory;
  try {
    int count = 0;
    require(driver().cuDeviceGetCount(&count));
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      inventory.devices.push_back(describe_gpu(ordinal));
    }
    inventory.driver = driver_version();
    if (count == 0) inventory.why_no_gpu = "the NVIDIA driver finds no GPU";
  } catch (const std::runtime_error& error) {
    inventory = {.why_no_gpu = error.what()};
  }
  return inventory;
}

}  // namespace gpuhost
