#include "worker/checks/problem_test.hpp"

#include <algorithm>

namespace gpuhost::worker {
namespace {

// On the draw that the buffers hold. It leaves the results damaged.
std::vector<std::string> accepted_trivial_answers(CaseRun& case_run) {
  std::deque<Buffer>& buffers = case_run.buffers().all();
  const auto passes = [&](const auto& write) {
    for (const Buffer& result : buffers) {
      if (result.is_result() && !write(result)) return false;
    }
    case_run.buffers().forget_views();
    return case_run.accepts();
  };
  std::vector<std::string> answers;
  const auto zeros = [](const Buffer& result) {
    result.memory->set_pattern(result.region(), 0);
    return true;
  };
  if (passes(zeros)) answers.emplace_back("zeros");
  for (const Buffer& input : buffers) {
    const auto copy = [&](const Buffer& result) {
      const bool alike = result.type.code == input.type.code && result.shape == input.shape &&
                         result.handle.count == input.handle.count;
      if (alike) result.memory->copy(result.region(), input.region().data);
      return alike;
    };
    if (input.role == GPUHOST_INPUT && passes(copy)) answers.push_back(input.name);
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

void test_problem(CaseRun& case_run, const device::LaunchSteps& steps, Outcome& outcome) {
  const std::vector<std::string> usual = accepted_trivial_answers(case_run);
  outcome.signed_draw = launch_with_signs(case_run, steps);
  const std::vector<std::string> when_signed =
      outcome.signed_draw && !usual.empty() ? accepted_trivial_answers(case_run) : usual;
  for (const std::string& answer : usual)
    outcome.trivial_answers.push_back({answer, std::ranges::count(when_signed, answer) == 0});
}

}  // namespace gpuhost::worker
