#include "worker/case_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/hash.hpp"
#include "core/units.hpp"
#include "worker/plugin/configuration.hpp"
#include "worker/plugin/work.hpp"
#include "worker/references/jittered_inputs.hpp"

namespace gpuhost::worker {
namespace {

const gpuhost_variant* find_variant(const plugins::LoadedPlugin& plugin, const std::string& name) {
  const auto is_named = [&](const gpuhost_variant& variant) { return variant.name == name; };
  const auto found = std::ranges::find_if(plugin.variants, is_named);
  return found == plugin.variants.end() ? nullptr : &*found;
}

const gpuhost_variant& variant_to_run(const plugins::LoadedPlugin& plugin,
                                      const std::string& name) {
  if (const gpuhost_variant* variant = find_variant(plugin, name)) return *variant;
  throw device::CaseFailure(Status::error, "the plugin was replaced, and has lost this variant");
}

// By the ABI's convention, a plugin's reason may end with "; " and how much is wrong.
device::CaseFailure wrong_result(const std::string& reason) {
  const std::size_t end = reason.rfind("; ");
  return {Status::wrong, reason.substr(0, end),
          end == std::string::npos ? "" : reason.substr(end + 2)};
}

// What `action` threw, if that was for a wrong result. Other failures go on.
std::optional<device::CaseFailure> wrong_in(const device::Action& action) {
  try {
    action();
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::wrong) throw;
    return failure;
  }
  return std::nullopt;
}

bool wants_fresh(const protocol::Request& request, const gpuhost_variant& variant) {
  if (request.task == protocol::Task::once) return false;
  if (request.sampling.inputs) return *request.sampling.inputs == Inputs::fresh;
  return (variant.flags & GPUHOST_VARIANT_FIXED_INPUTS) == 0;
}

// So that a case's draws do not depend on which others run before it.
std::uint64_t case_hash(const protocol::Request& request) {
  std::string text = request.variant + name_of(request.cache) + name_of(request.timer);
  for (const Param& param : request.params) text += '/' + show_value(param.value);
  return hash_bytes(text);
}

}  // namespace

CaseRun::CaseRun(Session& session, const protocol::Request& request)
    : CaseRun(session, request, *session.device, session.status_page,
              std::bind_front(&CaseRun::launch_variant, this)) {}

CaseRun::CaseRun(Session& session, const protocol::Request& request, device::Device& device,
                 protocol::StatusPage& status_page, VariantLauncher launch_variant)
    : session_(session),
      request_(request),
      device_(device),
      status_page_(status_page),
      variant_(variant_to_run(session.plugin, request.variant)),
      poisons_(request.task != protocol::Task::sanitize),
      buffers_(device_, status_page_, request, session.spare_buffers,
               [this] { return references_.make_room(); }),
      reader_(device_, buffers_),
      references_(session, request, buffers_, std::move(launch_variant),
                  (variant_.flags & GPUHOST_VARIANT_COMMON_REFERENCE) != 0),
      services_(session.pool, status_page_, request, buffers_, reader_, references_),
      verifier_(buffers_, [this] { verify(); }),
      draws_(case_hash(request), session.unseen_draws[case_hash(request)]) {}

void CaseRun::settle(protocol::Phase phase, gpuhost_status status) {
  std::string reason = services_.take_reason();
  services_.rethrow_failure();
  if (status == GPUHOST_OK) return;
  if (reason.empty()) reason = fmt::format("it returned status {} and gave no reason", status);
  using enum protocol::Phase;
  if (status == GPUHOST_WRONG && (phase == verify || phase == collect)) throw wrong_result(reason);
  const bool first_launch = phase == launch && status_page_.launch == 1;
  if (status == GPUHOST_SKIP &&
      (phase == protocol::Phase::compile || phase == setup || phase == draw || first_launch))
    throw device::CaseFailure(Status::skipped, reason);
  if (status == GPUHOST_NOT_COMPILED) throw device::CaseFailure(Cause::compiler, reason);
  if (status == GPUHOST_TOO_MUCH) throw device::CaseFailure(Cause::resources, reason);
  throw device::CaseFailure(Status::error, reason);
}

void CaseRun::call(protocol::Phase phase, Callback callback) {
  if (callback == nullptr) return;
  status_page_.phase = phase;
  settle(phase, callback(services_.host(), state_));
}

// False if the callback says that this case never needs it.
bool CaseRun::call_optional(protocol::Phase phase, Callback callback) {
  status_page_.phase = phase;
  const gpuhost_status status = callback(services_.host(), state_);
  const bool needed = status != GPUHOST_SKIP;
  settle(phase, needed ? status : GPUHOST_OK);
  return needed;
}

