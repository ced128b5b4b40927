#include "worker/references/reference_variant.hpp"

#include <fmt/core.h>

#include "worker/plugin/configuration.hpp"
#include "worker/references/jittered_inputs.hpp"

namespace gpuhost::worker {
namespace {

[[noreturn]] void refuse_variant(const std::string& name, Status status, const std::string& cause) {
  throw device::CaseFailure(status, fmt::format("its reference, the variant {}, {}", name, cause));
}

// Null if it runs where the case does.
std::unique_ptr<device::Device> device_for(Session& session, const CasePlan& plan,
                                           const std::string& name) {
  const gpuhost_variant* variant = find_variant(session.plugin, name);
  if (variant == nullptr) refuse_variant(name, Status::error, "is not in the plugin");
  if ((variant->flags & GPUHOST_VARIANT_NOT_BUILT) != 0)
    refuse_variant(name, Status::skipped, "was not built");
  if (variant->device == find_variant(session.plugin, plan.request.variant)->device) return nullptr;
  if (variant->device != GPUHOST_DEVICE_CPU)
    refuse_variant(name, Status::skipped, "needs a GPU, and this one runs on the CPU");
  return device::open_device("cpu", session.pool);
}

}  // namespace

ReferenceVariant::ReferenceVariant(Session& session, const CasePlan& plan, device::Device& device,
                                   const std::string& name)
    : plan_(plan_reference(plan, name, session.plugin.info)),
      cpu_(device_for(session, plan, name)),
      case_(session, plan_, cpu_ ? *cpu_ : device) {}

ReferenceVariant::~ReferenceVariant() {
  if (!crashed_) case_.tear_down();
}

const Buffers& ReferenceVariant::launch(const Buffers& inputs,
                                        const std::optional<Probe>& probe) try {
  case_.compile();
  case_.set_up();
  for (const auto& [memory, write] : case_.buffers.writes({})) device::write(*memory, write);
  case_.reset();
  case_.buffers.draw_like(inputs);
  if (probe) jitter_for_launch(case_.device, case_.buffers, *probe);
  case_.device.wait();
  case_.launch();
  case_.device.wait();
  case_.collect();
  return case_.buffers;
} catch (const device::CaseFailure& failure) {
  crashed_ = failure.status() == Status::crashed;
  const bool skipped = failure.status() == Status::skipped;
  refuse_variant(plan_.request.variant, failure.status(),
                 fmt::format("{}: {}", skipped ? "was skipped" : "failed", failure.what()));
}

}  // namespace gpuhost::worker
