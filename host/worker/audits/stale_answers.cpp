#include "worker/audits/stale_answers.hpp"

#include <map>

namespace gpuhost::worker {
namespace {

Status try_untimed(Launcher& launcher, NextDraw draw) try {
  launcher.draws.choose(draw);
  launcher.plugin.services.forget_refused();
  launcher.launch_untimed();
  return Status::ok;
} catch (const device::CaseFailure& failure) {
  if (failure.status() == Status::crashed) throw;
  return failure.status();
}

[[noreturn]] void refuse_as_stale(const std::string& what) {
  throw device::CaseFailure(Status::wrong, what, stale_inputs_advice(true));
}

}  // namespace

bool refuse_stale_answers(Launcher& launcher) {
  std::map<const Buffer*, std::uint64_t> usual;
  for (const Buffer& buffer : launcher.plugin.buffers.all()) {
    if (buffer.is_result()) usual[&buffer] = buffer.digest();
  }
  // After a mismatch: what was refused, if it is just as it was on the usual inputs.
  const auto unchanged = [&]() -> std::string {
    if (launcher.first_answers().contains(launcher.results_digest())) return "its answer";
    const Buffer* refused = launcher.plugin.services.refused();
    return refused != nullptr && refused->digest() == usual[refused] ? refused->name : "";
  };

  const Status status = try_untimed(launcher, NextDraw::altered);
  if (status != Status::wrong) return status == Status::ok;
  std::string stale = unchanged();
  if (!stale.empty())
    refuse_as_stale(stale +
                    " stayed the same when its inputs were altered, and the right one did not");
  if (try_untimed(launcher, NextDraw::altered_elsewhere) == Status::ok)
    refuse_as_stale("it was right on altered inputs only at addresses that it had not seen");

  // Work that is kept for one input shows when that input alone is altered. But a variant may
  // rightly ignore an input that follows from another. It then also gives a changed and wrong
  // result when only that other is altered, and that clears it.
  const std::size_t inputs = std::min<std::size_t>(launcher.plugin.buffers.redrawn().size(), 32);
  for (std::size_t i = 0; inputs > 1 && i < inputs; ++i) {
    if (try_untimed(launcher, NextDraw::altered_in_part) != Status::wrong) continue;
    stale = unchanged();
    if (stale.empty()) return false;
  }
  if (stale.empty()) return false;
  refuse_as_stale(stale +
                  " stayed the same when one of its inputs was altered, and the right one did not");
}

}  // namespace gpuhost::worker
