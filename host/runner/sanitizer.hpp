// Runs a case under NVIDIA's compute-sanitizer.
#pragma once

#include <string>
#include <vector>

#include "worker/protocol.hpp"

namespace gpuhost {

// Each tool gets a fresh worker. The first report makes the case wrong. Throws Stopped.
Reply run_sanitized(const Request& request, const std::vector<std::string>& tools);

struct SanitizerLog {
  std::string report;   // the first finding about a kernel, on one line
  std::string trouble;  // or why the sanitizer itself could not work
};

SanitizerLog read_sanitizer_log(const std::string& text);

}  // namespace gpuhost
