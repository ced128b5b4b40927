// The hardware counters that --counters always reads.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuhost::device {

struct StandardCounter {
  const char* name;
  const char* unit;
  const char* metric;  // as ncu names it
  const char* divisor = nullptr;
};

inline constexpr StandardCounter standard_counters[] = {
    {"sectors_per_request", "", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
     "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
    {"dram_bytes", "B", "dram__bytes.sum"},
    {"l2_hit_rate", "%", "lts__t_sector_hit_rate.pct"},
    {"bank_conflicts", "", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
    {"shared_wavefronts", "", "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"},
    {"load_conflicts", "", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"},
    {"load_wavefronts", "", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"},
    {"store_conflicts", "", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"},
    {"store_wavefronts", "", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum"},
    {"instructions", "", "smsp__inst_executed.sum"},
    {"tensor_cycles", "", "sm__pipe_tensor_cycles_active.sum"},
    {"achieved_occupancy", "%", "sm__warps_active.avg.pct_of_peak_sustained_active"},
};

// Whether a metric depends on the length of its range. A range around a launch holds idle time too,
// so these are read in a range for each kernel.
bool depends_on_time(std::string_view metric);

struct KernelReading {
  double value, nanoseconds;
};

// Such a metric for a whole launch: rates are averaged over the kernels' time, and the rest added.
// NaN if there was no kernel.
double over_kernels(std::string_view metric, const std::vector<KernelReading>& kernels);

// What to tell the user of the metrics that a chip lacks, some of which they may have `named`.
std::vector<std::string> missing_counter_warnings(const std::vector<std::string>& missing,
                                                  const std::vector<std::string>& named);

}  // namespace gpuhost::device
