#include "runner/autotune/list_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/units.hpp"

namespace gpuhost::runner {
namespace {

// It does not compile, or does not fit the card.
bool is_unusable(const Outcome& outcome) {
  return outcome.status == Status::error && outcome.cause;
}

protocol::Request with_signs(protocol::Request request) {
  request.task = protocol::Task::once;
  request.trial = protocol::InputTrial::signs;
  request.advisory = true;
  return request;
}

}  // namespace

void ListCheck::tell(const ListEntry& entry, const Outcome& outcome, const std::string& when) {
  const std::string name = fmt::format("{} with {}", entry.kernel, show_values(entry.values));
  if (is_unusable(outcome)) {
    if (!told_.insert("unusable " + name).second) return;
    result_.warnings.push_back(
        fmt::format("Triton cannot use {}, at {}: {}", name, when, outcome.message));
  } else if (told_.insert(name).second) {
    result_.problems.push_back(fmt::format("Triton could pick {}, which is {} at {}: {}", name,
                                           name_of(outcome.status), when, outcome.message));
  }
}

// Triton passes over a failed static_assert, but raises most other errors of its compiler.
void ListCheck::try_tritons_own(const protocol::Request& request, const std::string& point) {
  const Outcome own = workers_.run(request, device_).outcome;
  if (is_unusable(own) && told_.insert(own.message).second) {
    result_.problems.push_back(
        fmt::format("Triton's own autotuner fails at {}: {}", point, own.message));
  }
}

// Where no entry is right, the fault is the variant's own, and its other tests say so. In the same
// way, signed inputs count against an entry only if another is right on them.
void ListCheck::try_list(const protocol::Request& request, const protocol::AutotuneList& list,
                         const std::string& point, Survey& survey) {
  using Failures = std::vector<std::pair<ListEntry, Outcome>>;
  Failures failures, failures_when_signed;
  std::vector<ListEntry> right;
  bool some_take_signs = false;
  for (std::size_t i = 0; i < list.entries.size(); ++i) {
    const ListEntry entry{list, list.entries[i]};
    const protocol::Request asked = driven(request, with_entry(survey.pins, entry));
    const std::optional<protocol::Reply> refusal = survey.refusal(list, i);
    Outcome outcome = refusal ? refusal->outcome : try_entry(workers_, asked, device_).outcome;
    if (failed(outcome)) failures.emplace_back(entry, outcome);
    if (outcome.status != Status::ok) continue;
    right.push_back(entry);
    if (pins_.size() > 1) continue;  // signed inputs are tried only at the first point
    outcome = try_entry(workers_, with_signs(asked), device_).outcome;
    if (failed(outcome)) failures_when_signed.emplace_back(entry, outcome);
    some_take_signs = some_take_signs || outcome.status == Status::ok;
  }
  result_.entries += std::ssize(list.entries);
  if (right.empty()) return;
  if (failed(survey.verdict.outcome)) survey.pins = {right[0]};
  for (const auto& [entry, outcome] : failures) tell(entry, outcome, point);
  const auto did_not_compile = [](const auto& failure) {
    return is_unusable(failure.second) && failure.second.cause == OpenEnum(Cause::compiler);
  };
  if (std::ranges::any_of(failures, did_not_compile)) try_tritons_own(request, point);
  if (!some_take_signs) return;
  for (const auto& [entry, outcome] : failures_when_signed)
    tell(entry, outcome, point + " when values are signed");
}

bool ListCheck::try_entries(const protocol::Request& request, const std::string& point) {
  const auto [pins, is_new] = pins_.try_emplace(point);
  if (!is_new) return !pins->second.empty();
  protocol::Request checked = request;
  checked.task = protocol::Task::verify;
  Survey survey =
      survey_lists(workers_, checked, device_, {.seeks_hidden_lists = pins_.size() > 1});
  const std::string& undrivable = survey.verdict.triton.undrivable;
  if (!undrivable.empty() && told_.insert(undrivable).second)
    result_.warnings.push_back(undrivable);
  if (!failed(survey.verdict.outcome) || survey.lists.size() == 1) {
    for (const protocol::AutotuneList& list : survey.lists) try_list(checked, list, point, survey);
  }
  pins->second = survey.pins.empty() ? survey.verdict.outcome.autotuned : survey.pins;
  return !survey.lists.empty();
}

protocol::Request ListCheck::pinned(protocol::Request request, const std::string& point) const {
  const auto pins = pins_.find(point);
  if (pins == pins_.end() || pins->second.empty()) return request;
  return driven(std::move(request), pins->second);
}

}  // namespace gpuhost::runner
