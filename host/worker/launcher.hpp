// The one path of a launch. Every launch of a case, timed or not, is Launcher::launch, under an
// Instrument: a stopwatch, the counters, a sustained load, or nothing. The launcher calls the
// instrument, and the instrument calls nothing back. With the trace timer the steps are:
//
// 1. prepare. Outputs are poisoned and in-outs restored; reset is called; inputs are drawn; a
//    backward pass gets its forward pass; the cache is prepared. Inputs change after reset, so that
//    nothing untimed can work on them.
// 2. instrument.begin. A gate kernel holds the plugin's stream, so that the host's pace stays out
//    of the time.
// 3. plugin.launch. The plugin enqueues its work.
// 4. instrument.end. An end mark is enqueued, the gate opens, and the host waits for the device.
//    The gate and the mark show what the trace missed.
// 5. The plugin's collect is called, and the results, inputs and slack are digested. Work that has
//    not ended by now is no part of the results.
// 6. instrument.close. A closing mark is enqueued, so that late work which is in the results is in
//    the sample too.
// 7. check. The draw's DrawCheck looks for poison, and calls verify if the digest is new. Only now
//    may the launch be a sample.
//
// In a series, the GPU goes from one launch to the next with no wait for the host, and
// end_in_series takes the place of steps 4 to 7. It is given a Turnover: the digests of a verified
// launch, and the writes of the next step 1. Two kernels compare the digests and, if they match,
// make the writes. If not, they change nothing, and the launcher goes on from step 5.
#pragma once

#include <map>

#include "worker/checks/draw_check.hpp"

namespace gpuhost::worker {

enum class Launched {
  checked,
  spoiled,      // it was not wrong, but neither its check nor what the instrument read may count
  turned_over,  // the device has checked it and prepared the next, which must follow
};

// Failures are thrown as CaseFailure.
class Launcher {
 public:
  Launcher(Session& session, PluginCase& plugin);

  // Compiles and sets up the case, and proves that verify can fail.
  void begin();
  // So that the next launch is a first one, with clean scratch. See Buffers::clear.
  void begin_again(bool other_inputs = false);

  // One launch under an instrument; or with `in_series`, one that another is sure to follow.
  Launched launch(device::Instrument& instrument, bool in_series = false);
  Launched launch_untimed();
  // The same steps for the time per call, with so many `calls` in place of each plugin.launch. Only
  // the last call is checked. If the instrument wants several steps, the report has the median of
  // their times.
  CallReport launch_in_a_row(device::Instrument& instrument, std::int64_t calls, bool watched);
  // The first step of launch(), for a caller that must tell its failures apart.
  void prepare();

  // Makes a draw and its memory ahead of a launch that is timed alone. That work evicts an
  // interpreter from the CPU's caches, so the caller then makes ordinary launches to bring it back.
  void make_ahead(const Draw& draw);

  // Makes the checks that are left until after the last launch.
  void conclude();

  // Drops the references of the present draw, unless its values will come again.
  void forget_passing_references();

  // Between series: whether the launches that follow find the cache as the case asks.
  void prepare_cache(bool wanted) { prepares_cache_ = wanted && !plugin.plan.sanitized; }
  // From now on, launch() replays a graph of so many launches; or again, it does not.
  void capture_graph(int launches);
  void drop_graph() { graph_.reset(); }

  // Digests of the results that were right on draw 0, and whether one was right on draw 1 too.
  const DrawCheck::Digests& first_answers() const { return checks_.at(0).verified; }
  bool draws_share_an_answer() const;
  // Of what the results hold now.
  std::uint64_t results_digest() { return draw_check().digests.results_digest(); }

  std::int64_t launches_in_a_row() const { return launches_in_a_row_; }
  std::int64_t checked_launches() const { return checked_launches_; }
  // Whether launches on the same inputs gave the same results; nothing if there were no two.
  std::optional<bool> same_bits() const { return same_bits_; }

  PluginCase& plugin;
  Draws draws;

 private:
  void note_setup();
  void move_inputs(std::uint64_t place);
  Launched take_results(device::Instrument& instrument);
  void enqueue();
  std::optional<device::Turnover> plan_turnover(const device::Instrument& instrument);
  void note_turnover();
  bool check(std::uint64_t results);
  DrawCheck& draw_check();

  std::map<std::uint64_t, DrawCheck> checks_;  // by draw: the usual two, and the newest other
  device::CacheState cache_;
  std::unique_ptr<device::Graph> graph_;
  int graph_launches_ = 0;
  bool has_more_variants_, prepares_cache_, is_prepared_ = false, verify_writes_ = false;
  std::int64_t checked_launches_ = 0, launches_in_a_row_ = 0;
  std::optional<bool> same_bits_;
};

}  // namespace gpuhost::worker
