// A row of a plugin's table.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "gpuhost/abi.h"

namespace gpuhost {
namespace detail {

// A variant's descriptor, and what it points to. Neither moves.
struct Row {
  struct Tunable {
    gpuhost_tunable abi{};
    std::vector<int64_t> integers;
    std::vector<double> reals;
    std::vector<const char*> texts;
  };

  const char* keep(const std::string& text) { return texts.emplace_back(text).c_str(); }

  Tunable& add_tunable(const std::string& name, uint32_t type, std::size_t count) {
    Tunable& tunable = tunables.emplace_back();
    tunable.abi.struct_size = sizeof tunable.abi;
    tunable.abi.type = type;
    tunable.abi.name = keep(name);
    tunable.abi.count = static_cast<uint32_t>(count);
    tunable_list.push_back(&tunable.abi);
    return tunable;
  }

  // Once nothing more will be added.
  const gpuhost_variant* finish() {
    for (Tunable& tunable : tunables) {
      tunable.abi.integers = tunable.integers.data();
      tunable.abi.reals = tunable.reals.data();
      tunable.abi.texts = tunable.texts.data();
    }
    abi.tunables = tunable_list.data();
    abi.tunable_count = static_cast<uint32_t>(tunable_list.size());
    abi.rules = rules.data();
    abi.rule_count = static_cast<uint32_t>(rules.size());
    return &abi;
  }

  gpuhost_variant abi{};
  std::deque<std::string> texts;
  std::deque<Tunable> tunables;
  std::vector<const gpuhost_tunable*> tunable_list;
  std::vector<const char*> rules;
};

}  // namespace detail

// Each member marks the row further, and returns it.
class Variant {
 public:
  explicit Variant(detail::Row& row) : row_(&row) {}

  // Wrong on purpose: it runs only when a scenario names it.
  Variant faulty() const {
    row_->abi.flags |= GPUHOST_VARIANT_FAULTY;
    return *this;
  }

  // The values that `gpuhost tune` chooses from, the default first. Read one as a parameter is.
  Variant tune(const std::string& name, std::vector<int64_t> values) const {
    row_->add_tunable(name, GPUHOST_PARAM_INTEGER, values.size()).integers = std::move(values);
    return *this;
  }
  Variant tune_choice(const std::string& name, const std::vector<std::string>& choices) const {
    detail::Row::Tunable& tunable = row_->add_tunable(name, GPUHOST_PARAM_TEXT, choices.size());
    for (const std::string& choice : choices) tunable.texts.push_back(row_->keep(choice));
    return *this;
  }

  // A rule that the tuned values and the parameters must keep: "n % tile == 0".
  Variant where(const std::string& rule) const {
    row_->rules.push_back(row_->keep(rule));
    return *this;
  }

 private:
  detail::Row* row_;
};

}  // namespace gpuhost
