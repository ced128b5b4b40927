#include "runner/search/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/searches.hpp"
#include "core/units.hpp"
#include "runner/process/signals.hpp"

namespace gpuhost::runner {
namespace {

// How long a budget may be overrun: by the trial that is running, or to find a first one.
constexpr double grace_ns = 0.4e9;

std::future<protocol::Reply> ready(protocol::Reply reply) {
  std::promise<protocol::Reply> promise;
  promise.set_value(std::move(reply));
  return promise.get_future();
}

}  // namespace

Trials::Trials(Candidates& candidates, const RunRecord& run)
    : candidates_(candidates),
      owes_a_record_(!run.search.value().exhaustive || run.shard.index == 0 || candidates.list),
      proposals_(candidates.list ? Proposals(candidates.space)
                                 : Proposals(candidates.space, candidates.id(), run, compiling())) {
  candidates.space.give_up_when([this] {
    throw_if_stopped();
    return is_out_of_time();
  });
  if (candidates.is_skipped || candidates.lacks_pins()) proposals_.end();
  // An entry that follows a crash must set its case up anew, which the others need not.
  if (candidates.list) longest_ns_ = candidates.subject.survey.launch_ns;
}

Compiling Trials::compiling() const {
  if (candidates_.variant().compiles) return Compiling::ahead;
  const bool in_batches = candidates_.subject.survey.uses_triton && !candidates_.list;
  return in_batches ? Compiling::in_batches : Compiling::in_turn;
}

bool Trials::is_out_of_time() const {
  return device::now_ns() > ends_ns_ + (made_ == 0 ? grace_ns : 0);
}

void Trials::compile_ahead(CompilerPool& compilers) {
  for (const tuning::Configuration& configuration : proposals_.ahead()) {
    if (compiling_.contains(configuration)) continue;
    compiling_[configuration] =
        compilers.compile(candidates_.request(configuration), candidates_.target);
  }
}

// If the dry run fails, each is left to compile in its own trial.
void Trials::compile_batch(WorkerPool& workers) {
  const std::deque<tuning::Configuration>& ahead = proposals_.ahead();
  std::vector<std::vector<Param>> batch;
  batch.reserve(ahead.size());
  for (const tuning::Configuration& one : ahead) batch.push_back(candidates_.space.values_of(one));
  const double patience_ns =
      std::isinf(ends_ns_) ? 0 : std::max(1.0, (ends_ns_ - device::now_ns()) / 2);
  const protocol::Reply reply = workers.run(
      dry_run_of(candidates_.request(ahead[0]), patience_ns, std::move(batch)), candidates_.target);
  for (const protocol::Compiled& one : reply.triton.compiled)
    compiling_[ahead.at(one.index)] = ready(reply_of(one));
  if (!compiling_.empty()) return;
  for (const tuning::Configuration& one : ahead) compiling_[one] = ready({});
}

// One slow compilation would otherwise leave the device and the other cores idle. The default goes
// first, so that it is never skipped as another's twin.
tuning::Configuration Trials::first_compiled() {
  using namespace std::chrono_literals;
  const std::deque<tuning::Configuration>& ahead = proposals_.ahead();
  while (true) {
    for (const tuning::Configuration& configuration : ahead) {
      const auto code = compiling_.find(configuration);
      if (code == compiling_.end()) continue;
      if (made_ == 0 || code->second.wait_for(0s) == std::future_status::ready)
        return configuration;
    }
    throw_if_stopped();
    std::this_thread::sleep_for(1ms);
  }
}

void Trials::await_code(const tuning::Configuration& configuration, SearchStep& step) {
  protocol::Reply reply = compiling_.extract(configuration).mapped().get();
  if (reply.outcome.status != Status::ok) {
    step.settled = std::move(reply);
    return;
  }
  if (reply.code == 0) return;
  step.candidate.code = fmt::format("{:016x}", reply.code);
  const auto twin = by_code_.find(step.candidate.code);
  if (twin == by_code_.end()) return;
  step.candidate.same_code_as = twin->second->tuning;
  step.settled = protocol::failed_reply(
      Status::skipped, "it has the same code as " + show_values(twin->second->tuning));
}

SearchStep Trials::next_step(CompilerPool& compilers, WorkerPool& workers) {
  if (compiling() == Compiling::in_turn)
    return candidates_.step(proposals_.ahead().front(), Stage::trial);
  const Deadline deadline(made_ == 0 ? INFINITY : ends_ns_);
  if (compiling() == Compiling::ahead) compile_ahead(compilers);
  if (compiling_.empty()) {
    compile_batch(workers);
    longest_ns_ = 0;  // since the next trial is in a new process
  }
  const tuning::Configuration configuration = first_compiled();
  SearchStep step = candidates_.step(configuration, Stage::trial);
  await_code(configuration, step);
  return step;
}

// For the record of a search that has had nothing to try.
protocol::Reply Trials::why_none() const {
  if (candidates_.lacks_pins()) {
    protocol::Reply reply = candidates_.subject.survey.verdict;
    reply.outcome.message.insert(0, "every choice of entries that was tried failed; one: ");
    return reply;
  }
  if (ending() == SearchEnd::exhausted)
    return protocol::failed_reply(Status::error, "its rules exclude every configuration");
  return protocol::failed_reply(
      Status::error, fmt::format("none that keeps its rules was found{}, though there may be some",
                                 ending() == SearchEnd::budget ? " within the budget" : ""));
}

std::optional<Job> Trials::next(CompilerPool& compilers, WorkerPool& workers, double ends_ns) {
  ends_ns_ = made_ == 0 ? std::max(ends_ns, device::now_ns()) : ends_ns;
  if (made_ > 0 && is_out_of_time()) return std::nullopt;
  if (proposals_.ahead().empty()) {
    ran_out_of_time_ = is_out_of_time();
    if (!owes_a_record_) return std::nullopt;
    SearchStep step = candidates_.step(candidates_.first(), Stage::trial);
    step.settled = why_none();
    return candidates_.job(std::move(step), 0);
  }
  std::optional<SearchStep> step;
  try {
    step = next_step(compilers, workers);
  } catch (const OutOfTime&) {
    workers.release();
    return std::nullopt;
  }
  if (made_ > 0) step->ends_ns = ends_ns_ + grace_ns;
  if (!ranking_.empty()) step->pace_ns = ranking_.begin()->first;
  step->timeout_ns = timeout_ns();
  began_ns_ = device::now_ns();
  return candidates_.job(*std::move(step), 0);
}

// A trial that takes several times as long as any that has passed cannot win, and has probably
// hung. The lower limit keeps a pause of the machine from being taken for a hang.
double Trials::timeout_ns() const {
  constexpr double least_ns = 2e9, leeway = 5;
  const double most_ns = candidates_.bench().timeout_ns;
  return longest_ns_ > 0 ? std::min(most_ns, std::max(least_ns, leeway * longest_ns_)) : most_ns;
}

bool Trials::end() {
  ran_out_of_time_ = ran_out_of_time_ || is_out_of_time();
  proposals_.end();
  return !std::exchange(compiling_, {}).empty();
}

void Trials::tell(const CaseRecord& record) {
  ++made_;
  owes_a_record_ = false;
  const std::string& code = record.candidate->code;
  const CaseRecord& measured =
      code.empty() ? record : *by_code_.try_emplace(code, &record).first->second;
  if (const auto configuration = candidates_.space.find(record.tuning)) {
    proposals_.tell(*configuration, analysis::has_fair_time(measured)
                                        ? std::optional(measured.time->median_ns)
                                        : std::nullopt);
    if (analysis::has_fair_time(record)) ranking_.emplace(record.time->median_ns, &record);
  }
  if (record.status == Status::ok && began_ns_ > 0)
    longest_ns_ = std::max(longest_ns_, device::now_ns() - began_ns_);
}

void Trials::disqualify(const std::string& id) {
  std::erase_if(ranking_, [&](const auto& entry) { return entry.second->id == id; });
}

std::size_t Trials::left() const {
  return std::max<std::size_t>(proposals_.left(), owes_a_record_ ? 1 : 0);
}

SearchEnd Trials::ending() const {
  const SearchEnd own = proposals_.ending().value_or(SearchEnd::budget);
  return own == SearchEnd::none_found && ran_out_of_time_ ? SearchEnd::budget : own;
}

}  // namespace gpuhost::runner
