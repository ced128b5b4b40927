#include "device/cuda/overheads.hpp"

#include <algorithm>

#include "core/statistics.hpp"
#include "device/cuda/events.hpp"
#include "device/cuda/gate.hpp"
#include "device/instrument.hpp"

namespace gpuhost::device {

EventOverheads measure_event_overheads(const Context& context) {
  const EventPair events(context);
  const auto typical_ns = [&](bool with_kernel) {
    std::vector<double> readings(9);
    for (double& reading : readings) {
      Gate gate(context, gate_patience_ns);
      events.start();
      if (with_kernel) context.launch(context.empty, context.stream, 1, 1);
      events.stop();
      gate.release();
      context.wait();
      reading = events.elapsed_ns();
    }
    return median(std::move(readings));
  };
  return {typical_ns(false), typical_ns(true)};
}

double measure_enqueue_ns(const Context& context) {
  constexpr int rounds = 8, launches = 24;
  double least_ns = INFINITY;
  for (int round = 0; round < rounds; ++round) {
    const double start = now_ns();
    for (int i = 0; i < launches; ++i) context.launch(context.empty, context.stream, 1, 1);
    least_ns = std::min(least_ns, (now_ns() - start) / launches);
    context.wait();
  }
  return least_ns;
}

}  // namespace gpuhost::device
