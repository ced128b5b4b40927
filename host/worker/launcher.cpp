#include "worker/launcher.hpp"

#include <algorithm>
#include <utility>

#include "core/hash.hpp"
#include "core/statistics.hpp"
#include "core/units.hpp"
#include "worker/checks/verifier.hpp"

namespace gpuhost::worker {

Launched Launcher::launch(device::Instrument& instrument, bool in_series) {
  prepare();
  const auto turnover = in_series ? plan_turnover(instrument) : std::nullopt;
  is_prepared_ = false;

  instrument.begin();
  do {
    enqueue();
  } while (instrument.wants_another());
  if (!turnover) {
    instrument.end();
  } else if (instrument.end_in_series(*turnover)) {
    note_turnover();
    return Launched::turned_over;
  }
  return take_results(instrument);
}

CallReport Launcher::launch_in_a_row(device::Instrument& instrument, std::int64_t calls,
                                     bool watched) {
  prepare();
  is_prepared_ = false;
  const auto enqueue_all = [&] {
    plugin.progress.count_launches(static_cast<int>(calls));
    launches_in_a_row_ += calls;
    return plugin.launch_in_a_row(calls, watched);
  };

  instrument.begin();
  CallReport report;
  std::vector<double> steps_ns;
  do {
    if (!steps_ns.empty()) {
      plugin.reset();
      plugin.forward_pass();
    }
    report = enqueue_all();
    steps_ns.push_back(report.host_ns);
  } while (instrument.wants_another());
  instrument.end();
  report.host_ns = median(std::move(steps_ns));
  const std::int64_t checked_apart = checked_launches_;
  const Launched launched = take_results(instrument);
  checked_launches_ = checked_apart;
  // The first check may be unable to tell whether verify changed the results itself.
  if (launched == Launched::spoiled) launch_untimed();
  return report;
}

Launched Launcher::take_results(device::Instrument& instrument) {
  plugin.collect();
  const std::uint64_t results = draw_check().digests.after_launch();
  const bool counts = instrument.close();
  return check(results) && counts ? Launched::checked : Launched::spoiled;
}

void Launcher::prepare() {
  if (is_prepared_) return;
  forget_passing_references();
  const Draw last = draws.current(), &draw = draws.advance();
  if (!last.is_usual() && last.number != draw.number) checks_.erase(last.number);
  if (!checks_.contains(draw.number)) plugin.progress.restart_timeout();
  if (draw.place != last.place) move_inputs(draw.place);

  const std::vector<BufferWrite> writes = plugin.buffers.writes(draw);
  const auto make_writes = [&](bool seeded) {
    for (const auto& [memory, write] : writes) {
      if (write.seeded == seeded) device::write(*memory, write);
    }
  };
  make_writes(false);
  plugin.reset();
  make_writes(true);
  plugin.buffers.note_written(draw);
  if (draws.inputs() == Inputs::fresh) {
    plugin.draw(draw);
    plugin.references.set_inputs(draw_check().digests.inputs_digest());
  }
  if (plugin.resets() && !plugin.plan.sanitized) draw_check().note_reset();
  plugin.forward_pass();

  if (prepares_cache_) plugin.device.prepare_cache(cache_);
  plugin.device.wait();
  is_prepared_ = true;
}

// Where all draws have the same values, the next variant is given the same alterations, and can
// share their references. One that remembers nothing is cleared within two, so only those are kept.
void Launcher::forget_passing_references() {
  const Draw& draw = draws.current();
  const std::uint32_t last_kept = has_more_variants_ && draw.altered_input == 0 ? 2 : 0;
  if (!draw.is_usual() && (!plugin.repeats_values() || draw.is_signed ||
                           draw.variation != Variation::none || draw.alteration > last_kept))
    plugin.references.forget();
}

void Launcher::make_ahead(const Draw& draw) {
  if (plugin.repeats_values() && !draws.current().is_usual()) {
    draws.choose(NextDraw::other);
    launch_untimed();
  }
  move_inputs(draw.place);
  plugin.draw(draw);
  move_inputs(0);
  plugin.draw({.number = 0});
}

void Launcher::move_inputs(std::uint64_t place) {
  if (!plugin.repeats_values()) return;
  plugin.buffers.move_plugins_draw(place);
  cache_ = {cache_.cache, plugin.buffers.redrawn(), plugin.buffers.on_device()};
  plugin.progress.report_no_buffers();
  for (const Buffer& buffer : plugin.buffers.all()) plugin.progress.report(buffer);
}

void Launcher::enqueue() {
  plugin.progress.count_launches(graph_ ? graph_launches_ : 1);
  if (!graph_) return plugin.launch();
  plugin.progress.enter(protocol::Phase::launch);
  graph_->launch();
}

bool Launcher::check(std::uint64_t results) {
  DrawCheck& checks = draw_check();
  const bool proved = checks.check(draws.current(), results);
  if (proved) ++checked_launches_;
  if (checks.launches > 1) same_bits_ = same_bits_.value_or(true);
  if (checks.verified.size() > 1) same_bits_ = false;
  plugin.observe();
  return proved;
}

// None if the host must see this launch's results, or must prepare the next. So a series needs an
// instrument that suits it, no callback between launches, all buffers in the GPU's memory, a next
// draw that has been prepared before, and a present one whose launches have all given the same
// verified bits.
std::optional<device::Turnover> Launcher::plan_turnover(const device::Instrument& instrument) {
  const Draw next = draws.upcoming();
  if (!instrument.suits_series(prepares_cache_ ? std::optional(cache_.cache) : std::nullopt) ||
      plugin.calls_back() || cache_.buffers.size() != plugin.buffers.all().size() ||
      !checks_.contains(next.number) || !draw_check().settled_digest()) {
    return std::nullopt;
  }
  device::Turnover turnover;
  draw_check().digests.describe_last_launch(turnover);
  for (const BufferWrite& one : plugin.buffers.writes(next)) turnover.writes.push_back(one.write);
  if (prepares_cache_) turnover.cache = cache_;
  return turnover;
}

// The device has done the work of check() and prepare(), so only their bookkeeping is left.
void Launcher::note_turnover() {
  check(*draw_check().settled_digest());
  plugin.buffers.note_written(draws.advance());
  plugin.references.set_inputs(draw_check().digests.inputs_digest());
  is_prepared_ = true;
}

// It is made when the buffers first hold the draw.
DrawCheck& Launcher::draw_check() {
  return checks_.try_emplace(draws.current().number, plugin, verify_writes_).first->second;
}

// ---- Before and after the launches ----

namespace {

// So that a case's draws do not depend on which others run before it.
std::uint64_t case_hash(const protocol::Request& request) {
  std::string text = request.variant + name_of(request.cache) + name_of(request.timer);
  for (const Param& param : request.params) text += '/' + show_value(param.value);
  return hash_bytes(text);
}

class Unwatched : public device::Instrument {
 public:
  explicit Unwatched(device::Device& device) : device_(device) {}
  void end() override { device_.wait(); }

