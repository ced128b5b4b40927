// The memory that one case takes, for its buffers and for its checks.
#pragma once

#include <functional>
#include <list>

#include "device/device.hpp"

namespace gpuhost::worker {

// Storage that an earlier case has left mapped, since mapping takes longer than a search's trial.
struct Spare {
  const device::Memory* memory;
  device::Allocation storage;
};

// A case that there is no room for is skipped, by a CaseFailure.
class CaseMemory {
 public:
  // `make_room` frees memory that is only cached, and says whether there was any.
  CaseMemory(device::Device& device, std::list<Spare>& spares, std::function<bool()> make_room)
      : device_(device), spares_(spares), make_room_(std::move(make_room)) {}

  device::Device& device() const { return device_; }

  // Counts as the case's until release(). It is a spare, if one fits.
  device::Allocation allocate(device::Memory& memory, std::uint64_t bytes,
                              device::Placement placement = device::Placement::guarded);
  // For memory that is soon given back, or that outlives the case.
  device::Allocation allocate_apart(device::Memory& memory, std::uint64_t bytes,
                                    device::Placement placement = device::Placement::guarded);
  void release() { host_bytes_ = device_bytes_ = 0; }

  void keep_as_spare(const device::Memory& memory, device::Allocation storage);
  void free_spares() { spares_.clear(); }

 private:
  device::Allocation take_spare(const device::Memory& memory, std::uint64_t bytes);

  device::Device& device_;
  std::list<Spare>& spares_;
  std::function<bool()> make_room_;
  std::uint64_t host_bytes_ = 0, device_bytes_ = 0;
};

}  // namespace gpuhost::worker
