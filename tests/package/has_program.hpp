#pragma once

#include <string>

#include "support/program.hpp"

namespace testing {

inline bool has_program(const std::string& name) {
  return Program({"/bin/sh", "-c", "command -v " + name}).wait().code == 0;
}

}  // namespace testing
