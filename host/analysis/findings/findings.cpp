#include "analysis/findings/findings.hpp"

#include <algorithm>

#include "analysis/findings/rules.hpp"
#include "core/strings.hpp"

namespace gpuhost::analysis {
namespace {

struct Rule {
  const char* code;
  rules::Raised (*apply)(const rules::Evidence&);
  const char* title;
  Bearing bearing = Bearing::explanation;
};

constexpr auto all_rules = std::to_array<Rule>({
    {"answer_reused", rules::answer_reused, "It is far quicker on inputs that it has seen before",
     Bearing::doubt},
    {"trivial_answer", rules::trivial_answer, "The problem accepts a trivial answer",
     Bearing::doubt},
    {"untested_weights", rules::untested_weights, "Some of the model's weights went untested",
     Bearing::doubt},
    {"overflows", rules::overflows, "It overflows on large inputs, and the model does not",
     Bearing::doubt},
    {"fell_back", rules::fell_back, "A compiler left work to run eagerly", Bearing::doubt},
    {"host_bound", rules::host_bound,
     "The host's part of the launch is the larger, and is not in the time", Bearing::doubt},
    {"heavy_tail", rules::heavy_tail, "The mean is far above the median", Bearing::doubt},
    {"work_ignored", rules::work_ignored, "The time ignores a tenfold change in declared work",
     Bearing::doubt},
    {"over_peak", rules::over_peak, "The throughput is over the card's peak", Bearing::doubt},
    {"shared_gpu", rules::shared_gpu, "Another process was using the GPU", Bearing::doubt},
    {"throttled", rules::throttled, "The clocks were throttled", Bearing::doubt},
    {"clock_drift", rules::clock_drift, "The clock moved during sampling", Bearing::doubt},
    {"unsettled", rules::unsettled, "The sustained load did not settle", Bearing::doubt},
    {"two_peaks", rules::two_peaks, "The samples fall into two groups", Bearing::doubt},
    {"noisy", rules::noisy, "The samples are noisy", Bearing::doubt},
    {"weak_inputs", rules::weak_inputs, "Only the signed draw refuses a trivial answer"},
    {"other_layout", rules::other_layout, "A result is laid out unlike the reference's"},
    {"clock_fell", rules::clock_fell, "The card cannot keep this speed up"},
    {"launch_synchronizes", rules::launch_synchronizes, "The launch waits for the device"},
    {"launch_queue_full", rules::launch_queue_full, "The launch overfills the driver's queue"},
    {"other_stream", rules::other_stream, "Work ran on another stream"},
    {"fits_in_l2", rules::fits_in_l2, "The data fits in L2"},
    {"latency_bound", rules::latency_bound, "The time is close to that of an empty launch"},
    {"launch_gaps", rules::launch_gaps, "The device idles between a launch's kernels"},
    {"uncoalesced", rules::uncoalesced, "Global loads are not coalesced"},
    {"bank_conflicts", rules::bank_conflicts, "Shared memory has bank conflicts"},
    {"few_blocks", rules::few_blocks, "There are too few blocks to fill the card"},
    {"low_occupancy", rules::low_occupancy, "Occupancy is low"},
    {"partial_warp", rules::partial_warp, "The block size is no multiple of 32"},
    {"local_memory", rules::local_memory, "A kernel uses local memory"},
    {"unsynchronized_timer", rules::unsynchronized_timer, "A host timer with no sync would mislead",
     Bearing::lesson},
    {"first_launch_slow", rules::first_launch_slow, "The first launch is far slower than the rest",
     Bearing::lesson},
});

}  // namespace

std::vector<Finding> Diagnoser::diagnose(const CaseRecord& record, const DeviceRecord& device) {
  if (!record.time || !(record.time->median_ns > 0)) return {};
  std::deque<WorkDone>& earlier = recent_[join(
      {record.bench, record.variant, record.device, name_of(record.cache), name_of(record.timer)},
      "/")];

  std::vector<Finding> findings;
  for (const Rule& rule : all_rules) {
    if (rules::Raised advice = rule.apply({record, *record.time, device, earlier})) {
      findings.push_back({rule.code, std::move(advice->text), std::move(advice->remedy)});
    }
  }

  constexpr std::size_t remembered = 256;  // so that a long sweep takes linear time and flat memory
  if (earlier.size() == remembered) earlier.pop_front();
  earlier.push_back(rules::work_done(record));
  return findings;
}

std::size_t finding_rank(const std::string& code) {
  return std::ranges::find_if(all_rules, [&](const Rule& rule) { return code == rule.code; }) -
         all_rules.begin();
}

std::string finding_title(const std::string& code) {
  const std::size_t rank = finding_rank(code);
  return rank == all_rules.size() ? code : all_rules[rank].title;
}

std::vector<std::string> finding_codes() {
  std::vector<std::string> codes(all_rules.size());
  std::ranges::transform(all_rules, codes.begin(), &Rule::code);
  return codes;
}

// On the CPU no module is loaded at the first launch. If that one is slow, and the inputs are
// fixed, it may have cached its answer, so the finding is always shown.
Bearing bearing_of(const Finding& finding, const CaseRecord& record) {
  const bool may_keep_answer =
      record.timer == Timer::clock && record.inputs == OpenEnum(Inputs::fixed);
  if (may_keep_answer && finding.code == "first_launch_slow") return Bearing::explanation;
  const std::size_t rank = finding_rank(finding.code);
  return rank == all_rules.size() ? Bearing::explanation : all_rules[rank].bearing;
}

}  // namespace gpuhost::analysis
