#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "runner/process/worker_pool.hpp"

namespace gpuhost::cli {
namespace {

std::string tensor_peaks(const DeviceRecord& device) {
  std::vector<std::string> known;
  for (const FlopPeak& peak : flop_peaks) {
    if (!peak.on_tensor_cores || device.*peak.flops == 0) continue;
    known.push_back(fmt::format("{} {}in {}", show_number(device.*peak.flops / 1e12),
                                known.empty() ? "TFLOP/s " : "", peak.type));
  }
  return known.empty() ? "unknown for this model" : join(known, ", ");
}

std::string describe(const DeviceRecord& device) {
  const std::string head = fmt::format("{:5}{}", device.id, printable(device.name));
  if (device.kind == DeviceKind::cpu) {
    return fmt::format("{}\n     {} threads, {} of memory, {} of last-level cache\n", head,
                       device.multiprocessors, show_bytes(device.memory_bytes),
                       show_bytes(device.l2_bytes));
  }
  const std::string bandwidth = device.peak_bytes_per_second > 0
                                    ? show_number(device.peak_bytes_per_second / 1e9) + " GB/s"
                                    : "bandwidth unknown";
  return fmt::format(
      "{}  {}\n"
      "     compute capability {}.{}, {} multiprocessors at up to {} MHz, {} of L2\n"
      "     {} of memory at {} MHz, ECC {}{}{}\n"
      "     peak {}, {} TFLOP/s in f32, {} TFLOP/s in f64\n"
      "     tensor cores' peak {}\n",
      head, device.uuid, device.compute_capability / 10, device.compute_capability % 10,
      device.multiprocessors, device.sm_mhz, show_bytes(device.l2_bytes),
      show_bytes(device.memory_bytes), device.memory_mhz, device.ecc ? "on" : "off",
      device.exclusive_process ? ", exclusive-process mode" : "", device.mps ? ", under MPS" : "",
      bandwidth, show_number(device.peak_f32_flops / 1e12),
      show_number(device.peak_f64_flops / 1e12), tensor_peaks(device));
}

Exit devices(const Arguments&) {
  runner::WorkerPool workers;
  workers.begin_inventory(true);
  const device::Inventory inventory = workers.inventory();
  for (const DeviceRecord& device : inventory.devices) print(describe(device));
  print(inventory.why_no_gpu.empty()
            ? fmt::format("\nDriver {}\n", inventory.driver)
            : fmt::format("\nNo GPU: {}.\n", printable(inventory.why_no_gpu)));
  return Exit::ok;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .summary = "List the CPU and the visible GPUs, with their peaks.",
          .details =
              "The --device option of other commands takes the numbers and UUIDs shown here. The "
              "numbers follow CUDA_VISIBLE_DEVICES.",
          .examples = {"gpuhost devices"},
          .run = devices};
}

}  // namespace gpuhost::cli