bool CaseRun::owns_outputs() {
  return (services_.work().flags & GPUHOST_WORK_OWN_OUTPUTS) != 0 ||
         std::ranges::none_of(buffers_.all(), &Buffer::is_result);
}

void CaseRun::call_draw(const Draw& draw) {
  if (variant_.draw == nullptr) return;
  const bool on_trial = request_.trial == protocol::InputTrial::signs && request_.advisory;
  status_page_.phase = protocol::Phase::draw;
  settle(protocol::Phase::draw,
         variant_.draw(services_.host(), state_, draw.number,
                       draw.is_signed || on_trial ? GPUHOST_DRAW_SIGNED : 0));
}

void CaseRun::draw_ahead() {
  call_draw({.number = draws_.next_unseen()});
  call_draw({.number = 0});
}

// A plugin's own draws are fresh only if two of them differ.
void CaseRun::draw_first(bool fresh) {
  if (fresh) call_draw({.number = 1});
  const std::uint64_t other = fresh ? buffers_.digest_of_plugins_draw() : 0;
  call_draw({.number = 0});
  if (!fresh || buffers_.digest_of_plugins_draw() == other) buffers_.fix_plugins_draw();
}

std::uint64_t CaseRun::compile() {
  status_page_.phase = protocol::Phase::setup;
  require_rules_kept(request_);
  std::uint64_t code = 0;
  if (variant_.compile == nullptr) return code;
  status_page_.phase = protocol::Phase::compile;
  settle(protocol::Phase::compile, variant_.compile(services_.host(), variant_.data, &code));
  return code;
}

void CaseRun::set_up() {
  status_page_.phase = protocol::Phase::setup;
  const gpuhost_status status = variant_.setup(services_.host(), variant_.data, &state_);
  set_up_ = status == GPUHOST_OK;
  settle(protocol::Phase::setup, status);
  resets_ = variant_.reset != nullptr;
  observes_ = variant_.observe != nullptr;
  const bool fresh = wants_fresh(request_, variant_);
  draw_first(fresh);
  buffers_.seal(fresh);
  on_device_ = buffers_.on_device();
  drawn_.clear();
  for (const Buffer& buffer : buffers_.all()) {
    if (buffer.is_redrawn()) drawn_.push_back(buffer.region());
  }
  draws_.start(drawn_.empty() ? Inputs::fixed : Inputs::fresh);
  references_.set_inputs(draw_check().digests.inputs_digest());
}

void CaseRun::tear_down() {
  if (!std::exchange(set_up_, false) || variant_.teardown == nullptr) return;
  status_page_.phase = protocol::Phase::teardown;
  variant_.teardown(services_.host(), state_);
}

void CaseRun::begin() {
  compile();
  set_up();
  if (poisons_) require_poison_rejected();
}

// What was verified still holds if the inputs come out the same, which spares a reference.
void CaseRun::begin_again(bool other_inputs) {
  const std::uint64_t inputs = draws_.first().check->digests.inputs_digest();
  const DrawCheck::Digests verified = draws_.first().check->verified;
  ++status_page_.lap;
  services_.keep_metrics(false);
  tear_down();
  device_.wait();
  references_.set_inputs({});
  buffers_.clear(other_inputs);
  set_up();
  if (draw_check().digests.inputs_digest() == inputs && !owns_outputs())
    draw_check().verified = verified;
}

void CaseRun::require_poison_rejected() {
  const auto has_elements = [](const Buffer& buffer) {
    return buffer.is_result() && buffer.handle.count != 0;
  };
  if (!owns_outputs() && std::ranges::none_of(buffers_.all(), has_elements)) return;
  // One integer pattern could be the right answer, but not both.
  for (int turn = 0; turn < 2; ++turn) {
    reset();
    buffers_.poison_results(turn);
    device_.wait();
    if (!accepts()) return;
  }
  throw device::CaseFailure(
      Status::error,
      fmt::format("it accepts poisoned outputs before any launch, so it proves nothing ({})",
                  session_.interpreted
                      ? "floats are NaN there, which is neither over nor under any bound"
                      : "under -ffast-math, a comparison with NaN can pass"));
}

void CaseRun::call_verify() {
  status_page_.phase = protocol::Phase::verify;
  const gpuhost_status status = variant_.verify(services_.host(), state_);
  references_.end_verify(status == GPUHOST_OK || status == GPUHOST_WRONG);
  settle(protocol::Phase::verify, status);
}

