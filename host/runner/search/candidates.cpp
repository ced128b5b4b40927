#include "runner/search/candidates.hpp"

#include <algorithm>
#include <span>

#include "core/case_id.hpp"
#include "runner/search/proposals.hpp"

namespace gpuhost::runner {

Candidates::Candidates(const scenario::Plan& plan, const Targets& targets, const Subject& searched,
                       std::optional<std::size_t> place, Pins pins)
    : subject(searched),
      list(place ? &subject.survey.lists[*place] : nullptr),
      target(targets.device(subject.device)),
      is_skipped(why_skipped(variant_of(plan, subject.planned), target, targets)),
      space(place ? tuning::Space(list->entries) : space_of(plan, subject.planned)),
      plan_(plan),
      pins_(std::move(pins)),
      id_(subject.planned.id) {
  if (!place) return;
  namesakes_ = static_cast<int>(std::ranges::count(std::span(subject.survey.lists).first(*place),
                                                   list->kernel, &Autotuner::kernel));
  id_ += list_name(list->kernel, namesakes_);
}

bool Candidates::has(const CaseRecord& record) const {
  return record.candidate && record.device == subject.device &&
         record.id == id_ + configuration_name(record.tuning);
}

bool Candidates::lacks_pins() const {
  return list != nullptr && subject.survey.lists.size() > 1 && subject.survey.pins.empty();
}

scenario::Case Candidates::configured(const tuning::Configuration& configuration) const {
  scenario::Case one = subject.planned;
  const std::vector<Param> values = space.values_of(configuration);
  one.id = id_ + configuration_name(values);
  one.tuning = list == nullptr ? values : subject.surveyed_values;
  one.pins = list == nullptr ? pins_() : with_entry(pins_(), {*list, values});
  return one;
}

protocol::Request Candidates::request(const tuning::Configuration& configuration) const {
  return request_for(plan_, configured(configuration), {.device = subject.device});
}

SearchStep Candidates::step(const tuning::Configuration& configuration, Stage stage) const {
  SearchStep step{configured(configuration), {stage}, bench().timeout_ns};
  if (list == nullptr) {
    step.candidate.is_default = step.configured.tuning == subject.planned.tuning;
    return step;
  }
  step.candidate.autotuner = *list;
  step.candidate.namesakes = namesakes_;
  step.settled = subject.survey.refusal(*list, configuration[0]);
  return step;
}

Job Candidates::job(SearchStep step, int repeat) const {
  const auto held = std::make_shared<const SearchStep>(std::move(step));
  return {&held->configured, subject.device, repeat, held};
}

}  // namespace gpuhost::runner
