#include "device/cuda/cuda_device.hpp"

#include <future>
#include <utility>

#include "device/cuda/gpu_memory.hpp"
#include "device/cuda/gpu_meter.hpp"
#include "device/cuda/graph.hpp"
#include "device/cuda/inventory.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

class CudaDevice : public Device {
 public:
  CudaDevice(int ordinal, GpuAttributes attributes, ThreadPool& pool)
      : attributes_(std::move(attributes)),
        record_(describe_gpu(attributes_)),
        starting_monitor_(
            std::async(std::launch::async, [this] { return std::make_unique<Monitor>(record_); })),
        context_(ordinal),
        memory_(context_, attributes_, context_.utility_stream),
        pinned_(pool, attributes_),
        pageable_(pool),
        l2_(context_, record_, memory_),
        turnovers_(context_, attributes_, l2_),
        meter_(context_, record_, memory_, l2_, turnovers_, std::move(starting_monitor_)) {}

  const DeviceRecord& record() const override { return record_; }
  void* stream() const override { return context_.stream; }

  Memory& memory(std::uint32_t space) override {
    if (space == GPUHOST_SPACE_DEVICE) return memory_;
    return space == GPUHOST_SPACE_PINNED ? pinned_ : pageable_;
  }

  void wait() override { context_.wait(); }
  void prepare_cache(const CacheState& state) override { l2_.prepare(memory_, state); }
  std::unique_ptr<Graph> graph() override { return std::make_unique<CudaGraph>(context_); }
  std::string settings() override { return context_.settings(); }
  Meter& meter() override { return meter_; }

 private:
  GpuAttributes attributes_;
  DeviceRecord record_;
  std::future<std::unique_ptr<Monitor>> starting_monitor_;  // while the context is made
  Context context_;
  GpuMemory memory_;
  PinnedMemory pinned_;
  HostMemory pageable_;
  L2Cache l2_;
  Turnovers turnovers_;
  GpuMeter meter_;
};

}  // namespace

std::unique_ptr<Device> open_gpu(int ordinal, ThreadPool& pool) {
  GpuAttributes attributes = read_attributes(ordinal);
  if (attributes.record.compute_capability < 75) {
    throw CaseFailure(Status::skipped,
                      attributes.record.name + " is too old: gpuhost needs compute capability 7.5");
  }
  return std::make_unique<CudaDevice>(ordinal, std::move(attributes), pool);
}

}  // namespace gpuhost::device
