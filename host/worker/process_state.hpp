// What a case can leave behind in its process, for the next to inherit: floating-point modes, a
// thread, a child, a timer, a signal's handler or mask, its scheduling, a resource limit, the
// environment, the working folder, a CUDA limit or stream attribute, or a changed static.
#pragma once

#include <cfenv>
#include <functional>
#include <set>
#include <string>

#include "worker/session.hpp"

namespace gpuhost::worker {

bool has_children();

// Whether a condition on this process's threads holds within 2 ms. Linux lists a thread for a
// moment after it has been joined.
bool holds_once_threads_end(const std::function<bool()>& condition);

class ProcessState {
 public:
  // Notes the state as it is now. That includes the statics of the library that holds
  // `plugin_code`, unless it is null.
  ProcessState(Session& session, const void* plugin_code);

  // Restores the floating-point modes. False if anything else differs: the worker must then be
  // replaced, since undoing a setting would break a plugin that makes it only once.
  bool restore();

 private:
  Session& session_;
  const void* plugin_code_;
  std::uint64_t statics_;
  std::fenv_t floating_point_{};
  std::string settings_;
  std::set<std::string> threads_;
};

}  // namespace gpuhost::worker
