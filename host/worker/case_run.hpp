// One case's way through its plugin's callbacks, with the checks between them. Every member but
// end() throws CaseFailure.
#pragma once

#include <optional>
#include <string>

#include "worker/checks/draws.hpp"
#include "worker/services.hpp"

namespace gpuhost::worker {

class CaseRun {
 public:
  CaseRun(Session& session, const protocol::Request& request);

  // Calls setup, and then proves that verify can fail.
  void begin();
  // Calls teardown and setup, so that the next launch is a first one, with clean scratch.
  void begin_again();
  // The steps of a launch, valid while this lives.
  device::LaunchSteps steps();
  // Makes the checks that are left until after the last launch.
  void conclude();
  // Calls teardown if it is due, and fills in all that is known but the time.
  void end(Outcome& outcome);

  // Whether verify passes what the buffers hold now, which may have been damaged on purpose.
  bool accepts();
  Buffers& buffers() { return buffers_; }
  BufferReader& reader() { return reader_; }
  Draws& draws() { return draws_; }

 private:
  using Callback = gpuhost_status (*)(const gpuhost_host*, void*);

  void set_up();
  void tear_down();
  void reset();
  void prepare();
  DrawCheck& draw_check();
  bool check();
  void verify();
  void require_poison_rejected();
  void call(protocol::Phase phase, Callback callback);
  void settle(protocol::Phase phase, gpuhost_status status);
  bool owns_outputs();

  Session& session_;
  const protocol::Request& request_;
  device::Device& device_;
  protocol::StatusPage& status_page_;
  const gpuhost_variant& variant_;
  bool poisons_, resets_ = false;
  Buffers buffers_;
  BufferReader reader_;
  Services services_;
  Verifier verifier_;
  Draws draws_;
  std::vector<device::Region> on_device_, drawn_;
  void* state_ = nullptr;
  bool set_up_ = false;
};

}  // namespace gpuhost::worker
