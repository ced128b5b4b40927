#include "worker/audits/problem_test.hpp"

#include <algorithm>

namespace gpuhost::worker {
namespace {

// `write` gives a result its contents, or says that it cannot.
bool accepts(CaseRun& case_run, const std::function<bool(const Buffer&)>& write) {
  bool has_elements = false;
  for (const Buffer& result : case_run.buffers().all()) {
    if (!result.is_result()) continue;
    if (!write(result)) return false;
    has_elements = has_elements || result.handle.count != 0;
  }
  case_run.buffers().device().wait();
  case_run.buffers().forget_views();
  return has_elements && !case_run.owns_outputs() && case_run.accepts();
}

// On the draw that the buffers hold. It leaves the results damaged.
std::vector<std::string> accepted_trivial_answers(CaseRun& case_run) {
  std::vector<std::string> answers;
  if (accepts_zeros(case_run)) answers.emplace_back("zeros");
  for (const Buffer& input : case_run.buffers().all()) {
    const auto copy = [&](const Buffer& result) {
      const bool alike = result.type.code == input.type.code && result.shape == input.shape &&
                         result.handle.count == input.handle.count;
      if (alike) result.memory->copy(result.region(), input.region().data);
      return alike;
    };
    if (input.role == GPUHOST_INPUT && accepts(case_run, copy)) answers.push_back(input.name);
  }
  return answers;
}

// False if the problem has no signed draw.
bool launch_with_signs(CaseRun& case_run, const device::LaunchSteps& steps) {
  if (case_run.draws().inputs() != Inputs::fresh) return false;
  case_run.draws().choose(NextDraw::with_signs);
  try {
    steps.prepare();
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::skipped) throw;
    return false;
  }
  steps.launch();
  case_run.buffers().device().wait();
  if (!steps.check()) throw late_work();
  return true;
}

}  // namespace

bool accepts_zeros(CaseRun& case_run) {
  return accepts(case_run, [](const Buffer& result) {
    result.memory->set_pattern(result.region(), 0);
    return true;
  });
}

void test_problem(CaseRun& case_run, const device::LaunchSteps& steps, Outcome& outcome) {
  const std::vector<std::string> usual = accepted_trivial_answers(case_run);
  outcome.signed_draw = launch_with_signs(case_run, steps);
  const std::vector<std::string> when_signed =
      outcome.signed_draw && !usual.empty() ? accepted_trivial_answers(case_run) : usual;
  for (const std::string& answer : usual)
    outcome.trivial_answers.push_back({answer, std::ranges::count(when_signed, answer) == 0});
}

}  // namespace gpuhost::worker
