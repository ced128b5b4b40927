// What a plugin says of itself, as plain values that outlive the library.
#pragma once

#include <string>
#include <vector>

#include "core/enums.hpp"

namespace gpuhost::plugins {

struct ParamInfo {
  std::string name;
  std::string help;
  Value fallback;                    // the default, whose alternative is the parameter's type
  Value min, max;                    // for integers and reals; both included
  std::vector<std::string> choices;  // for text; empty if any text will do
  bool is_size = false;
};

struct VariantInfo {
  std::string name;
  std::string summary;
  DeviceKind device = DeviceKind::cpu;
  bool faulty = false;
  bool built = true;
  bool fresh_inputs = false;
};

struct PluginInfo {
  std::string name;
  std::string summary;
  std::string version;
  std::string path;  // absolute
  std::vector<VariantInfo> variants;
  std::vector<ParamInfo> params;
};

}  // namespace gpuhost::plugins
