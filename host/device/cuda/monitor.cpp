#include "device/cuda/monitor.hpp"

#include <cmath>

#include "device/cuda/library.hpp"
#include "device/gpu_attributes.hpp"

// Declared here, since some toolkits ship no nvml.h. Each returns 0 on success.
extern "C" {
int nvmlInit_v2();
int nvmlDeviceGetHandleByUUID(const char* uuid, void** device);
int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void* slice, void** card);
int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* mhz);
int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons);
int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* processes);
int nvmlDeviceGetMPSComputeRunningProcesses_v3(void* device, unsigned* count, void* processes);
int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules);
int nvmlDeviceGetTemperature(void* device, int sensor, unsigned* celsius);
int nvmlDeviceGetCurrPcieLinkGeneration(void* device, unsigned* generation);
int nvmlDeviceGetCurrPcieLinkWidth(void* device, unsigned* lanes);
}

namespace gpuhost::device {
namespace {

constexpr int sm_clock = 1, memory_clock = 2, die_sensor = 0, insufficient_size = 7;
constexpr unsigned long long power_cap = 0x04;

// Idleness and clocks that someone set on purpose are left out.
constexpr std::pair<unsigned long long, const char*> throttles[] = {
    {power_cap, "power_cap"}, {0x08, "hw_slowdown"}, {0x60, "thermal"}, {0x80, "power_brake"}};

// 0 if the card does not say.
template <class Query, class... Arguments>
int ask(Query query, Arguments... arguments) {
  unsigned answer = 0;
  return query(arguments..., &answer) == 0 ? static_cast<int>(answer) : 0;
}

}  // namespace

struct Monitor::Api {
  Library library = Library::open("libnvidia-ml.so.1");
  GPUHOST_IMPORT(nvmlInit_v2);
  GPUHOST_IMPORT(nvmlDeviceGetHandleByUUID);
  GPUHOST_IMPORT(nvmlDeviceGetDeviceHandleFromMigDeviceHandle);
  GPUHOST_IMPORT(nvmlDeviceGetClockInfo);
  GPUHOST_IMPORT(nvmlDeviceGetCurrentClocksThrottleReasons);
  GPUHOST_IMPORT(nvmlDeviceGetComputeRunningProcesses_v3);
  GPUHOST_IMPORT(nvmlDeviceGetMPSComputeRunningProcesses_v3);
  GPUHOST_IMPORT(nvmlDeviceGetTotalEnergyConsumption);
  GPUHOST_IMPORT(nvmlDeviceGetTemperature);
  GPUHOST_IMPORT(nvmlDeviceGetCurrPcieLinkGeneration);
  GPUHOST_IMPORT(nvmlDeviceGetCurrPcieLinkWidth);
};

Monitor::Monitor(const DeviceRecord& gpu) : api_(std::make_unique<Api>()), mps_(gpu.mps) {
  if (api_->nvmlInit_v2() != 0) throw Unavailable("NVML did not start");
  // By UUID, since NVML and CUDA number devices differently.
  if (api_->nvmlDeviceGetHandleByUUID(gpu.uuid.c_str(), &device_) != 0) {
    throw Unavailable("NVML does not know " + gpu.uuid);
  }
  card_ = device_;
  if (is_mig_slice(gpu)) api_->nvmlDeviceGetDeviceHandleFromMigDeviceHandle(device_, &card_);
}

Monitor::~Monitor() = default;

// A MIG slice has no counter, and its card's would hold the work of others.
double Monitor::joules() const {
  unsigned long long millijoules = 0;
  if (api_->nvmlDeviceGetTotalEnergyConsumption(device_, &millijoules) != 0) return NAN;
  return static_cast<double>(millijoules) / 1e3;
}

double Monitor::sm_mhz() const { return ask(api_->nvmlDeviceGetClockInfo, card_, sm_clock); }

bool Monitor::is_at_power_cap() const {
  unsigned long long reasons = 0;
  return api_->nvmlDeviceGetCurrentClocksThrottleReasons(card_, &reasons) == 0 &&
         (reasons & power_cap) != 0;
}

void Monitor::read(Conditions& conditions) const {
  unsigned long long reasons = 0;
  conditions.throttles_unknown =
      api_->nvmlDeviceGetCurrentClocksThrottleReasons(card_, &reasons) != 0;
  for (const auto& [bits, name] : throttles) {
    if (!conditions.throttles_unknown && (reasons & bits) != 0)
      conditions.throttles.emplace_back(name);
  }
  // With no room for the list, the call fails but gives its length. Process ids would not help, as
  // a container numbers them differently. It succeeds if the list is empty, which means that not
  // even this process can be seen.
  const auto list = mps_ ? api_->nvmlDeviceGetMPSComputeRunningProcesses_v3
                         : api_->nvmlDeviceGetComputeRunningProcesses_v3;
  unsigned processes = 0;
  conditions.other_processes_unknown = list(device_, &processes, nullptr) != insufficient_size;
  if (!conditions.other_processes_unknown) {
    conditions.other_processes = static_cast<int>(processes) - 1;
  }
  conditions.memory_mhz = ask(api_->nvmlDeviceGetClockInfo, card_, memory_clock);
  conditions.temperature_c = ask(api_->nvmlDeviceGetTemperature, card_, die_sensor);
  conditions.pcie_generation = ask(api_->nvmlDeviceGetCurrPcieLinkGeneration, card_);
  conditions.pcie_width = ask(api_->nvmlDeviceGetCurrPcieLinkWidth, card_);
}

}  // namespace gpuhost::device
