#include "worker/audits/stale_answers.hpp"

#include <fmt/core.h>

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

std::uint64_t digest_of(const Buffer& result) {
  return result.memory->digest({result.region()})[0];
}

[[noreturn]] void refuse_as_stale(const std::string& what) {
  throw device::CaseFailure(Status::wrong, what, stale_inputs_advice(true));
}

}  // namespace

bool refuse_stale_answers(Launcher& launcher) {
  std::map<const Buffer*, std::uint64_t> usual;
  for (const Buffer& buffer : launcher.plugin.buffers.all()) {
    if (buffer.is_result()) usual[&buffer] = digest_of(buffer);
  }
  const auto require_changed = [&](const char* altered) {
    const Buffer* refused = launcher.plugin.services.refused();
    const bool all_stayed = launcher.first_answers().contains(launcher.results_digest());
    if (!all_stayed && (refused == nullptr || digest_of(*refused) != usual[refused])) return;
    refuse_as_stale(fmt::format("{} stayed the same when {} altered, and the right one did not",
                                all_stayed ? "its answer" : refused->name, altered));
  };

  const Status status = try_untimed(launcher, NextDraw::altered);
  if (status != Status::wrong) return status == Status::ok;
  require_changed("its inputs were");
  if (try_untimed(launcher, NextDraw::altered_elsewhere) == Status::ok)
    refuse_as_stale("it was right on altered inputs only at addresses that it had not seen");

  // Work that it has kept for one input shows when the others stay as they were.
  const std::size_t inputs = std::min<std::size_t>(launcher.plugin.buffers.redrawn().size(), 32);
  for (std::size_t i = 0; inputs > 1 && i < inputs; ++i) {
    if (try_untimed(launcher, NextDraw::altered_in_part) == Status::wrong)
      require_changed("one of its inputs was");
  }
  return false;
}

}  // namespace gpuhost::worker
