// The configurations of one search, as cases to run: those of a variant's declared space, or the
// entries of one of its autotune lists.
#pragma once

#include <functional>
#include <optional>

#include "runner/search/subjects.hpp"
#include "tuning/space.hpp"

namespace gpuhost::runner {

class Candidates {
 public:
  // The entries that the subject's other lists keep to.
  using Pins = std::function<std::vector<ListEntry>()>;

  // `list` is a place among the subject's; with none, it is the declared space.
  Candidates(const scenario::Plan& plan, const Targets& targets, const Subject& subject,
             std::optional<std::size_t> list, Pins pins);

  // Of the search.
  const std::string& id() const { return id_; }
  const plugins::VariantInfo& variant() const { return variant_of(plan_, subject.planned); }
  const scenario::Bench& bench() const { return plan_.benches[subject.planned.bench]; }
  bool has(const CaseRecord& record) const;
  // Whether no choice of the lists' entries passed, so that none can be judged alone.
  bool lacks_pins() const;

  tuning::Configuration first() const { return tuning::Configuration(space.tunables().size()); }
  scenario::Case configured(const tuning::Configuration& configuration) const;
  protocol::Request request(const tuning::Configuration& configuration) const;
  SearchStep step(const tuning::Configuration& configuration, Stage stage) const;
  Job job(SearchStep step, int repeat) const;

  const Subject& subject;
  const protocol::AutotuneList* list;  // null for the declared space
  const DeviceRecord& target;
  const bool is_skipped;
  tuning::Space space;

 private:
  const scenario::Plan& plan_;
  Pins pins_;
  int namesakes_ = 0;
  std::string id_;
};

}  // namespace gpuhost::runner
