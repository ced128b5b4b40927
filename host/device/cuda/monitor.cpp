#include "device/cuda/monitor.hpp"

#include "device/cuda/library.hpp"

// Declared here, since some toolkits ship no nvml.h. Each returns 0 on success.
extern "C" {
int nvmlInit_v2();
int nvmlDeviceGetHandleByUUID(const char* uuid, void** device);
int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* mhz);
int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons);
int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* processes);
int nvmlDeviceGetTemperature(void* device, int sensor, unsigned* celsius);
int nvmlDeviceGetCurrPcieLinkGeneration(void* device, unsigned* generation);
int nvmlDeviceGetCurrPcieLinkWidth(void* device, unsigned* lanes);
}

namespace gpuhost {
namespace {

constexpr int memory_clock = 2, die_sensor = 0;

// Idleness and clocks that someone set on purpose are left out.
constexpr std::pair<unsigned long long, const char*> throttles[] = {
    {0x04, "power_cap"}, {0x08, "hw_slowdown"}, {0x60, "thermal"}, {0x80, "power_brake"}};

// 0 if the card does not say.
template <class Query, class... Arguments>
int ask(Query query, Arguments... arguments) {
  unsigned answer = 0;
  return query(arguments..., &answer) == 0 ? static_cast<int>(answer) : 0;
}

}  // namespace

struct Monitor::Api {
  Library library{{"libnvidia-ml.so.1"}};
  GPUHOST_IMPORT(nvmlInit_v2);
  GPUHOST_IMPORT(nvmlDeviceGetHandleByUUID);
  GPUHOST_IMPORT(nvmlDeviceGetClockInfo);
  GPUHOST_IMPORT(nvmlDeviceGetCurrentClocksThrottleReasons);
  GPUHOST_IMPORT(nvmlDeviceGetComputeRunningProcesses_v3);
  GPUHOST_IMPORT(nvmlDeviceGetTemperature);
  GPUHOST_IMPORT(nvmlDeviceGetCurrPcieLinkGeneration);
  GPUHOST_IMPORT(nvmlDeviceGetCurrPcieLinkWidth);
};

Monitor::Monitor(const std::string& uuid) : api_(std::make_unique<Api>()) {
  if (api_->nvmlInit_v2() != 0) throw Unavailable("NVML did not start");
  if (api_->nvmlDeviceGetHandleByUUID(uuid.c_str(), &device_) != 0) {
    throw Unavailable("NVML does not know " + uuid);
  }
}

Monitor::~Monitor() = default;

void Monitor::read(Conditions& conditions) const {
  unsigned long long reasons = 0;
  api_->nvmlDeviceGetCurrentClocksThrottleReasons(device_, &reasons);
  for (const auto& [bits, name] : throttles) {
    if ((reasons & bits) != 0) conditions.throttles.emplace_back(name);
  }
  // With no room for the list, the call fails but gives its length. Process ids would not help, as
  // a container numbers them differently.
  unsigned processes = 0;
  api_->nvmlDeviceGetComputeRunningProcesses_v3(device_, &processes, nullptr);
  conditions.other_processes = processes > 1 ? static_cast<int>(processes) - 1 : 0;
  conditions.memory_mhz = ask(api_->nvmlDeviceGetClockInfo, device_, memory_clock);
  conditions.temperature_c = ask(api_->nvmlDeviceGetTemperature, device_, die_sensor);
  conditions.pcie_generation = ask(api_->nvmlDeviceGetCurrPcieLinkGeneration, device_);
  conditions.pcie_width = ask(api_->nvmlDeviceGetCurrPcieLinkWidth, device_);
}

}  // namespace gpuhost
