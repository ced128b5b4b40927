// Records for the tests to start from.
#pragma once

#include <string>

#include "results/record.hpp"

namespace testing {

inline gpuhost::DeviceRecord big_gpu(const std::string& id = "0",
                                     const std::string& uuid = "GPU-a") {
  return {.id = id,
          .kind = gpuhost::DeviceKind::cuda,
          .name = "Big GPU",
          .uuid = uuid,
          .pci_address = "0000:19:00.0",
          .compute_capability = 90,
          .multiprocessors = 132,
          .threads_per_multiprocessor = 2048,
          .blocks_per_multiprocessor = 32,
          .registers_per_multiprocessor = 65536,
          .shared_bytes_per_multiprocessor = 228 << 10,
          .shared_bytes_per_block = 227 << 10,
          .reserved_shared_bytes_per_block = 1024,
          .l2_bytes = 50 << 20,
          .memory_bytes = 80ULL << 30U,
          .sm_mhz = 2000,
          .memory_mhz = 2619,
          .ecc = true,
          .peak_bytes_per_second = 3e12,
          .peak_f32_flops = 6e13,
          .peak_f64_flops = 3e13};
}

inline gpuhost::RunRecord plain_run(const std::string& host = "node1") {
  gpuhost::RunRecord run;
  run.host = host;
  run.devices = {big_gpu("0", "GPU-" + host),
                 {.id = "cpu", .name = "Some CPU", .multiprocessors = 8}};
  return run;
}

inline gpuhost::CaseRecord timed_case(const std::string& id, double median_ns, int repeat = 0) {
  gpuhost::CaseRecord record;
  record.id = id;
  record.bench = "dot";
  record.variant = "tuned";
  record.device = "0";
  record.repeat = repeat;
  record.time = gpuhost::Timing{.median_ns = median_ns,
                                .ci95_ns = {median_ns, median_ns},
                                .samples_ns = {median_ns},
                                .tick_ns = 32};
  return record;
}

inline gpuhost::CaseRecord failed_case(const std::string& id, gpuhost::Status status) {
  gpuhost::CaseRecord record = timed_case(id, 1);
  record.time.reset();
  record.status = status;
  record.message = "y[3]: got 14, expected 30";
  return record;
}

}  // namespace testing