// Jittered inputs may be outside what the reference can take, and then the run tells nothing.
void CaseRun::run_reference(const Probe& probe) {
  ++status_page_.lap;
  const bool kept_metrics = services_.keep_metrics(false);
  services_.want(GPUHOST_WANTS_RUN | (probe.kind == Probe::Kind::tf32 ? GPUHOST_WANTS_TF32 : 0));
  SavedInputs inputs(buffers_);
  references_.judge().note_jitter(jitter_inputs(buffers_, probe));
  try {
    call_verify();
  } catch (const device::CaseFailure& failure) {
    if (failure.status() == Status::crashed) throw;
  }
  inputs.restore();
  services_.want(0);
  services_.keep_metrics(kept_metrics);
  references_.judge().end_run();
}

// Calls verify until no comparison is left open. Returns its failure if the results are wrong.
std::optional<device::CaseFailure> CaseRun::judge() {
  Judge& judge = references_.judge();
  judge.clear();
  while (true) {
    std::optional<device::CaseFailure> failure = wrong_in([this] { call_verify(); });
    if (failure || !judge.begin_run()) {
      judge.clear();
      return failure;
    }
    do {
      run_reference(*judge.probe());
    } while (judge.begin_run());
  }
}

bool CaseRun::accepts() {
  const bool kept_metrics = services_.keep_metrics(false);
  services_.want(GPUHOST_WANTS_VERDICT);
  const bool accepted = !wrong_in([this] { call_verify(); });
  services_.want(0);
  services_.keep_metrics(kept_metrics);
  return accepted;
}

void CaseRun::ask_expected(ExpectedSink sink) {
  services_.want(GPUHOST_WANTS_EXPECTED, std::move(sink));
  wrong_in([this] { call_verify(); });
  services_.want(0);
  references_.forget();  // they may come from inputs that the launch has changed
}

void CaseRun::launch_variant(const std::string& name, const std::function<void(Buffers&)>& take) {
  const auto refuse_variant = [&](Status status, const std::string& cause) {
    throw device::CaseFailure(status,
                              fmt::format("its reference, the variant {}, {}", name, cause));
  };
  const gpuhost_variant* variant = find_variant(session_.plugin, name);
  if (variant == nullptr) return refuse_variant(Status::error, "is not in the plugin");
  if ((variant->flags & GPUHOST_VARIANT_NOT_BUILT) != 0)
    refuse_variant(Status::skipped, "was not built");
  const bool elsewhere = variant->device != variant_.device;
  if (elsewhere && variant->device != GPUHOST_DEVICE_CPU) {
    refuse_variant(Status::skipped, "needs a GPU, and this one runs on the CPU");
  }
  const auto cpu = elsewhere ? device::open_device("cpu", session_.pool) : nullptr;
  protocol::Request request = request_;
  request.variant = name;
  request.sampling.inputs = Inputs::fixed;
  request.tuning.clear();
  request.rules.clear();
  request = configured(request, session_.plugin.info);
  protocol::StatusPage page{};
  try {
    CaseRun(session_, request, cpu ? *cpu : device_, page, {})
        .launch_as_reference(buffers_, references_.judge().probe(), take);
  } catch (const device::CaseFailure& failure) {
    const bool skipped = failure.status() == Status::skipped;
    refuse_variant(failure.status(),
                   fmt::format("{}: {}", skipped ? "was skipped" : "failed", failure.what()));
  }
}

void CaseRun::launch_as_reference(Buffers& inputs, const std::optional<Probe>& probe,
                                  const std::function<void(Buffers&)>& take) {
  try {
    compile();
    set_up();
    buffers_.prepare(0, true);
    reset();
    buffers_.draw_like(inputs);
    if (probe) jitter_for_launch(buffers_, *probe);
    device_.wait();
    call(protocol::Phase::launch, variant_.launch);
    device_.wait();
    call(protocol::Phase::collect, variant_.collect);
    take(buffers_);
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::crashed) tear_down();
    throw;
  }
  tear_down();
}

void CaseRun::reset() {
  if (!resets_) return;
  device_.wait();
  resets_ = call_optional(protocol::Phase::reset, variant_.reset);
  device_.wait();
  buffers_.forget_views();
}

DrawCheck& CaseRun::draw_check() {
  std::unique_ptr<DrawCheck>& check = draws_.current().check;
  if (!check) check = std::make_unique<DrawCheck>(buffers_, reader_, poisons_);
  return *check;
}

// Inputs change after reset, so that nothing untimed can work on them.
void CaseRun::prepare() {
  if (draws_.on_unseen()) references_.forget();
  const Draw& draw = draws_.advance();
  if (!draw.check) ++status_page_.lap;
  buffers_.prepare(draw.turn, poisons_);
  reset();
  if (draws_.inputs() == Inputs::fresh) {
    buffers_.draw(draw.number);
    call_draw(draw);
    references_.set_inputs(draw_check().digests.inputs_digest());
  }
  if (resets_ && poisons_) draw_check().note_reset();
  if (poisons_) device_.prepare_cache(request_.cache, drawn_, on_device_);
  device_.wait();
}

