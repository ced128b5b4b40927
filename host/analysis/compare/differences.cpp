#include "analysis/compare/differences.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/identity.hpp"
#include "analysis/rates.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"

namespace gpuhost::analysis {
namespace {

struct Side {
  const CaseRecord& record;
  const RunRecord& run;
  const DeviceRecord& device;
};

Side side_of(const Results& results, const CaseRecord& record) {
  return {record, results.runs[record.run], device_or_blank(results, record)};
}

bool on_gpu(const Side& side) { return side.device.kind == DeviceKind::cuda; }

std::string settings_of(const Side& side, const Side& /*other*/) {
  if (!on_gpu(side)) return fmt::format("{} threads", side.device.multiprocessors);
  return fmt::format("{} multiprocessors at {:.0f} MHz, memory at {:.0f} MHz, ECC {}{}",
                     side.device.multiprocessors, side.device.sm_mhz, side.device.memory_mhz,
                     side.device.ecc ? "on" : "off", side.device.mps ? ", under MPS" : "");
}

// If either line omits its sampling settings, no difference is reported.
std::string sampling_of(const Side& side, const Side& other) {
  if (!side.record.sampling || !other.record.sampling) return "";
  return sampling_unlike(*side.record.sampling, *other.record.sampling);
}

std::string clock_of(const Side& side, const Side& other) {
  return clocks_differ(side.record, other.record)
             ? fmt::format("{:.0f} MHz", clock_mhz(side.record))
             : "";
}

// The entry that a search chose is left out, since the tuned values already give it.
std::string entries_of(const Side& side, const Side& /*other*/) {
  std::vector<std::string> entries;
  for (const ListEntry& entry : side.record.autotuned) {
    if (entry.values != side.record.tuning)
      entries.push_back(entry.kernel + ": " + show_values(entry.values));
  }
  return entries.empty() ? "none" : join(entries, "; ");
}

std::string files_of(const Side& side, const Side& /*other*/) {
  std::vector<std::string> hashes;
  hashes.reserve(side.record.files.size());
  for (const FileRecord& file : side.record.files) hashes.push_back(file.name + '=' + file.hash);
  return join(hashes, " ");
}

std::string software_of(const Side& side, const Side& /*other*/) {
  std::vector<std::string> versions;
  versions.reserve(side.record.software.size());
  for (const Software& one : side.record.software) versions.push_back(one.name + ' ' + one.version);
  return join(versions, ", ");
}

struct Aspect {
  const char* subject;
  std::string (*of)(const Side& side, const Side& other);
};

constexpr auto aspects = std::to_array<Aspect>({
    {"the hardware differs", [](const Side& s, const Side&) { return s.device.name; }},
    {"the card differs", [](const Side& s, const Side&) { return s.device.uuid; }},
    {"the host differs", [](const Side& s, const Side&) { return s.run.host; }},
    {"the device's settings differ", settings_of},
    {"the driver differs",
     [](const Side& s, const Side&) { return on_gpu(s) ? s.run.driver : ""; }},
    {"the toolkit differs",
     [](const Side& s, const Side&) { return on_gpu(s) ? s.run.toolkit : ""; }},
    {"the version of gpuhost differs", [](const Side& s, const Side&) { return s.run.version; }},
    {"the software differs", software_of},
    {"the seed differs", [](const Side& s, const Side&) { return std::to_string(s.run.seed); }},
    {"the mode differs", [](const Side& s, const Side&) { return name_of(s.run.mode); }},
    {"the use of several GPUs differs",
     [](const Side& s, const Side&) {
       return std::string(s.run.together ? "together" : "in turn");
     }},
    {"the timer differs", [](const Side& s, const Side&) { return name_of(s.record.timer); }},
    {"the cache mode differs", [](const Side& s, const Side&) { return name_of(s.record.cache); }},
    {"the inputs differ",
     [](const Side& s, const Side&) { return name_of(s.record.inputs.value_or(Inputs::fixed)); }},
    {"the sampling settings differ", sampling_of},
    {"the gate differs",
     [](const Side& s, const Side&) {
       return std::string(!s.record.time || s.record.time->gated ? "gated" : "ungated");
     }},
    {"the load differs",
     [](const Side& s, const Side&) { return name_of(s.record.load.value_or(Load::burst)); }},
    {"the measured clock differs", clock_of},
    {"the data files differ", files_of},
    {"the default parameters differ",
     [](const Side& s, const Side&) { return show_values(s.record.defaults); }},
    {"the tuned values differ",
     [](const Side& s, const Side&) { return show_values(s.record.tuning); }},
    {"the autotuned entries differ", entries_of},
    {"the declared work differs",
     [](const Side& s, const Side&) {
       return fmt::format("{} bytes, {} FLOPs, {} items", s.record.bytes, s.record.flops,
                          s.record.items);
     }},
});

bool is_disturbed(const std::optional<CaseSummary>& summary) {
  return summary && std::ranges::any_of(summary->repeats, [](const CaseRecord* record) {
           return std::ranges::any_of(record->findings, [](const Finding& finding) {
             return finding.code == "throttled" || finding.code == "shared_gpu";
           });
         });
}

struct Tally {
  std::size_t count = 0;
  std::string first_id;
  std::string first_values;
};

void add(Tally& tally, const std::string& id, const std::string& values) {
  if (tally.count++ == 0) tally = {1, id, values};
}

// Counts the pair once for each aspect in which some line differs from the first old one.
void tally_aspects(const Results& before, const Results& after, const Pair& pair,
                   std::array<Tally, aspects.size()>& tallies) {
  if (!pair.before || !pair.after) return;
  const auto first = std::ranges::find_if(pair.before->repeats, was_ok);
  if (first == pair.before->repeats.end()) return;
  for (std::size_t i = 0; i < aspects.size(); ++i) {
    for (const CaseRecord* record : pair.after->repeats) {
      if (!was_ok(record)) continue;
      const Side old_side = side_of(before, **first), new_side = side_of(after, *record);
      const std::string was = aspects[i].of(old_side, new_side),
                        is = aspects[i].of(new_side, old_side);
      if (is == was) continue;
      add(tallies[i], pair.id,
          fmt::format(": was {}, is {}", was.empty() ? "not given" : was,
                      is.empty() ? "not given" : is));
      break;
    }
  }
}

}  // namespace

std::vector<std::string> differences(const Results& before, const Results& after,
                                     const std::vector<Pair>& pairs) {
  std::array<Tally, aspects.size()> tallies;
  Tally disturbed;
  for (const Pair& pair : pairs) {
    tally_aspects(before, after, pair, tallies);
    if (is_disturbed(pair.before) || is_disturbed(pair.after)) add(disturbed, pair.id, "");
  }

  std::vector<std::string> sentences;
  const auto say = [&](const char* subject, const Tally& tally) {
    if (tally.count == 0) return;
    const std::string others = tally.count == 1 ? "" : fmt::format(" and {} more", tally.count - 1);
    sentences.push_back(
        fmt::format("{}{} ({}{})", subject, tally.first_values, tally.first_id, others));
  };
  for (std::size_t i = 0; i < aspects.size(); ++i) say(aspects[i].subject, tallies[i]);
  say("the GPU was throttled, or shared with another process", disturbed);
  return sentences;
}

}  // namespace gpuhost::analysis
