#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/findings/rules.hpp"
#include "analysis/rates.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"

namespace gpuhost::analysis::rules {
namespace {

constexpr double warp = 32;

double product(const std::array<std::int64_t, 3>& shape) {
  return static_cast<double>(shape[0]) * static_cast<double>(shape[1]) *
         static_cast<double>(shape[2]);
}

double round_up(double value, double unit) { return std::ceil(value / unit) * unit; }

std::string called(const KernelRecord& kernel) {
  return kernel.name.empty() ? "the kernel" : kernel.name + "()";
}

// A share over 1 shows that tensor cores are at work.
double share_of_f32_peak(const Evidence& seen) {
  const double peak = seen.device.peak_f32_flops;
  return peak > 0 ? gflops(seen.record).value_or(0) * 1e9 / peak : 0;
}

// Of the ceiling that the case is nearer to. That of f32 stands in for one that is not known.
double share_of_ceiling(const Evidence& seen) {
  return std::max(peak_share(seen.record, seen.device).value_or(0),
                  flop_peak_share(seen.record, seen.device).value_or(share_of_f32_peak(seen)));
}

// At 60% of a peak, whatever its kernels do is probably meant, so no rule in this file applies.
bool is_near_ceiling(const Evidence& seen) { return share_of_ceiling(seen) >= 0.6; }

// The first kernel that the rule applies to, among those that take a quarter of the launch's busy
// time. Advice on a lesser one could gain little.
template <class Rule>
Raised for_main_kernels(const Evidence& seen, Rule rule) {
  constexpr double least_share = 0.25;
  if (!seen.record.activity || is_near_ceiling(seen)) return {};
  for (const KernelRecord& kernel : seen.record.activity->kernels) {
    if (threads_of(kernel) <= 0 || kernel.busy_ns < least_share * seen.record.activity->busy_ns) {
      continue;
    }
    if (Raised advice = rule(kernel)) return advice;
  }
  return {};
}

// A lone thread that declares no bytes or FLOPs is there to measure, not to get work done.
bool is_probe(const Evidence& seen, const KernelRecord& kernel) {
  return threads_of(kernel) == 1 && seen.record.bytes == 0 && seen.record.flops == 0;
}

// A kernel has little to gain from a fuller card if it takes under 8 µs, most of which is latency;
// if it is at half of a peak; or if the bus limits it.
bool has_room_to_gain(const Evidence& seen, const KernelRecord& kernel) {
  constexpr double least_ns = 8000, good_share = 0.5;
  const double each = kernel.busy_ns / static_cast<double>(std::max<std::int64_t>(kernel.count, 1));
  return (each > 0 ? each : seen.time.median_ns) >= least_ns && !seen.record.host_memory &&
         share_of_ceiling(seen) < good_share;
}

struct Limit {
  double blocks = 0;  // on a multiprocessor at once
  std::string cause;
  const char* remedy = "";
};

// CUDA's occupancy arithmetic: registers go to warps in 256s, from four files; shared memory goes
// to blocks in 128s of bytes.
Limit tightest_limit(const KernelRecord& kernel, const DeviceRecord& device) {
  const double threads = round_up(product(kernel.block), warp);
  Limit limit{std::floor(device.threads_per_multiprocessor / threads),
              fmt::format("its blocks of {:.0f} threads", product(kernel.block)),
              "Use blocks of 128 to 512 threads."};
  const auto tighten = [&](double blocks, std::string cause, const char* remedy) {
    if (blocks >= 1 && blocks < limit.blocks)
      limit = {std::floor(blocks), std::move(cause), remedy};
  };
  tighten(device.blocks_per_multiprocessor, limit.cause, limit.remedy);
  if (kernel.registers > 0) {
    const double per_warp = round_up(kernel.registers * warp, 256);
    const double warps = 4 * std::floor(device.registers_per_multiprocessor / (4 * per_warp));
    tighten(warps * warp / threads, fmt::format("its {} registers a thread", kernel.registers),
            "Keep fewer values live at once, or cap registers with __launch_bounds__.");
  }
  if (kernel.shared_bytes > 0) {
    const auto bytes =
        static_cast<double>(kernel.shared_bytes + device.reserved_shared_bytes_per_block);
    tighten(static_cast<double>(device.shared_bytes_per_multiprocessor) / round_up(bytes, 128),
            fmt::format("its {} of shared memory a block", show_bytes(kernel.shared_bytes)),
            "Use less shared memory, or share it among more threads a block.");
  }
  return limit;
}

}  // namespace

double threads_of(const KernelRecord& kernel) {
  return product(kernel.grid) * product(kernel.block);
}

Raised few_blocks(const Evidence& seen) {
  return for_main_kernels(seen, [&](const KernelRecord& kernel) -> Raised {
    constexpr double enough = 0.75;  // of the multiprocessors, to be given a block
    const double blocks = product(kernel.grid);
    if (is_probe(seen, kernel)) return {};
    if (blocks >= enough * seen.device.multiprocessors || !has_room_to_gain(seen, kernel))
      return {};
    return Advice{fmt::format("{} has {:.0f} block{} for {} multiprocessors", called(kernel),
                              blocks, blocks == 1 ? "" : "s", seen.device.multiprocessors),
                  "Split the work further, so that each multiprocessor gets several blocks."};
  });
}

Raised partial_warp(const Evidence& seen) {
  return for_main_kernels(seen, [&](const KernelRecord& kernel) -> Raised {
    const double threads = product(kernel.block), lanes = round_up(threads, warp);
    if (threads == lanes || is_probe(seen, kernel)) return {};
    return Advice{fmt::format("{} has blocks of {:.0f}, which leaves {:.0f} of {:.0f} lanes idle",
                              called(kernel), threads, lanes - threads, lanes),
                  "Threads run in warps of 32: make the block size a multiple of 32."};
  });
}

// Raised if a limit holds a multiprocessor under 30% of its warps, and the grid is large enough to
// reach that limit. A kernel for tensor cores is spared: it keeps its sums in registers, and needs
// few warps.
Raised low_occupancy(const Evidence& seen) {
  if (share_of_f32_peak(seen) > 1) return {};
  return for_main_kernels(seen, [&](const KernelRecord& kernel) -> Raised {
    constexpr double low = 0.3;
    if (seen.device.threads_per_multiprocessor <= 0 || !has_room_to_gain(seen, kernel)) return {};
    const Limit limit = tightest_limit(kernel, seen.device);
    const double warps = limit.blocks * std::ceil(product(kernel.block) / warp);
    const double slots = seen.device.threads_per_multiprocessor / warp;
    const bool limit_is_reached =
        product(kernel.grid) >= limit.blocks * seen.device.multiprocessors;
    if (warps >= low * slots || !limit_is_reached) return {};
    return Advice{
        fmt::format("{} can fill {:.0f} of a multiprocessor's {:.0f} warp slots, limited by {}",
                    called(kernel), warps, slots, limit.cause),
        limit.remedy};
  });
}

Raised local_memory(const Evidence& seen) {
  return for_main_kernels(seen, [&](const KernelRecord& kernel) -> Raised {
    if (kernel.local_bytes == 0) return {};
    return Advice{fmt::format("{} uses {} of local memory a thread", called(kernel),
                              show_bytes(kernel.local_bytes)),
                  "Spilled registers and arrays indexed at run time live in device memory. Index "
                  "them by constants; nvcc -Xptxas -v reports spills."};
  });
}

// The counters do not give the width of a load. A warp's contiguous 16-byte loads need 16 sectors,
// or 17 if they straddle, so only more than that is proof. Over 5, the most that contiguous 4-byte
// loads need, counts only if memory also moved 1.4 times the declared bytes.
Raised uncoalesced(const Evidence& seen) {
  constexpr double most_for_16_bytes = 17, most_for_4_bytes = 5, wasteful = 1.4;
  const double sectors = counter_of(seen.record, "sectors_per_request").value_or(0);
  const double moved = counter_of(seen.record, "dram_bytes").value_or(0);
  const auto declared = static_cast<double>(seen.record.bytes);
  // Below this, code and page tables are much of the traffic.
  constexpr double least_declared = 1 << 20;
  const bool wastes = declared >= least_declared && moved >= wasteful * declared;
  if (sectors <= (wastes ? most_for_4_bytes : most_for_16_bytes) || is_near_ceiling(seen))
    return {};
  std::string text =
      fmt::format("a warp's load touches {} sectors, where contiguous 4-byte loads touch 4",
                  show_number(sectors));
  if (wastes)
    text +=
        fmt::format("; memory moved {} times the declared bytes", show_number(moved / declared));
  return Advice{text,
                "Let neighbouring threads read neighbouring addresses, changing the layout or "
                "going through shared memory if need be."};
}

// Each conflict costs one more pass. Two passes are common even in padded tiles, and rarely matter,
// so accesses must take 2.5 times the passes that they need, and their conflicts must be 5% of all
// passes. Loads and stores are judged apart, since many clean ones of one kind would hide the
// other's.
Raised bank_conflicts(const Evidence& seen) {
  constexpr double least_degree = 2.5, least_share = 0.05;
  if (is_near_ceiling(seen)) return {};
  const double all_passes = counter_of(seen.record, "shared_wavefronts").value_or(0);
  const auto describe = [&](const char* what, const char* conflicts_name, const char* passes_name) {
    const double conflicts = counter_of(seen.record, conflicts_name).value_or(0);
    const double passes = counter_of(seen.record, passes_name).value_or(0);
    if (passes <= conflicts || passes < least_degree * (passes - conflicts) ||
        conflicts < least_share * all_passes) {
      return std::string();
    }
    return fmt::format("{} take {} times the passes that they need, with {:.0f} conflicts", what,
                       show_number(passes / (passes - conflicts)), conflicts);
  };
  std::vector<std::string> found{
      describe("loads from shared memory", "load_conflicts", "load_wavefronts"),
      describe("stores to shared memory", "store_conflicts", "store_wavefronts")};
  std::erase(found, "");
  if (found.empty())
    found = {describe("accesses to shared memory", "bank_conflicts", "shared_wavefronts")};
  if (found[0].empty()) return {};
  return Advice{join(found, "; "),
                "Pad each row of the tile by one element, or let threadIdx.x be its last index."};
}

}  // namespace gpuhost::analysis::rules
