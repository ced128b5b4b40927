// When two cases count as having the same device, the same model, or the same point. Each identity
// is text to compare or to look up by, and not to show.
#pragma once

#include <string>

#include "results/record.hpp"

namespace gpuhost::analysis {

// One host's card or CPU. Jobs that each see one GPU of a node all call it 0, so a card goes by its
// UUID if the run gives one.
std::string device_identity(const RunRecord& run, const std::string& device);
std::string device_identity(const Results& results, const CaseRecord& record);

// The same card in another file. A container's host name does not last, so a UUID alone decides.
std::string lasting_device_identity(const Results& results, const CaseRecord& record);

// Devices that should perform alike.
std::string model_identity(const Results& results, const CaseRecord& record);

// The parameters and the method, which the variants that are compared with each other share.
std::string point_of(const CaseRecord& record);

// The case's id, less any tuned values. A search's candidates share it.
std::string untuned_id(const CaseRecord& record);

// The settings in which `sampling` differs from `other`, as a scenario names them: "budget=1s".
std::string sampling_unlike(const Sampling& sampling, const Sampling& other);

}  // namespace gpuhost::analysis
