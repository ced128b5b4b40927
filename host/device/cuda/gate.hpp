#pragma once

#include "device/cuda/context.hpp"

namespace gpuhost::device {

// How long the gate stays shut at most, which outlasts a host thread that is descheduled. A launch
// cannot be held if it waits for the device, or has more operations than the driver's queue holds,
// about 1,000. It loses this long once, and sampling starts again with no gate.
inline constexpr double gate_patience_ns = 100e6;

// Holds the plugin's stream while a launch is queued, so that the host's pace is not in its time.
class Gate {
 public:
  // With no patience, the gate only marks the start of a launch in the trace.
  Gate(const Context& context, double patience_ns)
      : mailbox_(*context.mailbox), ticket_(mailbox_.released + 1) {
    if (patience_ns == 0) release();
    context.launch(context.gate, context.stream, 1, 1, context.mailbox, ticket_,
                   static_cast<std::uint64_t>(patience_ns));
    if (patience_ns == 0) context.wait();
  }
  ~Gate() { release(); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  void release() { mailbox_.released = ticket_; }
  // Whether it stayed shut until released. Ask once the stream has passed it.
  bool held() const { return mailbox_.gave_up != ticket_; }

 private:
  volatile Mailbox& mailbox_;
  std::uint64_t ticket_;
};

}  // namespace gpuhost::device
