// A graded case, from its worker's reply to its record.
#pragma once

#include "core/case_id.hpp"
#include "runner/grading/grader.hpp"

namespace gpuhost::runner {

// One device, cache mode and timer. Each solution is measured under each setting.
struct Setting {
  Grader& grader;
  Cache cache;
  Timer timer;
  Sampling sampling;

  std::string id(const GradedFile& problem, const std::string& variant) const {
    return problem.record.name + '/' + variant + point_name({}, cache, timer);
  }
};

// With no solution, it is the model's. It lacks its repeat, its line and its speed-up.
CaseRecord record_of(protocol::Reply reply, const GradedFile& problem, const GradedFile* solution,
                     const Setting& setting);

}  // namespace gpuhost::runner
