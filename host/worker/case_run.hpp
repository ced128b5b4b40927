// One case's way through its plugin's callbacks, with the checks between them. Every member but
// end() throws CaseFailure.
#pragma once

#include <optional>
#include <string>

#include "worker/buffers/draws.hpp"
#include "worker/plugin/services.hpp"

namespace gpuhost::worker {

class CaseRun {
 public:
  CaseRun(Session& session, const protocol::Request& request);

  // Tests the variant's rules, and calls compile. Returns the number that it gave its code.
  std::uint64_t compile();
  // Calls those and setup, and then proves that verify can fail.
  void begin();
  // Calls teardown and setup, so that the next launch is a first one, with clean scratch. See
  // Buffers::clear for `other_inputs`.
  void begin_again(bool other_inputs = false);
  // The steps of a launch, valid while this lives.
  device::LaunchSteps steps();
  // Makes the checks that are left until after the last launch.
  void conclude();
  // Calls teardown if it is due, and fills in all that is known but the time.
  void end(Outcome& outcome);

  // Lets a plugin that draws its own make the next unseen draw now, and then takes it away again.
  void draw_ahead();
  // Whether verify passes what the buffers hold now, which may have been damaged on purpose.
  bool accepts();
  // After a wrong launch: calls verify once more, for the values that it expected.
  void ask_expected(ExpectedSink sink);
  // Whether some results are in memory that the host did not lend.
  bool owns_outputs();
  Buffers& buffers() { return buffers_; }
  BufferReader& reader() { return reader_; }
  bool is_interpreted() const { return session_.interpreted; }
  bool draws_its_own() const { return variant_.draw != nullptr; }
  Draws& draws() { return draws_; }

 private:
  using Callback = gpuhost_status (*)(const gpuhost_host*, void*);

  // One that is another's reference runs on `device`, has a page of its own and is never verified.
  CaseRun(Session& session, const protocol::Request& request, device::Device& device,
          protocol::StatusPage& status_page, VariantLauncher launch_variant);
  void launch_variant(const std::string& name, const std::function<void(Buffers&)>& take);
  void launch_as_reference(Buffers& inputs, const std::optional<Probe>& probe,
                           const std::function<void(Buffers&)>& take);

  void set_up();
  void tear_down();
  void reset();
  void prepare();
  std::optional<device::Turnover> plan_turnover();
  void turned_over();
  void call_draw(const Draw& draw);
  void draw_first(bool fresh);
  void digest();
  DrawCheck& draw_check();
  bool check();
  void call_verify();
  void run_reference(const Probe& probe);
  std::optional<device::CaseFailure> judge();
  void verify();
  void require_poison_rejected();
  void call(protocol::Phase phase, Callback callback);
  bool call_optional(protocol::Phase phase, Callback callback);
  void settle(protocol::Phase phase, gpuhost_status status);

  Session& session_;
  const protocol::Request& request_;
  device::Device& device_;
  protocol::StatusPage& status_page_;
  const gpuhost_variant& variant_;
  bool poisons_, resets_ = false, observes_ = false;
  Buffers buffers_;
  BufferReader reader_;
  CaseReferences references_;
  Services services_;
  Verifier verifier_;
  Draws draws_;
  std::vector<device::Region> on_device_, drawn_;
  void* state_ = nullptr;
  bool set_up_ = false;
  std::int64_t checked_launches_ = 0;
  std::optional<bool> same_bits_;
};

}  // namespace gpuhost::worker
