#include "protocol/status_page.hpp"

#include <iterator>

namespace gpuhost::protocol {

std::string describe_phase(Phase phase, std::int64_t launch) {
  constexpr const char* names[] = {"while starting",
                                   "while loading",
                                   "while compiling",
                                   "in setup",
                                   "in reset",
                                   "while drawing inputs",
                                   "in the forward pass for launch",
                                   "on launch",
                                   "after launch",
                                   "in verify",
                                   "in observe",
                                   "while reading counters",
                                   "in teardown"};
  const auto index = static_cast<std::size_t>(phase);
  if (index >= std::size(names)) return "at an unknown point";
  const std::string name = names[index], number = std::to_string(launch);
  if (phase == Phase::forward_pass) return name + " " + std::to_string(launch + 1);
  if (phase == Phase::launch || phase == Phase::collect) return name + " " + number;
  const bool follows_launch = phase == Phase::verify || phase == Phase::observe;
  return follows_launch && launch > 0 ? name + ", after launch " + number : name;
}

}  // namespace gpuhost::protocol
