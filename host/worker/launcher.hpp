// The one path of a launch: prepare, launch, check. Every launch of a case takes it, timed or not.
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
  // The same path, with so many `calls` at each step that the instrument wants. Only the last is
  // checked. The report is that of a typical step.
  CallReport launch_in_a_row(device::Instrument& instrument, std::int64_t calls, bool watched);
  // The first step of launch(), for a caller that must tell its failures apart.
  void prepare();

  // Making a draw, or room for it, drives an interpreter out of the processor's caches. So that is
  // done ahead of a launch that is timed alone, and usual launches then bring the interpreter back.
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

  // The results that have been right on draw 0, and whether one of them was on draw 1 too.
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
