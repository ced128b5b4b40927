#include "worker/references/judge.hpp"

#include <algorithm>

namespace gpuhost::worker {

void Judge::clear() {
  judgements_.clear();
  probe_.reset();
  rounds_ = 0;
}

std::optional<Verdict> Judge::compare(ComparisonRequest request) {
  // A verify that names a new reference at each call would otherwise never come to an end.
  constexpr int most_rounds = 4;
  request.may_run = !request.verdict_only && rounds_ < most_rounds;
  if (!request.may_run) return Judgement(request, case_memory_).verdict();
  const auto is_asked = [&](const Judgement& one) { return one.is_of(request); };
  const auto known = std::ranges::find_if(judgements_, is_asked);
  const Judgement& judgement =
      known != judgements_.end() ? *known : judgements_.emplace_back(request, case_memory_);
  return judgement.wanted() ? std::nullopt : std::optional(judgement.verdict());
}

bool Judge::begin_run() {
  jitter_ = 0;
  for (const Judgement& one : judgements_) {
    if (one.wanted() && (!probe_ || one.wanted() < probe_)) probe_ = one.wanted();
  }
  if (!probe_) ++rounds_;
  return probe_.has_value();
}

void Judge::take_run(const Reference& truth, const Buffer& values) {
  for (Judgement& one : judgements_) {
    if (&one.truth() == &truth && one.wanted() == probe_) one.take({&values, jitter_});
  }
}

void Judge::end_run() {
  for (Judgement& one : judgements_) {
    if (one.wanted() == probe_) one.take({});
  }
  probe_.reset();
}

}  // namespace gpuhost::worker
