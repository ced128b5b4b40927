#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/rules.hpp"
#include "analysis/rates.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"

namespace gpuhost::analysis::rules {
namespace {

struct Measure {
  const char* name;
  double WorkDone::* amount;
  double most_per_thread;  // these two are for one cycle
  double most_per_multiprocessor;
};

// Generous limits on the work that a processor can do in a cycle. They tell work that could overlap
// with other work from work that cannot have been done.
std::array<Measure, 3> measures(const CaseRecord& record) {
  // How many times the plain rate the FLOPs may reach: by tensor cores, or by unknown means.
  const bool plain = record.flop_type == "f32" || record.flop_type == "f64";
  const double if_typed = plain ? 1 : 64;
  const double tensor_cores = record.flop_type.empty() || record.flop_type_assumed ? 16 : if_typed;
  return {{{"bytes", &WorkDone::bytes, 16, 128},
           {"FLOPs", &WorkDone::flops, 2 * tensor_cores, 256 * tensor_cores},
           {"items", &WorkDone::items, 4, 128}}};
}

double least_time_ns(double amount, const Measure& measure, double threads,
                     const DeviceRecord& device) {
  constexpr double unknown_mhz = 4000;
  double per_cycle = std::max(device.multiprocessors, 1) * measure.most_per_multiprocessor;
  if (threads > 0) per_cycle = std::min(per_cycle, threads * measure.most_per_thread);
  return amount / per_cycle / (device.sm_mhz > 0 ? device.sm_mhz : unknown_mhz) * 1e3;
}

// Whether ten times the work for each thread takes under 25% more time, though the device could not
// hide it. It could if the extra work needs under a fifth of the time; or if the kernel waits for
// memory meanwhile, which it does at half of the peak bandwidth.
bool is_ignored(const WorkDone& less, const WorkDone& more, const Measure& measure,
                const DeviceRecord& device) {
  constexpr double least_growth = 10, same_time = 1.25, noticeable = 0.2, memory_bound = 0.5;
  const double small = less.*measure.amount, large = more.*measure.amount;
  const double more_threads = less.threads > 0 ? std::max(1.0, more.threads / less.threads) : 1;
  const auto [quick, slow] = std::minmax(less.median_ns, more.median_ns);
  if (small <= 0 || large < least_growth * small * more_threads || slow >= same_time * quick) {
    return false;
  }
  const double peak = device.peak_bytes_per_second / 1e9;
  const bool waits = peak > 0 && less.bytes / less.median_ns >= memory_bound * peak;
  const double could_hide = waits ? slow : noticeable * slow + 2 * (slow - quick);
  return least_time_ns(large - small, measure, more.threads, device) > could_hide;
}

std::string what_differs(const WorkDone& work, const WorkDone& other) {
  std::vector<std::string> settings;
  for (const Param& param : work.params) {
    if (std::ranges::find(other.params, param) != other.params.end()) continue;
    settings.push_back(param.name + '=' + show_value(param.value));
  }
  return settings.empty() ? "another case" : join(settings, " ");
}

bool all_in_l2(const Evidence& seen) {
  const std::uint64_t footprint = seen.record.footprint_bytes;
  return seen.on_gpu() && !seen.record.host_memory && footprint > 0 &&
         footprint <= seen.device.l2_bytes;
}

const char* cause_of_excess(const Evidence& seen) {
  const double from_memory = seen.device.peak_bytes_per_second * seen.time.median_ns / 1e9;
  const double excess = static_cast<double>(seen.record.bytes) - from_memory;
  if (all_in_l2(seen))
    return "The data fits in L2, so this is no figure for memory. Use a larger size.";
  if (excess <= static_cast<double>(seen.device.l2_bytes)) {
    return "L2 can account for it: the last writes end there, and warm data starts there. Use a "
           "size many times that of L2.";
  }
  return "Data is reused from a cache, the compiler removed work, or the plugin declares more "
         "bytes than it moves. Check the declaration, then the machine code.";
}

}  // namespace

WorkDone work_done(const CaseRecord& record) {
  const bool traced = record.activity && !record.activity->kernels.empty();
  return {.params = record.params,
          .bytes = static_cast<double>(record.bytes),
          .flops = static_cast<double>(record.flops),
          .items = static_cast<double>(record.items),
          .threads = traced ? threads_of(record.activity->kernels.front()) : 0,
          .median_ns = record.time->median_ns};
}

Raised answer_reused(const Evidence& seen) {
  if (!seen.time.reuse) return {};
  const std::string unseen = show_duration(seen.time.reuse->unseen_ns);
  const std::string repeated = show_duration(seen.time.reuse->seen_ns);
  if (seen.time.reuse->resampled) {
    return Advice{fmt::format("it takes {} on inputs that it has seen before, so the {} is for new "
                              "inputs at every launch",
                              repeated, unseen),
                  "The plugin, or the processor's branch predictor, remembers inputs. Other timers "
                  "would read the shorter time."};
  }
  return Advice{
      fmt::format("the first launch after set-up takes {}, and later ones {}", unseen, repeated),
      "Later launches may reuse its work. Run it with inputs = \"fresh\", or move work that "
      "is rightly done once into set-up."};
}

Raised work_ignored(const Evidence& seen) {
  const WorkDone now = work_done(seen.record);
  for (const Measure& measure : measures(seen.record)) {
    for (const WorkDone& then : seen.earlier) {
      const bool grew = now.*measure.amount > then.*measure.amount;
      const WorkDone& less = grew ? then : now;
      const WorkDone& more = grew ? now : then;
      if (!is_ignored(less, more, measure, seen.device)) continue;
      return Advice{fmt::format("{} declares {} times the {} of {}, yet takes {} against {}",
                                what_differs(more, less),
                                show_number(more.*measure.amount / less.*measure.amount),
                                measure.name, what_differs(less, more),
                                show_duration(more.median_ns), show_duration(less.median_ns)),
                    "The compiler has probably removed the work. Make an output depend on all of "
                    "it, and read the machine code."};
    }
  }
  return {};
}

Raised over_peak(const Evidence& seen) {
  constexpr double clock_error = 1.03;  // the clock is read around the samples, not during them
  if (const auto share = peak_share(seen.record, seen.device); share && *share > 1) {
    return Advice{fmt::format("{} GB/s is {:.1f}% of the memory's peak of {} GB/s",
                              show_number(*gbps(seen.record)), 100 * *share,
                              show_number(seen.device.peak_bytes_per_second / 1e9)),
                  cause_of_excess(seen)};
  }
  if (const auto share = flop_peak_share(seen.record, seen.device);
      share && *share > clock_error * flop_headroom(seen.record, seen.device)) {
    return Advice{
        fmt::format("{} GFLOP/s is {:.0f}% of the {} peak at the measured clock",
                    show_number(*gflops(seen.record)), 100 * *share, seen.record.flop_type),
        "Tensor cores did the work, the compiler removed some, or the plugin declares "
        "more FLOPs than it does. Check the declaration, then the machine code."};
  }
  return {};
}

// A cold launch starts with none of its data in L2, so there it matters only if it beats the peak.
Raised fits_in_l2(const Evidence& seen) {
  if (!all_in_l2(seen) || seen.record.bytes == 0) return {};
  const bool warm = seen.record.cache == Cache::warm;
  if (!warm && peak_share(seen.record, seen.device).value_or(0) <= 1) return {};
  return Advice{
      fmt::format("its {} of buffers fit in the {} of L2", show_bytes(seen.record.footprint_bytes),
                  show_bytes(seen.device.l2_bytes)),
      warm ? "This measures the cache. For memory, use a larger size or cache = \"cold\"."
           : "Writes end there, and data read twice comes from there. For memory, use a larger "
             "size."};
}

}  // namespace gpuhost::analysis::rules
