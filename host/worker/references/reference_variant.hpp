// A variant whose results are another's reference.
#pragma once

#include "worker/plugin/plugin_case.hpp"

namespace gpuhost::worker {

// Failures are thrown as CaseFailure, in words that name the variant.
class ReferenceVariant {
 public:
  // The variant `name`, for the case in `plan`, which runs on `device`.
  ReferenceVariant(Session& session, const CasePlan& plan, device::Device& device,
                   const std::string& name);
  ~ReferenceVariant();

  // Once, on the draw that `inputs` hold, and changed as `probe` says. Returns its buffers.
  const Buffers& launch(const Buffers& inputs, const std::optional<Probe>& probe);

 private:
  CasePlan plan_;
  std::unique_ptr<device::Device> cpu_;  // if it runs there, and the case does not
  PluginCase case_;
  bool crashed_ = false;
};

}  // namespace gpuhost::worker
