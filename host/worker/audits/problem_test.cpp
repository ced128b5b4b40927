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

// False if the problem has no signed draw.
bool launch_with_signs(Launcher& launcher) {
  if (launcher.draws.inputs() != Inputs::fresh) return false;
  launcher.draws.choose(NextDraw::with_signs);
  try {
    launcher.prepare();
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::skipped) throw;
    return false;
  }
  if (launcher.launch_untimed() == Launched::spoiled) throw late_work();
  return true;
}

}  // namespace

ProblemTest try_zeros(PluginCase& plugin) {
  return accepts_zeros(plugin) ? ProblemTest{.trivial_answers = {{"zeros"}}} : ProblemTest{};
}

ProblemTest test_problem(Launcher& launcher) {
  const std::vector<std::string> usual = accepted_trivial_answers(launcher.plugin);
  ProblemTest test{.signed_draw = launch_with_signs(launcher)};
  const std::vector<std::string> when_signed =
      test.signed_draw && !usual.empty() ? accepted_trivial_answers(launcher.plugin) : usual;
  for (const std::string& answer : usual)
    test.trivial_answers.push_back({answer, std::ranges::count(when_signed, answer) == 0});
  return test;
}

}  // namespace gpuhost::worker
