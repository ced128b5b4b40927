// One case on its plugin's side: the callbacks, what their statuses mean, and all that the plugin
// has borrowed and said. It checks nothing. Every member but tear_down() throws CaseFailure.
#pragma once

#include <optional>

#include "worker/plugin/services.hpp"

namespace gpuhost::worker {

class PluginCase {
 public:
  PluginCase(Session& session, const CasePlan& plan, device::Device& device);

  // Tests the variant's rules, and calls compile. Returns the number that it gave its code.
  std::uint64_t compile();
  // Calls setup, and leaves the buffers sealed, with draw 0 in them.
  void set_up();
  // If it is due. What the plugin reports from then on is not kept.
  void tear_down();
  // Both, on new buffers. See Buffers::clear for `other_inputs`.
  void set_up_again(bool other_inputs);

  // The optional ones do nothing if the plugin has no use for them.
  void reset();
  void draw(const Draw& draw);
  void forward_pass();
  void dry_run();
  void launch();
  CallReport launch_in_a_row(std::int64_t calls, bool watched);
  void collect();
  void observe();
  // Returns the failure if the results are wrong. `wants` is GPUHOST_WANTS_*, and the sink is for
  // GPUHOST_WANTS_EXPECTED.
  std::optional<device::CaseFailure> verify(std::uint32_t wants = 0, ExpectedSink sink = {});

  bool resets() const { return resets_; }
  bool draws_its_own() const { return variant_.draw != nullptr; }
  bool has_forward_pass() const { return services.hooks().forward_pass != nullptr; }
  bool collects() const { return variant_.collect != nullptr; }
  // Whether it has a callback that must come between one launch and the next.
  bool calls_back() const { return resets_ || observes_ || draws_its_own() || collects(); }
  // Whether launches may follow one another with nothing prepared between them.
  bool is_repeatable() const;
  // Whether some results are in memory that the host did not lend.
  bool owns_outputs() const;
  const void* code() const { return reinterpret_cast<const void*>(variant_.launch); }
  bool is_interpreted() const { return is_interpreted_; }
  // Whether its own draws, which an interpreter makes, all have the same values. An unseen draw
  // then has an unseen address.
  bool repeats_values() const { return repeats_values_; }

  const std::chrono::system_clock::time_point began;  // to be set against the times of files
  const double began_ns = device::now_ns();
  const CasePlan& plan;
  device::Device& device;
  CaseProgress progress;
  CaseMemory memory;
  Buffers buffers;
  BufferReader reader;
  CaseReferences references;
  Services services;

 private:
  using Callback = gpuhost_status (*)(const gpuhost_host*, void*);

  void call(protocol::Phase phase, Callback callback);
  bool call_if_needed(protocol::Phase phase, Callback callback);
  void settle(gpuhost_status status);

  const gpuhost_variant& variant_;
  void* state_ = nullptr;
  bool is_interpreted_, set_up_ = false, resets_ = false, observes_ = false,
                        repeats_values_ = false;
};

}  // namespace gpuhost::worker
