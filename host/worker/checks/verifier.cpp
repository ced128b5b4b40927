#include "worker/checks/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "worker/references/jittered_inputs.hpp"

namespace gpuhost::worker {
namespace {

// Jittered inputs may be outside what the reference can take, and then the run tells nothing.
void run_reference(PluginCase& plugin, const Probe& probe) {
  plugin.progress.restart_timeout();
  SavedInputs inputs(plugin.memory, plugin.buffers);
  plugin.references.judge().note_jitter(jitter_inputs(plugin.device, plugin.buffers, probe));
  try {
    plugin.verify(GPUHOST_WANTS_RUN | (probe.kind == Probe::Kind::tf32 ? GPUHOST_WANTS_TF32 : 0));
  } catch (const device::CaseFailure& failure) {
    if (failure.status() == Status::crashed) throw;
  }
  inputs.restore();
  plugin.references.judge().end_run();
}

// Calls verify until no comparison is left open.
std::optional<device::CaseFailure> judge_once(PluginCase& plugin) {
  Judge& judge = plugin.references.judge();
  judge.clear();
  while (true) {
    std::optional<device::CaseFailure> failure = plugin.verify();
    if (failure || !judge.begin_run()) {
      judge.clear();
      return failure;
    }
    do {
      run_reference(plugin, *judge.probe());
    } while (judge.begin_run());
  }
}

}  // namespace

// A reference that another variant made may be for another problem, or that variant may have
// damaged it. So no case is called wrong on one.
std::optional<device::CaseFailure> judge_results(PluginCase& plugin) {
  std::optional<device::CaseFailure> failure = judge_once(plugin);
  return failure && plugin.references.forget_borrowed() ? judge_once(plugin) : failure;
}

bool accepts(PluginCase& plugin) { return !plugin.verify(GPUHOST_WANTS_VERDICT); }

void require_poison_rejected(PluginCase& plugin) {
  const auto has_elements = [](const Buffer& buffer) {
    return buffer.is_result() && buffer.handle.count != 0;
  };
  if (!plugin.owns_outputs() && std::ranges::none_of(plugin.buffers.all(), has_elements)) return;
  // One integer pattern could be the right answer, but not both.
  for (int turn = 0; turn < 2; ++turn) {
    plugin.reset();
    plugin.buffers.poison_results(turn);
    plugin.device.wait();
    if (!accepts(plugin)) return;
  }
  throw device::CaseFailure(
      Status::error,
      fmt::format("it accepts poisoned outputs before any launch, so it proves nothing ({})",
                  plugin.is_interpreted()
                      ? "floats are NaN there, which is neither over nor under any bound"
                      : "under -ffast-math, a comparison with NaN can pass"));
}

void ask_expected(PluginCase& plugin, ExpectedSink sink) {
  plugin.verify(GPUHOST_WANTS_EXPECTED, std::move(sink));
  plugin.references.forget();  // they may come from inputs that the launch has changed
}

}  // namespace gpuhost::worker
