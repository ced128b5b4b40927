// What a request asks of one case. Nothing else in the worker looks at a case's task.
#pragma once

#include "plugins/descriptor.hpp"
#include "protocol/messages.hpp"

namespace gpuhost::worker {

struct CasePlan {
  enum class Launches {
    none,      // it is only compiled
    dry,       // it is set up, and called with its Triton kernels left out
    untimed,   // `untimed_launches` of them
    screened,  // a few timed ones, as a search's trial
    timed,
  };

  protocol::Request request;  // with a value for each of the variant's tunables, and all its rules
  Launches launches = Launches::timed;
  int untimed_launches = 0;
  double spare_ns = 0;    // more are made until this long after the first
  bool profiled = false;  // they are marked for an outside profiler
  // A sanitizer watches: buffers have no slack, and nothing is poisoned or done to the cache.
  bool sanitized = false;
  bool seeks_stale_answers = false;  // after untimed launches, as a timed case always does
  bool keeps_spares = false;         // the buffers' storage, for the next configuration of a search
  bool is_loaded_briefly = false;    // after it has been screened
  bool is_reference = false;         // it is launched once for another variant, and never verified
  bool tries_zeros = false, tests_problem = false, tests_verifier = false, reads_counters = false;
};

// For the tasks that follow Task::open.
CasePlan plan_case(const protocol::Request& request, const plugins::PluginInfo& plugin);

// For the variant `name`, as the reference of the case in `plan`.
CasePlan plan_reference(const CasePlan& plan, const std::string& name,
                        const plugins::PluginInfo& plugin);

}  // namespace gpuhost::worker
