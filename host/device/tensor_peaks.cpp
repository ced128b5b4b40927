#include "device/tensor_peaks.hpp"

#include "core/regex.hpp"

namespace gpuhost::device {
namespace {

// Dense operations in a clock of one multiprocessor, with 32-bit accumulation. No attribute gives
// them, and the compute capability does not fix them: GeForce cards add floats at half the rate,
// and some data-centre models are cut down. So a model that is not listed has no peaks. Only the
// row for 9.0 has been measured.
struct TensorRate {
  int compute_capability;
  const char* models;  // a regular expression
  int f16, int8;
};

constexpr TensorRate tensor_rates[] = {
    {75, R"(\bT4\b|Quadro RTX|TITAN RTX)", 1024, 2048},
    {75, "GeForce RTX", 512, 2048},
    {80, R"(\bA(100|800|30)\b)", 2048, 4096},
    {86, R"(\bA(10|40)\b|RTX A\d)", 1024, 2048},
    {86, "GeForce RTX", 512, 2048},
    {89, R"(\bL(4|40S)\b|Ada Generation)", 1024, 2048},
    {89, "GeForce RTX", 512, 2048},
    {90, R"(\b(H100|H200|H800|GH200)\b)", 4096, 8192},
    {100, R"(\bG?B200\b)", 8192, 16384},
    {120, "RTX PRO", 1024, 2048},
    {120, "GeForce RTX", 512, 2048},
};

}  // namespace

void add_tensor_peaks(DeviceRecord& gpu) {
  const int capability = gpu.compute_capability;
  for (const TensorRate& rate : tensor_rates) {
    if (rate.compute_capability != capability || !Regex(rate.models).search(gpu.name)) continue;
    const double clocks = gpu.sm_mhz * 1e6 * gpu.multiprocessors;
    gpu.peak_f16_flops = rate.f16 * clocks;
    gpu.peak_int8_flops = rate.int8 * clocks;
    // The other float types run at fixed multiples of f16's rate, in the generations that have
    // them.
    if (capability >= 80) gpu.peak_bf16_flops = gpu.peak_f16_flops;
    if (capability >= 80) gpu.peak_tf32_flops = gpu.peak_f16_flops / 2;
    if (capability >= 89) gpu.peak_fp8_flops = gpu.peak_f16_flops * 2;
  }
}

}  // namespace gpuhost::device
