// A plugin's table of parameters and variants.
#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "gpuhost/abi.h"
#include "gpuhost/sdk/experiment.hpp"
#include "gpuhost/sdk/variant.hpp"

namespace gpuhost {

// Names of plugins, variants and parameters are ASCII letters, digits, '_' and '-'. No parameter
// may be called "cache" or "timer".
class Plugin {
 public:
  Plugin(const char* name, const char* summary, void (*fill)(Plugin&)) {
    abi_.struct_size = sizeof abi_;
    abi_.abi_version = GPUHOST_ABI_VERSION;
    abi_.name = name;
    abi_.summary = summary;
    fill(*this);
    for (auto& variant : variants_) {
      variant.abi.flags |= fresh_inputs_ ? 0 : GPUHOST_VARIANT_FIXED_INPUTS;
      variant_list_.push_back(variant.finish());
    }
    for (const auto& param : params_) param_list_.push_back(&param);
    abi_.variants = variant_list_.data();
    abi_.variant_count = static_cast<uint32_t>(variant_list_.size());
    abi_.params = param_list_.data();
    abi_.param_count = static_cast<uint32_t>(param_list_.size());
  }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  // The plugin's own, for the record.
  void version(const std::string& text) { abi_.version = keep(text); }

  // By default the host draws random inputs again before each launch, so that no answer can be
  // remembered. An input from which a constructor or reset() derives anything must be Draw::once,
  // unless fresh_inputs(false) keeps them all fixed. Given values, and a buffer that the
  // constructor wrote over, are never drawn again.
  void fresh_inputs(bool fresh = true) { fresh_inputs_ = fresh; }

  // Parameters: a name, a default, a line of help, and the range with both ends included.
  void integer(const std::string& name, int64_t fallback, const std::string& help,
               int64_t min = INT64_MIN, int64_t max = INT64_MAX) {
    gpuhost_param& param = add_param(GPUHOST_PARAM_INTEGER, name, help);
    param.integer_default = fallback;
    param.integer_min = min;
    param.integer_max = max;
  }
  // A problem size, of which `gpuhost check` tries small and odd values.
  void size(const std::string& name, int64_t fallback, const std::string& help, int64_t min = 1,
            int64_t max = INT64_MAX) {
    integer(name, fallback, help, min, max);
    params_.back().flags |= GPUHOST_PARAM_SIZE;
  }
  void real(const std::string& name, double fallback, const std::string& help,
            double min = std::numeric_limits<double>::lowest(),
            double max = std::numeric_limits<double>::max()) {
    gpuhost_param& param = add_param(GPUHOST_PARAM_REAL, name, help);
    param.real_default = fallback;
    param.real_min = min;
    param.real_max = max;
  }
  void boolean(const std::string& name, bool fallback, const std::string& help) {
    add_param(GPUHOST_PARAM_BOOLEAN, name, help).integer_default = fallback ? 1 : 0;
  }
  void text(const std::string& name, const std::string& fallback, const std::string& help) {
    add_param(GPUHOST_PARAM_TEXT, name, help).text_default = keep(fallback);
  }
  // The first choice is the default.
  void choice(const std::string& name, const std::vector<std::string>& choices,
              const std::string& help) {
    if (choices.empty()) throw std::invalid_argument("parameter " + name + " has no choices");
    text(name, choices.front(), help);
    std::vector<const char*>& list = choices_.emplace_back();
    for (const auto& item : choices) list.push_back(keep(item));
    params_.back().choices = list.data();
    params_.back().choice_count = static_cast<uint32_t>(list.size());
  }

  // Variants. `how` is a Factory, such as make<T>(...) or by_type<...>(...); or a member function
  // such as &Scale::vectorized, which is timed in place of launch(), on a Scale(setup).
  template <class How>
  Variant gpu(const std::string& name, const std::string& summary, How how) {
    return add_variant(GPUHOST_DEVICE_CUDA, name, summary, factory_of(std::move(how)));
  }
  template <class How>
  Variant cpu(const std::string& name, const std::string& summary, How how) {
    return add_variant(GPUHOST_DEVICE_CPU, name, summary, factory_of(std::move(how)));
  }

  const gpuhost_plugin* abi() const { return &abi_; }

 private:
  static Factory factory_of(Factory factory) { return factory; }
  template <class T, class Method>
  static Factory factory_of(Method T::* launch) {
    return [launch](Setup& setup) { return detail::adopt(std::make_shared<T>(setup), launch); };
  }

  const char* keep(const std::string& text) { return texts_.emplace_back(text).c_str(); }

  gpuhost_param& add_param(uint32_t type, const std::string& name, const std::string& help) {
    gpuhost_param& param = params_.emplace_back();
    param.struct_size = sizeof param;
    param.type = type;
    param.name = keep(name);
    param.help = keep(help);
    return param;
  }

  Variant add_variant(uint32_t device, const std::string& name, const std::string& summary,
                      Factory factory) {
    gpuhost_variant& row = variants_.emplace_back().abi;
    row.struct_size = sizeof row;
    row.device = device;
    row.name = keep(name);
    row.summary = keep(summary);
    if (!factory) row.flags |= GPUHOST_VARIANT_NOT_BUILT;
    row.data = &factories_.emplace_back(std::move(factory));
    row.setup = detail::Callbacks::setup;
    row.launch = detail::Callbacks::launch;
    row.verify = detail::Callbacks::verify;
    row.teardown = detail::Callbacks::teardown;
    row.reset = detail::Callbacks::reset;
    row.observe = detail::Callbacks::observe;
    return Variant(variants_.back());
  }

  // Deques, since the descriptor points into them while they grow.
  std::deque<std::string> texts_;
  std::deque<std::vector<const char*>> choices_;
  std::deque<Factory> factories_;
  std::deque<detail::Row> variants_;
  std::deque<gpuhost_param> params_;
  std::vector<const gpuhost_variant*> variant_list_;
  std::vector<const gpuhost_param*> param_list_;
  gpuhost_plugin abi_{};
  bool fresh_inputs_ = true;
};

namespace detail {

// There is no host to tell yet, so a table that throws is reported on standard error.
template <void (*fill)(Plugin&)>
const gpuhost_plugin* describe(const char* name, const char* summary) noexcept {
  try {
    static const Plugin described(name, summary, fill);
    return described.abi();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: exception in GPUHOST_PLUGIN: %s\n", name, error.what());
  } catch (...) {
    std::fprintf(stderr, "%s: exception in GPUHOST_PLUGIN\n", name);
  }
  return nullptr;
}

}  // namespace detail
}  // namespace gpuhost

// Defines the library's one export. The block that follows fills in `plugin`, and must work with
// no GPU:
//
//   GPUHOST_PLUGIN("scale", "y = 2x") {
//     plugin.size("n", 1 << 20, "elements");
//     plugin.gpu("simple", "one thread an element", &Scale::launch);
//   }
#define GPUHOST_PLUGIN(name, summary)                                          \
  static void gpuhost_fill_table(::gpuhost::Plugin& plugin);                   \
  extern "C" GPUHOST_EXPORT const gpuhost_plugin* gpuhost_describe(uint32_t) { \
    return ::gpuhost::detail::describe<gpuhost_fill_table>(name, summary);     \
  }                                                                            \
  static void gpuhost_fill_table(::gpuhost::Plugin& plugin)
