#pragma once

#include <string>
#include <vector>

#include "scenario/plan.hpp"

namespace gpuhost::runner {

// Why `now` cannot continue the file that holds `earlier`, a sentence each; empty if it can.
// Another host or card is no obstacle, since a requeued job may land anywhere; but a
// tuning must stay on one model.
std::vector<std::string> resume_conflicts(const Results& earlier, const RunRecord& now,
                                          const scenario::Plan& plan);
std::string sampling_conflict(const std::string& bench, const Sampling& was, const Sampling& now);

// Throws InputError if there are any.
void refuse_conflicts(const std::string& path, const std::vector<std::string>& conflicts);

}  // namespace gpuhost::runner
