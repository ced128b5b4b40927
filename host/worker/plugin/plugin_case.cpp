#include "worker/plugin/plugin_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/open_file.hpp"
#include "worker/plugin/configuration.hpp"

namespace gpuhost::worker {
namespace {

using protocol::Phase;

const gpuhost_variant& variant_to_run(const plugins::LoadedPlugin& plugin,
                                      const std::string& name) {
  if (const gpuhost_variant* variant = find_variant(plugin, name)) return *variant;
  throw device::CaseFailure(Status::error, "the plugin was replaced, and has lost this variant");
}

bool wants_fresh(const Sampling& sampling, const gpuhost_variant& variant) {
  if (sampling.inputs) return *sampling.inputs == Inputs::fresh;
  return (variant.flags & GPUHOST_VARIANT_FIXED_INPUTS) == 0;
}

}  // namespace

PluginCase::PluginCase(Session& session, const CasePlan& case_plan, device::Device& case_device)
    : began(std::max(session.began, file_clock_now())),
      plan(case_plan),
      device(case_device),
      progress(plan.is_reference ? nullptr : &session.status_page),
      memory(device, session.spares, [this] { return references.make_room(); }),
      buffers(memory, plan),
      reader(memory, buffers),
      references(session, plan, memory, buffers),
      services(session.pool, plan, progress, memory, buffers, reader, references),
      variant_(variant_to_run(session.plugin, plan.request.variant)),
      is_interpreted_(session.interpreted) {
  progress.report_no_buffers();
}

// Turns a callback's status into a CaseFailure. Only some callbacks may call a result wrong, or
// skip the case; from any other, that is an error.
void PluginCase::settle(gpuhost_status status) {
  auto [reason, extent] = services.take_reason();
  services.rethrow_failure();
  if (status == GPUHOST_OK) return;
  if (reason.empty()) reason = fmt::format("it returned status {} and gave no reason", status);
  const Phase phase = progress.phase();
  const bool may_judge =
      phase == Phase::verify || phase == Phase::collect ||
      (is_interpreted_ && (phase == Phase::forward_pass || phase == Phase::launch));
  if (status == GPUHOST_WRONG && may_judge)
    throw device::CaseFailure(Status::wrong, reason, extent);
  if (!extent.empty()) reason += "; " + extent;
  const bool may_skip = phase == Phase::compile || phase == Phase::setup || phase == Phase::draw ||
                        (phase == Phase::forward_pass && progress.launches() == 0) ||
                        (phase == Phase::launch && progress.launches() == 1);
  if (status == GPUHOST_SKIP && may_skip) throw device::CaseFailure(Status::skipped, reason);
  if (status == GPUHOST_NOT_COMPILED) throw device::CaseFailure(Cause::compiler, reason);
  if (status == GPUHOST_TOO_MUCH) throw device::CaseFailure(Cause::resources, reason);
  throw device::CaseFailure(Status::error, reason);
}

void PluginCase::call(Phase phase, Callback callback) {
  progress.enter(phase);
  settle(callback(services.host(), state_));
}

// False if the callback says that this case never needs it.
bool PluginCase::call_if_needed(Phase phase, Callback callback) {
  progress.enter(phase);
  const gpuhost_status status = callback(services.host(), state_);
  const bool needed = status != GPUHOST_SKIP;
  settle(needed ? status : GPUHOST_OK);
  return needed;
}

std::uint64_t PluginCase::compile() {
  progress.enter(Phase::setup);
  require_rules_kept(plan.request);
  std::uint64_t code = 0;
  if (variant_.compile == nullptr) return code;
  progress.enter(Phase::compile);
  settle(variant_.compile(services.host(), variant_.data, &code));
  return code;
}

void PluginCase::set_up() {
  progress.enter(Phase::setup);
  const gpuhost_status status = variant_.setup(services.host(), variant_.data, &state_);
  set_up_ = status == GPUHOST_OK;
  settle(status);
  resets_ = variant_.reset != nullptr;
  observes_ = variant_.observe != nullptr;

  // A plugin that draws its own inputs is asked for two draws, to see whether they differ.
  const bool fresh = wants_fresh(plan.request.sampling, variant_);
  if (fresh) draw({.number = 1});
  const std::uint64_t other = fresh ? buffers.digest_of_plugins_draw() : 0;
  draw({.number = 0});
  const bool alike = fresh && buffers.digest_of_plugins_draw() == other;
  if (!fresh || (alike && !is_interpreted_)) buffers.fix_plugins_draw();
  buffers.seal(fresh);
  repeats_values_ = alike && is_interpreted_ && !buffers.redrawn().empty();
}

void PluginCase::tear_down() {
  services.keep_metrics(false);
  if (!std::exchange(set_up_, false) || variant_.teardown == nullptr) return;
  progress.enter(Phase::teardown);
  variant_.teardown(services.host(), state_);
}

void PluginCase::set_up_again(bool other_inputs) {
  progress.restart_timeout();
  tear_down();
  device.wait();
  references.set_inputs({});
  progress.report_no_buffers();
  buffers.clear(other_inputs);
  set_up();
}

void PluginCase::reset() {
  if (!resets_) return;
  device.wait();
  buffers.forget_views();
  resets_ = call_if_needed(Phase::reset, variant_.reset);
  device.wait();
  buffers.forget_views();
}

// Beside GPUHOST_DRAW_SIGNED, the flags tell an interpreter the rest of the Draw: bits 1 to 3 hold
// its variation, 8 to 15 its altered input, and 16 to 31 its alteration.
void PluginCase::draw(const Draw& draw) {
  if (!draws_its_own()) return;
  const bool on_trial = plan.request.trial == protocol::InputTrial::signs && plan.request.advisory;
  progress.enter(Phase::draw);
  const std::uint32_t flags = draw.is_signed || on_trial ? GPUHOST_DRAW_SIGNED : 0;
  settle(variant_.draw(services.host(), state_, draw.number,
                       flags | static_cast<std::uint32_t>(draw.variation) << 1U |
                           draw.altered_input << 8U | draw.alteration << 16U));
}

void PluginCase::forward_pass() {
  if (!has_forward_pass()) return;
  device.wait();
  progress.enter(Phase::forward_pass);
  settle(services.hooks().forward_pass());
  device.wait();
}

void PluginCase::dry_run() {
  progress.enter(Phase::compile);
  settle(services.hooks().dry_run());
}

void PluginCase::launch() { call(Phase::launch, variant_.launch); }

CallReport PluginCase::launch_in_a_row(std::int64_t calls, bool watched) {
  progress.enter(Phase::launch);
  CallReport report;
  gpuhost_status status = GPUHOST_OK;
  if (const auto loop = services.hooks().loop) {
    status = loop(calls, watched, &report);
  } else {
    const double start = device::now_ns();
    while (calls-- > 0 && status == GPUHOST_OK) status = variant_.launch(services.host(), state_);
    report.host_ns = device::now_ns() - start;
  }
  settle(status);
  return report;
}

void PluginCase::collect() {
  if (collects()) call(Phase::collect, variant_.collect);
}

void PluginCase::observe() {
  if (observes_) observes_ = call_if_needed(Phase::observe, variant_.observe);
}

std::optional<device::CaseFailure> PluginCase::verify(std::uint32_t wants, ExpectedSink sink) {
  progress.enter(Phase::verify);
  services.want(wants, std::move(sink));
  const gpuhost_status status = variant_.verify(services.host(), state_);
  services.want(0);
  references.end_verify(status == GPUHOST_OK || status == GPUHOST_WRONG);
  try {
    settle(status);
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::wrong) throw;
    return failure;
  }
  return std::nullopt;
}

bool PluginCase::is_repeatable() const {
  return !resets_ && std::ranges::count(buffers.all(), GPUHOST_IN_OUT, &Buffer::role) == 0;
}

bool PluginCase::owns_outputs() const {
  return (services.work().flags & GPUHOST_WORK_OWN_OUTPUTS) != 0 ||
         std::ranges::none_of(buffers.all(), &Buffer::is_result);
}

}  // namespace gpuhost::worker
