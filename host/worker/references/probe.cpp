#include "worker/references/probe.hpp"

#include <algorithm>
#include <cmath>

namespace gpuhost::worker {

double amplitude_for(int digits) { return std::ldexp(digits < 24 ? 3 : 256, 1 - digits); }

double jitter_array(device::Memory& memory, device::Region array, const ElementType& type,
                    const Probe& probe, std::uint64_t key) {
  // One step of an 8-bit float is no jitter.
  if (!type.is_float || type.bytes == 1 || probe.kind == Probe::Kind::tf32) return 0;
  using enum device::Jitter::Kind;
  device::Jitter job{none, array.data, array.bytes / type.bytes, type};
  job.range = memory.jitter(job);
  job.kind = probe.kind == Probe::Kind::signs  ? signs
             : probe.kind == Probe::Kind::line ? line
                                               : shift;
  job.key = device::scramble(device::scramble(key, static_cast<int>(probe.kind)), probe.number);
  const double ulp = std::ldexp(1, 1 - type.format().digits);
  const double steps = std::max(1.0, probe.amplitude / ulp);
  job.steps = std::llround(steps);
  job.factor = probe.factor;
  memory.jitter(job);
  return std::sqrt(steps * (steps + 1) / 3) * ulp * device::mean_ulp;
}

}  // namespace gpuhost::worker
