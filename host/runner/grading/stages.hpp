#pragma once

#include "protocol/status_page.hpp"
#include "results/outcome.hpp"

namespace gpuhost::runner {

// The stage at which a solution failed, by its worker's status page. Nothing if the fault was not
// the solution's.
inline std::optional<OpenEnum<GradingStage>> stage_of(const Outcome& outcome,
                                                      const protocol::StatusPage& page) {
  using Step = protocol::GradingStep;
  const Step step = page.grading_step;
  if (outcome.status == Status::wrong) return GradingStage::check;
  if (!failed(outcome) || step == Step::problem) return std::nullopt;
  if (step == Step::compile || outcome.cause) return GradingStage::compile;
  if (step == Step::import) return GradingStage::import;
  return outcome.status == Status::timeout && page.compiling ? GradingStage::compile
                                                             : GradingStage::launch;
}

}  // namespace gpuhost::runner