 private:
  device::Device& device_;
};

}  // namespace

Launcher::Launcher(Session& session, PluginCase& plugin_case)
    : plugin(plugin_case),
      draws(case_hash(plugin.plan.request), session.unseen_draws[case_hash(plugin.plan.request)]),
      has_more_variants_(session.has_more_variants),
      prepares_cache_(!plugin.plan.sanitized) {}

Launched Launcher::launch_untimed() {
  Unwatched nothing(plugin.device);
  return launch(nothing);
}

void Launcher::begin() {
  plugin.compile();
  plugin.set_up();
  note_setup();
  if (!plugin.plan.sanitized) require_poison_rejected(plugin);
}

// What was verified still holds if the inputs come out the same, which spares a reference.
void Launcher::begin_again(bool other_inputs) {
  const std::uint64_t inputs = checks_.at(0).digests.inputs_digest();
  const DrawCheck::Digests verified = first_answers();
  checks_.clear();
  plugin.set_up_again(other_inputs);
  note_setup();
  if (draw_check().digests.inputs_digest() == inputs && !plugin.owns_outputs())
    draw_check().verified = verified;
}

void Launcher::note_setup() {
  cache_ = {plugin.plan.request.cache, plugin.buffers.redrawn(), plugin.buffers.on_device()};
  draws.start(cache_.drawn.empty() ? Inputs::fixed : Inputs::fresh);
  plugin.references.set_inputs(draw_check().digests.inputs_digest());
}

void Launcher::capture_graph(int launches) {
  auto graph = plugin.device.graph();
  std::string refusal;
  graph->begin_capture();
  try {
    for (int i = 0; i < launches; ++i) plugin.launch();
  } catch (const device::CaseFailure& failure) {
    refusal = failure.what();
  }
  if (std::string cause = graph->end_capture(); refusal.empty()) refusal = std::move(cause);
  if (!refusal.empty())
    throw device::CaseFailure(Status::skipped, "no graph can capture its launch: " + refusal);
  graph_ = std::move(graph);
  graph_launches_ = launches;
}

void Launcher::conclude() {
  draw_check().digests.check_large_inputs();
  if (plugin.owns_outputs()) draw_check().verify(draws.current());
}

bool Launcher::draws_share_an_answer() const {
  const auto second = checks_.find(1);
  return second != checks_.end() && !plugin.repeats_values() &&
         std::ranges::any_of(first_answers(), [&](std::uint64_t digest) {
           return second->second.verified.contains(digest);
         });
}

}  // namespace gpuhost::worker
