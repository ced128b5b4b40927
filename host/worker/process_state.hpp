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
  explicit ProcessState(Session& session);

  // Restores the floating-point modes. False if anything else differs, which only a new process
  // can mend without taking it from under the plugin.
  bool restore();

 private:
  Session& session_;
  std::fenv_t floating_point_{};
  std::string settings_;
  std::set<std::string> threads_;
};

}  // namespace gpuhost::worker
