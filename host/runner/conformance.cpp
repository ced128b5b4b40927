#include "runner/conformance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "plugins/file_kinds.hpp"
#include "runner/autotune/list_check.hpp"
#include "runner/process/programs.hpp"

namespace gpuhost::runner {
namespace {

using Point = std::vector<Param>;

// 1 and 3 are less than a vector or a warp, and 1001 leaves a tail after any usual block. So does
// 1088, but that many floats also end exactly at an unmapped page, so any over-read faults.
constexpr std::int64_t odd_size = 1001, trial_sizes[] = {1, 3, odd_size, 1088};
constexpr int lifecycles = 4;  // the first, and three in each of which a leak must show

Value clamped(const plugins::ParamInfo& param, std::int64_t size) {
  return std::clamp(size, std::get<std::int64_t>(param.min), std::get<std::int64_t>(param.max));
}

Point all_sizes_at(const plugins::PluginInfo& plugin, std::int64_t size) {
  Point point;
  for (const plugins::ParamInfo& param : plugin.params) {
    if (param.is_size) point.push_back({param.name, clamped(param, size)});
  }
  return point;
}

// `point` with each other value of each choice or boolean.
std::vector<Point> other_choices(const plugins::PluginInfo& plugin, const Point& point) {
  std::vector<Point> points;
  for (const plugins::ParamInfo& param : plugin.params) {
    std::vector<Value> values(param.choices.begin(), param.choices.end());
    if (std::holds_alternative<bool>(param.fallback)) values = {false, true};
    for (const Value& value : values) {
      if (value != param.fallback) points.emplace_back(point).push_back({param.name, value});
    }
  }
  return points;
}

// Each size alone and all together; then each other choice, at an odd size.
std::vector<Point> points_of(const plugins::PluginInfo& plugin) {
  std::vector<Point> points;
  const auto add = [&](const Point& point) {
    if (!point.empty() && std::ranges::count(points, point) == 0) points.push_back(point);
  };
  for (const std::int64_t size : trial_sizes) {
    for (const Param& param : all_sizes_at(plugin, size)) add({param});
    add(all_sizes_at(plugin, size));
  }
  for (const Point& point : other_choices(plugin, all_sizes_at(plugin, odd_size))) add(point);
  return points;
}

std::string describe(const Point& point) {
  std::vector<std::string> parts;
  for (const Param& param : point) parts.push_back(param.name + "=" + show_value(param.value));
  return parts.empty() ? "the defaults" : join(parts, ", ");
}

std::string describe(const protocol::MissedFault& fault) {
  if (fault.damage == protocol::Damage::zeros)
    return fmt::format("verify accepts {} set to all zeros", fault.buffer);
  return fmt::format("verify accepts a corrupted {} element, {}[{}]", name_of(fault.damage),
                     fault.buffer, fault.index);
}

constexpr std::pair<protocol::InputTrial, const char*> input_trials[] = {
    {protocol::InputTrial::peaks_last, "the extreme values come last"},
    {protocol::InputTrial::peaks_first, "the extreme values come first"},
    {protocol::InputTrial::low, "all values are at the low end of their range"},
    {protocol::InputTrial::high, "all values are at the high end of their range"},
    {protocol::InputTrial::signs, "values are signed"},
    {protocol::InputTrial::offset, "values are offset, far from zero"},
    {protocol::InputTrial::wide, "values range widely in size"}};

class VariantTest {
 public:
  VariantTest(WorkerPool& workers, const plugins::PluginInfo& plugin,
              const plugins::VariantInfo& variant, const DeviceRecord& device,
              protocol::Request base)
      : workers_(workers),
        plugin_(plugin),
        variant_(variant),
        device_(device),
        base_(std::move(base)) {
    base_.plugin = plugin.path;
    base_.device = device.id;
    base_.variant = variant.name;
  }

  Conformance run() {
    if (plugins::is_python_file(plugin_.path)) has_lists_ = try_entries({});
    seek_leaks();
    const bool right_at_defaults = result_.passed != 0 && result_.problems.empty();
    for (const Point& point : points_of(plugin_)) attempt(protocol::Task::verifier_test, point);
    result_.over_reads_sought = on_cpu() || !find_program("compute-sanitizer").empty();
    if (result_.over_reads_sought && result_.problems.empty()) {
      attempt(protocol::Task::sanitize, all_sizes_at(plugin_, odd_size));
    }
    // Other inputs tell something only where the plugin's own pass.
    const bool right_everywhere = result_.passed != 0 && result_.problems.empty();
    if (!right_everywhere && !right_at_defaults) return result_;
    std::vector<Point> points =
        right_everywhere ? other_choices(plugin_, {}) : std::vector<Point>();
    points.emplace(points.begin());
    try_fresh_inputs();
    for (const auto& [trial, when] : input_trials) try_inputs(points, trial, when);
    return result_;
  }

 private:
  bool on_cpu() const { return variant_.device == DeviceKind::cpu; }

  protocol::Request request(protocol::Task task, const Point& point) const {
    protocol::Request request = base_;
    request.task = task;
    request.params = with_defaults(plugin_, point);
    return lists_.pinned(std::move(request), describe(point));
  }

