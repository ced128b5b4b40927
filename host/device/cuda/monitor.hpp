#pragma once

#include <memory>
#include <string>

#include "results/record.hpp"

namespace gpuhost {

// A GPU's state, from NVML. It only reads.
class Monitor {
 public:
  // By UUID, since NVML and CUDA number devices differently. Throws Unavailable.
  explicit Monitor(const std::string& uuid);
  ~Monitor();

  void read(Conditions& conditions) const;

 private:
  struct Api;
  std::unique_ptr<Api> api_;
  void* device_ = nullptr;
};

}  // namespace gpuhost
