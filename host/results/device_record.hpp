// What a results file says of a device. A number that could not be found out is 0.
#pragma once

#include <cstdint>
#include <string>

#include "core/enums.hpp"

namespace gpuhost {

struct DeviceRecord {
  std::string id;  // "cpu", or the CUDA ordinal
  DeviceKind kind = DeviceKind::cpu;
  std::string name;
  std::string uuid;  // "GPU-..." or "MIG-..."; empty for the CPU
  std::string pci_address;
  int compute_capability = 0;  // 90 for 9.0
  int multiprocessors = 0;     // on the CPU, the threads that it may use
  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  int registers_per_multiprocessor = 0;
  std::uint64_t shared_bytes_per_multiprocessor = 0;
  std::uint64_t shared_bytes_per_block = 0;
  std::uint64_t reserved_shared_bytes_per_block = 0;
  std::uint64_t l2_bytes = 0;  // on the CPU, the last-level cache
  std::uint64_t memory_bytes = 0;
  double sm_mhz = 0;  // the highest clocks
  double memory_mhz = 0;
  bool ecc = false;
  double peak_bytes_per_second = 0;
  double peak_f32_flops = 0;  // at sm_mhz
  double peak_f64_flops = 0;
  double peak_tf32_flops = 0;  // these are of the tensor cores
  double peak_f16_flops = 0;
  double peak_bf16_flops = 0;
  double peak_fp8_flops = 0;
  double peak_int8_flops = 0;
  bool exclusive_process = false;  // the compute mode: only one process may have a context
  bool mps = false;                // its contexts are shared with other processes, through MPS
};

struct FlopPeak {
  const char* type;  // as Outcome::flop_type names it
  double DeviceRecord::* flops;
  bool on_tensor_cores = true;
};

inline constexpr FlopPeak flop_peaks[] = {
    {"f32", &DeviceRecord::peak_f32_flops, false}, {"f64", &DeviceRecord::peak_f64_flops, false},
    {"tf32", &DeviceRecord::peak_tf32_flops},      {"f16", &DeviceRecord::peak_f16_flops},
    {"bf16", &DeviceRecord::peak_bf16_flops},      {"fp8", &DeviceRecord::peak_fp8_flops},
    {"int8", &DeviceRecord::peak_int8_flops}};

}  // namespace gpuhost
