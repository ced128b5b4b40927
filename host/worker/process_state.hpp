// What a case can leave behind in its process, for the next to inherit.
#pragma once

#include <cfenv>
#include <set>
#include <string>

#include "worker/session.hpp"

namespace gpuhost::worker {

class ProcessState {
 public:
  // Notes the state as it is now.
  // That takes in a plugin's statics, if it is given the address of some code of the plugin's.
  ProcessState(Session& session, const void* plugin_code);

  // Restores the floating-point modes. False if anything else differs, which only a new process
  // can mend without taking it from under the plugin.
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
