// The sentences that go with a row in any format: why it failed, and what qualifies its time.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "analysis/findings/findings.hpp"
#include "analysis/rates.hpp"
#include "core/strings.hpp"
#include "report/model/contents.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {
namespace {

std::string stand_in_timer(const CaseRecord& record) {
  if (record.timer == Timer::stream) {
    return "timed from its stream's start to its end, since the trace misses some of the launch";
  }
  if (record.timer == Timer::wall) {
    return record.activity
               ? "timed by the host's clock, since the trace misses work on another stream"
               : "timed by the host's clock, its own work included, since there is no trace";
  }
  return fmt::format("timed by {}, since the {} timer could not be used", name_of(record.timer),
                     name_of(record.timer_asked));
}

std::string ungated(analysis::Ungated cause) {
  constexpr const char* causes[] = {"the launch waits for the device", "the launch queue is full",
                                    "the launch is too slow to be queued ahead",
                                    "launches end faster than the host can queue them"};
  return fmt::format("ungated: {}, so host delays may be in the time",
                     causes[static_cast<int>(cause)]);
}

// Nothing if every launch was checked, and there is no more to say of that.
std::string how_checked(const CaseRecord& record) {
  if (record.checked == Checked::first_and_last)
    return "verified on the first and last launch only";
  if (record.checked == Checked::replay_end) {
    return "verified at the end of each graph replay, not after each launch";
  }
  if (record.checked == Checked::load_end) {
    return "verified on single launches before and after the load, and on the last one of it";
  }
  if (record.checked != Checked::every_launch) {
    return "verified in a way that this gpuhost does not know: " + record.checked.name();
  }
  const bool few =
      record.time && record.sampling && record.launches < record.sampling->min_launches;
  if (!few || record.same_bits.value_or(true)) return "";
  return fmt::format(
      "its results differ between launches, and fewer than {} were checked; raise the "
      "budget to look for races",
      record.sampling->min_launches);
}

// Why a speed-up compares unlike things; nothing if it does not.
std::string unlike_baseline(const CaseRecord& record, const CaseRecord& baseline) {
  if (is_sustained(record) != is_sustained(baseline))
    return "the speed-up is over a baseline under another load";
  if (&record == &baseline || is_sustained(record)) return "";
  if (std::ranges::count(baseline.findings, "clock_drift", &Finding::code) != 0) {
    return "the speed-up is over a baseline whose clock moved";
  }
  return analysis::clocks_differ(record, baseline)
             ? "the speed-up is over a baseline that ran at another clock"
             : "";
}

}  // namespace

std::vector<std::string> timer_caveats(const CaseRecord& record) {
  std::vector<std::string> sentences;
  if (!record.time || record.timer == Timer::clock) return sentences;
  if (record.timer != record.timer_asked && !is_sustained(record))
    sentences.push_back(stand_in_timer(record));
  if (const auto cause = analysis::why_ungated(record)) sentences.push_back(ungated(*cause));
  return sentences;
}

std::vector<Text> complaints(const analysis::CaseSummary& row) {
  const Tone tone = row.as_expected ? Tone::warning : Tone::bad;
  std::vector<Text> lines;
  if (failed(*row.record)) {
    if (!row.record->message.empty()) lines.push_back({row.record->message, tone});
    const auto failures = static_cast<std::size_t>(
        std::ranges::count_if(row.repeats, [](const CaseRecord* one) { return failed(*one); }));
    if (failures < row.repeats.size()) {
      lines.push_back({fmt::format("in {} of {} repeats", failures, row.repeats.size()), tone});
    }
    return lines;
  }
  const auto missed = std::ranges::find_if(
      row.repeats, [](const CaseRecord* record) { return !record->missed_bounds.empty(); });
  if (missed != row.repeats.end()) {
    for (const std::string& bound : (*missed)->missed_bounds) lines.push_back({bound, tone});
  } else if (!row.as_expected && row.record->status == Status::ok) {
    lines.push_back({"it passed, but the scenario expects it to fail", tone});
  }
  return lines;
}

std::vector<Text> last_output(const CaseRecord& record) {
  constexpr std::size_t most_lines = 10;
  if (!failed(record)) return {};
  std::vector<std::string> output = split(record.output, '\n');
  std::erase(output, "");
  std::vector<Text> lines;
  for (std::size_t i = output.size() - std::min(output.size(), most_lines); i < output.size(); ++i)
    lines.push_back({"| " + output[i], Tone::faint});
  return lines;
}

std::vector<std::string> caveats(const Row& row) {
  std::vector<std::string> sentences;
  for (const CaseRecord* record : row.repeats) {
    if (row.record->status != Status::ok || record->status != Status::ok) continue;
    for (const std::string& caveat : timer_caveats(*record)) add_once(sentences, caveat);
    add_once(sentences, how_checked(*record));
    if (record->own_reference)
      add_once(sentences, "it is the reference, so it was compared only with itself");
  }
  if (row.time && row.model != nullptr && row.time->flop_peak_share > 1 + steady_clock &&
      row.time->flop_peak_share <= analysis::flop_headroom(*row.record, *row.model)) {
    sentences.push_back(
        fmt::format("the peak is the usual one for {}, which this card's tensor cores can double",
                    row.record->flop_type));
  }
  if (row.time && row.time->baseline != nullptr)
    sentences.push_back(unlike_baseline(*row.record, *row.time->baseline));
  std::erase(sentences, "");
  for (const auto& [finding, record] : row.findings) {
    if (!row.time || analysis::bearing_of(*finding, *record) != analysis::Bearing::doubt) continue;
    std::string title = analysis::finding_title(finding->code);
    title[0] = static_cast<char>(std::tolower(title[0]));
    sentences.push_back(finding->code + ": " + title);
  }
  if (row.record->status == Status::ok && !row.record->message.empty()) {
    sentences.push_back(row.record->message);
  }
  return sentences;
}

}  // namespace gpuhost::report
