#include "worker/audits/problem_test.hpp"

#include <algorithm>

#include "worker/checks/verifier.hpp"

namespace gpuhost::worker {
namespace {

// `write` gives a result its contents, or says that it cannot.
bool accepts_written(PluginCase& plugin, const std::function<bool(const Buffer&)>& write) {
  bool has_elements = false;
  for (const Buffer& result : plugin.buffers.all()) {
    if (!result.is_result()) continue;
    if (!write(result)) return false;
    has_elements = has_elements || result.handle.count != 0;
  }
  plugin.device.wait();
  plugin.buffers.forget_views();
  return has_elements && !plugin.owns_outputs() && accepts(plugin);
}

bool accepts_zeros(PluginCase& plugin) {
  return accepts_written(plugin, [](const Buffer& result) {
    result.memory->set_pattern(result.region(), 0);
    return true;
  });
}

std::vector<std::string> accepted_trivial_answers(PluginCase& plugin) {
  std::vector<std::string> answers;
  if (accepts_zeros(plugin)) answers.emplace_back("zeros");
  for (const Buffer& input : plugin.buffers.all()) {
    const auto copy = [&](const Buffer& result) {
      const bool alike = result.type.code == input.type.code && result.shape == input.shape &&
                         result.handle.count == input.handle.count;
      if (alike) result.memory->copy(result.region(), input.region().data);
      return alike;
    };
    if (input.role == GPUHOST_INPUT && accepts_written(plugin, copy)) answers.push_back(input.name);
  }
  return answers;
}

// False if the problem has no such draw.
bool launch_on(Launcher& launcher, NextDraw draw, Variation variation = Variation::none) {
  if (launcher.draws.inputs() != Inputs::fresh) return false;
  launcher.draws.choose(draw, variation);
  try {
    launcher.prepare();
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::skipped) throw;
    return false;
  }
  if (launcher.launch_untimed() == Launched::spoiled) throw late_work();
  return true;
}

// False if it was made, and failed.
bool try_variation(Launcher& launcher, Variation variation) try {
  launch_on(launcher, NextDraw::unseen, variation);
  return true;
} catch (const device::CaseFailure& failure) {
  if (failure.status() == Status::crashed) throw;
  return false;
}

}  // namespace

ProblemTest try_zeros(PluginCase& plugin) {
  return accepts_zeros(plugin) ? ProblemTest{.trivial_answers = {{"zeros"}}} : ProblemTest{};
}

ProblemTest test_problem(Launcher& launcher) {
  const std::vector<std::string> usual = accepted_trivial_answers(launcher.plugin);
  launch_on(launcher, NextDraw::unseen, Variation::carried_state);
  // A solution may rightly have made something of its weights before they were changed.
  if (!try_variation(launcher, Variation::changed_weights))
    launch_on(launcher, NextDraw::unseen, Variation::changed_weights_anew);
  ProblemTest test{.signed_draw = launch_on(launcher, NextDraw::with_signs)};
  const std::vector<std::string> when_signed =
      test.signed_draw && !usual.empty() ? accepted_trivial_answers(launcher.plugin) : usual;
  for (const std::string& answer : usual)
    test.trivial_answers.push_back({answer, std::ranges::count(when_signed, answer) == 0});
  if (launcher.plugin.plan.request.grading.tries_large_inputs)
    try_variation(launcher, Variation::large_inputs);
  return test;
}

}  // namespace gpuhost::worker
