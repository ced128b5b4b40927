// The CPU and a CUDA GPU behind two interfaces: a Device has memory and a stream, and its Meter has
// the instruments. Failures are thrown as CaseFailure.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/meter.hpp"
#include "results/record.hpp"

namespace gpuhost::device {

class ThreadPool;

// Launches that have been recorded, to be made again back to back.
class Graph {
 public:
  virtual ~Graph() = default;
  // What the plugin's stream is given between these two is recorded, and not run. The second
  // returns why that failed, or nothing.
  virtual void begin_capture() = 0;
  virtual std::string end_capture() = 0;
  virtual void launch() = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceRecord& record() const = 0;
  virtual void* stream() const = 0;
  // `space` is a GPUHOST_SPACE_* constant.
  virtual Memory& memory(std::uint32_t space) = 0;
  virtual void wait() = 0;
  virtual void prepare_cache(const CacheState& state) = 0;
  // An empty one; null on the CPU.
  virtual std::unique_ptr<Graph> graph() { return nullptr; }
  // The settings that a plugin can change, and that outlast its case. Only good for comparing.
  virtual std::string settings() { return {}; }

  virtual Meter& meter() = 0;
};

struct Inventory {
  std::vector<DeviceRecord> devices;  // the CPU, then each visible GPU
  std::string driver;
  std::string why_no_gpu;
};

Inventory list_devices(bool with_gpus);

// The CUDA toolkit that this host was built with; empty if there was none.
std::string toolkit_version();

// `id` is a DeviceRecord::id.
std::unique_ptr<Device> open_device(const std::string& id, ThreadPool& pool);

}  // namespace gpuhost::device
