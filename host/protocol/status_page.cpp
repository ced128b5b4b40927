#include "protocol/status_page.hpp"

#include <iterator>

namespace gpuhost::protocol {

std::string describe_phase(const StatusPage& page) {
  constexpr const char* names[] = {
      "while starting",         "while loading", "while compiling", "in setup",  "in reset",
      "while drawing inputs",   "on launch",     "after launch",    "in verify", "in observe",
      "while reading counters", "in teardown"};
  const auto index = static_cast<std::size_t>(page.phase.load());
  if (index >= std::size(names)) return "at an unknown point";
  const std::string name = names[index], launch = std::to_string(page.launch);
  if (page.phase == Phase::launch || page.phase == Phase::collect) return name + " " + launch;
  const bool follows_launch = page.phase == Phase::verify || page.phase == Phase::observe;
  return follows_launch && page.launch > 0 ? name + ", after launch " + launch : name;
}

}  // namespace gpuhost::protocol