  bool try_entries(const Point& point) {
    return lists_.try_entries(request(protocol::Task::verify, point), describe(point));
  }

  protocol::Reply attempt(protocol::Task task, const Point& point, const char* series = nullptr) {
    if (has_lists_) try_entries(point);
    protocol::Request asked = request(task, point);
    if (series != nullptr) asked.series = series;
    protocol::Reply reply = workers_.run(asked, device_);
    const Outcome& outcome = reply.outcome;
    if (!has_lists_ && !outcome.autotuned.empty()) has_lists_ = try_entries(point);
    if (outcome.status == Status::skipped) {
      if (result_.skipped++ == 0) result_.skip_reason = outcome.message;
    } else if (outcome.status != Status::ok) {
      result_.problems.push_back(
          fmt::format("{} at {}: {}", name_of(outcome.status), describe(point), outcome.message));
    } else {
      ++result_.passed;
    }
    for (const protocol::MissedFault& fault : reply.missed_faults) {
      if (faults_told_.emplace(fault.buffer, fault.damage).second) {
        result_.problems.push_back(fmt::format("{}, at {}", describe(fault), describe(point)));
      }
    }
    return reply;
  }

  // The first lifecycle may keep what it made, such as a library's handle. A leak grows every time.
  void seek_leaks() {
    std::int64_t allocated = 0, leak = INT64_MAX;
    for (int i = 0; i < lifecycles; ++i) {
      const protocol::Reply reply = attempt(protocol::Task::verifier_test, {}, "leaks");
      if (reply.outcome.status != Status::ok) return;
      if (i > 0) leak = std::min(leak, reply.allocated_bytes - allocated);
      allocated = reply.allocated_bytes;
    }
    // On the CPU the count includes the worker's own heap, which wanders a little, and an
    // interpreter's, which wanders more.
    const std::int64_t wander = plugins::is_python_file(plugin_.path) ? 64 << 10 : 1024;
    if (leak < (on_cpu() ? wander : 1)) return;
    result_.problems.push_back(fmt::format("it leaks {} of {} memory from setup to teardown",
                                           show_bytes(leak), on_cpu() ? "heap" : "device"));
  }

  // For a plugin that fixes its inputs, and for fills whose draws all have one answer. These are
  // warnings, since a setup may rightly depend on the plugin's own inputs.
  void try_fresh_inputs() {
    protocol::Request fresh = request(protocol::Task::verifier_test, {});
    fresh.sampling.inputs = Inputs::fresh;
    const protocol::Reply reply = workers_.run(fresh, device_);
    const Outcome& outcome = reply.outcome;
    if (failed(outcome)) {
      result_.warnings.push_back(fmt::format(
          "its fixed inputs cannot see a remembered answer, and with fresh ones it is {}: {}",
          name_of(outcome.status), outcome.message));
    } else if (reply.same_for_all_draws && outcome.checked == Checked::every_launch) {
      result_.warnings.emplace_back(
          "two draws of its inputs have the same answer, so they cannot see a kernel that skips "
          "part of them; choose a wider fill");
    } else if (outcome.inputs == OpenEnum(Inputs::fresh) && !variant_.fresh_inputs) {
      result_.warnings.emplace_back(
          "its fixed inputs cannot see a remembered answer; it passes with fresh ones, so leave "
          "out plugin.fresh_inputs(false)");
    }
  }

  // At the default sizes, up to the first choice that fails. That is only a warning if the plugin
  // has not allowed such values, since its tolerance may be fitted to its own.
  void try_inputs(const std::vector<Point>& points, protocol::InputTrial trial, const char* when) {
    for (const Point& point : points) {
      if (has_lists_) try_entries(point);
      protocol::Request varied = request(protocol::Task::once, point);
      varied.trial = trial;
      varied.advisory = true;
      const Outcome outcome = workers_.run(varied, device_).outcome;
      if (!failed(outcome)) continue;
      const std::string fault =
          fmt::format("{} at {} when {}, which its own inputs cannot see: {}",
                      name_of(outcome.status), describe(point), when, outcome.message);
      varied.advisory = false;
      const bool allowed = failed(workers_.run(varied, device_).outcome);
      (allowed ? result_.problems : result_.warnings).push_back(fault);
      return;
    }
  }

  WorkerPool& workers_;
  const plugins::PluginInfo& plugin_;
  const plugins::VariantInfo& variant_;
  const DeviceRecord& device_;
  protocol::Request base_;
  Conformance result_;
  ListCheck lists_{workers_, device_, result_};
  bool has_lists_ = false;
  std::set<std::pair<std::string, protocol::Damage>> faults_told_;
};

}  // namespace

Conformance test_variant(WorkerPool& workers, const plugins::PluginInfo& plugin,
                         const plugins::VariantInfo& variant, const DeviceRecord& device,
                         protocol::Request base) {
  plugins::PluginInfo with_settings = plugin;
  for (const Param& param : base.params) {
    plugins::ParamInfo& set =
        *std::ranges::find(with_settings.params, param.name, &plugins::ParamInfo::name);
    set.fallback = param.value;
    if (set.choices.size() > 1) set.choices = {std::get<std::string>(param.value)};
  }
  return VariantTest(workers, with_settings, variant, device, std::move(base)).run();
}

}  // namespace gpuhost::runner