// None if a callback comes between launches, or a buffer is not in the device's memory.
std::optional<device::Turnover> CaseRun::plan_turnover() {
  const bool calls_back = resets_ || observes_ || draws_its_own() || variant_.collect != nullptr;
  const Draw* next = draws_.upcoming();
  if (calls_back || on_device_.size() != buffers_.all().size() || next == nullptr || !next->check ||
      !draw_check().is_settled()) {
    return std::nullopt;
  }
  device::Turnover turnover{.writes = buffers_.writes_for(next->turn + 1, next->number),
                            .drawn = drawn_,
                            .buffers = on_device_};
  draw_check().digests.describe_last_launch(turnover);
  return turnover;
}

void CaseRun::turned_over() {
  draw_check().repeat_digest();
  check();
  const Draw& draw = draws_.advance();
  buffers_.note_writes(draw.turn, draw.number);
  references_.set_inputs(draw_check().digests.inputs_digest());
}

// A reference that another variant made may be for another problem, or that variant may have
// damaged it. So no case is called wrong on one.
void CaseRun::verify() {
  std::optional<device::CaseFailure> failure = judge();
  if (failure && references_.forget_borrowed()) failure = judge();
  if (!failure) return;
  std::string extent = failure->extent();
  if (draws_.current().number != 0 && draws_.current().turn == 1) {
    extent += extent.empty() ? "" : "; ";
    extent += draws_.current().is_signed
                  ? "the inputs had negative values, which the problem's own lack"
                  : stale_inputs_advice(session_.interpreted);
  }
  throw device::CaseFailure(Status::wrong, draw_check().poison.explain(failure->what()), extent);
}

void CaseRun::digest() {
  call(protocol::Phase::collect, variant_.collect);
  draw_check().digest();
}

bool CaseRun::check() {
  if (!draw_check().is_digested()) digest();
  const bool proved = draw_check().check(verifier_, draws_.current().turn);
  if (proved) ++checked_launches_;
  if (draw_check().launches > 1) same_bits_ = same_bits_.value_or(true);
  if (draw_check().verified.size() > 1) same_bits_ = false;
  if (observes_) observes_ = call_optional(protocol::Phase::observe, variant_.observe);
  return proved;
}

device::LaunchSteps CaseRun::steps() {
  const auto in_place = [](const Buffer& buffer) { return buffer.role == GPUHOST_IN_OUT; };
  return {.prepare = [this] { prepare(); },
          .launch =
              [this] {
                ++status_page_.launch;
                call(protocol::Phase::launch, variant_.launch);
              },
          .digest = [this] { digest(); },
          .check = [this] { return check(); },
          .digest_outputs = [this] { return draw_check().digests.results_digest(); },
          .count_launches =
              [this](int count) {
                status_page_.launch += count;
                status_page_.phase = protocol::Phase::launch;
              },
          .plan_turnover = [this] { return plan_turnover(); },
          .turned_over = [this] { turned_over(); },
          .repeatable = !resets_ && std::ranges::none_of(buffers_.all(), in_place),
          .collects = variant_.collect != nullptr};
}

void CaseRun::conclude() {
  draw_check().digests.check_large_inputs();
  if (owns_outputs()) verify();
}

void CaseRun::end(Outcome& outcome) {
  const gpuhost_work& work = services_.work();
  outcome.launches = status_page_.launch;
  if (outcome.checked == Checked::load_end && !owns_outputs())
    outcome.checked_launches = checked_launches_;
  outcome.bytes = work.bytes;
  outcome.flops = work.flops;
  outcome.items = work.items;
  outcome.flop_type = flop_type_of(work, buffers_);
  outcome.files = buffers_.files();
  outcome.software = services_.software();
  for (const device::Region& region : on_device_) outcome.footprint_bytes += region.bytes;
  outcome.host_memory = on_device_.size() != buffers_.all().size() && buffers_.sealed();
  if (buffers_.sealed() && owns_outputs()) outcome.checked = Checked::first_and_last;
  if (buffers_.sealed()) outcome.inputs = draws_.inputs();
  if (outcome.status == Status::ok) {
    if (!owns_outputs()) outcome.same_bits = same_bits_;
    outcome.tolerance_used = services_.tolerance_used();
    outcome.truth = references_.truth_type();
    outcome.own_reference = references_.is_own_reference();
    outcome.unread = services_.unread_params();
    outcome.metrics = services_.metrics(outcome.time ? outcome.time->median_ns : 0);
  }
  if (outcome.status != Status::crashed) tear_down();
  if (draws_.on_unseen()) references_.forget();
  if (request_.task == protocol::Task::screen) buffers_.keep_as_spares();
}

}  // namespace gpuhost::worker
