#include "runner/autotune/survey.hpp"

#include <algorithm>
#include <random>
#include <set>
#include <span>

#include "core/case_id.hpp"
#include "core/units.hpp"

namespace gpuhost::runner {
namespace {

using protocol::AutotuneList;

Autotuner list_of(const Autotuner& one) { return one; }

std::string series_of(const protocol::Request& request) {
  return point_name(request.params, request.cache, request.timer) +
         configuration_name(request.tuning);
}

// A variant may keep what a kernel made in an earlier case, and not call it again. A pass then says
// nothing of that kernel's entry, and a wrong result may be the earlier entry's. So the case is run
// in a new process, if it is wrong and left out any pin, or passed and left out one `on_trial`.
protocol::Reply run_with_pins_used(WorkerPool& workers, protocol::Request request,
                                   const DeviceRecord& device, std::size_t on_trial) {
  protocol::Reply reply = workers.run(request, device);
  const Status status = reply.outcome.status;
  const std::span<const ListEntry> pins = request.steering.pins;
  const auto is_used = [&](const ListEntry& pin) { return used(reply.outcome, pin); };
  if ((status != Status::ok && status != Status::wrong) ||
      std::ranges::all_of(status == Status::ok ? pins.first(on_trial) : pins, is_used))
    return reply;
  request.series.clear();
  return workers.run(request, device);
}

// Successive choices of one entry from each list: at first their first entries, and then at random.
class Guesses {
 public:
  void learn(const std::vector<AutotuneList>& lists, const Survey& survey) {
    for (const AutotuneList& list : lists) {
      if (std::ranges::count(open_, list_of(list), list_of) != 0) continue;
      AutotuneList& open = open_.emplace_back(AutotuneList{list_of(list)});
      for (std::size_t i = 0; i < list.entries.size(); ++i) {
        if (!survey.refusal(list, i)) open.entries.push_back(list.entries[i]);
      }
    }
  }

  bool can_guess() const {
    return std::ranges::none_of(open_, [](const auto& list) { return list.entries.empty(); });
  }

  std::vector<ListEntry> pins() const {
    std::vector<ListEntry> pins;
    pins.reserve(open_.size());
    for (const AutotuneList& list : open_) pins.push_back({list_of(list), list.entries[0]});
    return pins;
  }

  // Returns whether it was that list's guess.
  bool rule_out(const ListEntry& entry) {
    const auto list = std::ranges::find(open_, list_of(entry), list_of);
    return list != open_.end() && std::erase(list->entries, entry.values) != 0;
  }

  // Returns whether it came upon a choice that has not been made before.
  bool guess_again() {
    constexpr int most_draws = 1000;
    made_.insert(name());
    for (int draw = 0; draw < most_draws && made_.contains(name()); ++draw) {
      for (AutotuneList& list : open_)
        std::swap(list.entries[0], list.entries[random_() % list.entries.size()]);
    }
    return !made_.contains(name());
  }

 private:
  std::string name() const {
    std::string text;
    for (const AutotuneList& list : open_) text += show_values(list.entries[0]) + '\n';
    return text;
  }

  std::vector<AutotuneList> open_;  // the entries that may yet pass, the guess first
  std::set<std::string> made_;
  std::mt19937_64 random_;
};

// A wrong result does not say whose it is, so all the entries are then chosen again at random. One
// that the compiler or the card refuses is the last to have been called.
void seek_pins(WorkerPool& workers, protocol::Request request, const DeviceRecord& device,
               Survey& survey) {
  // The choices multiply, so not all can be tried. A crash or a hang takes far longer than a wrong
  // result, and counts as several.
  constexpr int most_misses = 64, misses_for_a_lost_process = 8;
  request.task = protocol::Task::verify;
  Guesses guesses;
  guesses.learn(survey.lists, survey);
  for (const protocol::Compiled& one : survey.compiled) {
    if (one.list && one.status != Status::ok && !guesses.can_guess())
      survey.verdict = reply_of(one);
  }
  for (int misses = 0; misses < most_misses && guesses.can_guess();) {
    const double began_ns = device::now_ns();
    const std::vector<ListEntry> pins = guesses.pins();
    protocol::Reply reply = run_with_pins_used(workers, driven(request, pins), device, pins.size());
    const Outcome& outcome = reply.outcome;
    if (outcome.status != Status::timeout)
      survey.launch_ns = std::max(survey.launch_ns, device::now_ns() - began_ns);
    if (!failed(outcome)) {
      survey.lists = reply.triton.lists;
      survey.pins = outcome.autotuned;
      survey.verdict = std::move(reply);
      return;
    }
    guesses.learn(reply.triton.lists, survey);
    if (reply.triton.lists.size() > survey.lists.size()) survey.lists = reply.triton.lists;
    if (!failed(survey.verdict.outcome) || survey.verdict.outcome.cause) survey.verdict = reply;
    if (outcome.cause && !outcome.autotuned.empty() && guesses.rule_out(outcome.autotuned.back()))
      continue;
    if (survey.lists.size() < 2 || !guesses.can_guess() || !guesses.guess_again()) return;
    misses += outcome.status == Status::wrong ? 1 : misses_for_a_lost_process;
  }
}

}  // namespace

std::optional<protocol::Reply> Survey::refusal(const Autotuner& list, std::size_t entry) const {
  for (const protocol::Compiled& one : compiled) {
    if (one.list == list && one.index == entry && one.status != Status::ok) return reply_of(one);
  }
  return std::nullopt;
}

Survey survey_lists(WorkerPool& workers, protocol::Request request, const DeviceRecord& device,
                    SurveyOptions options) {
  protocol::Reply dry = workers.run(dry_run_of(request, options.patience_ns), device);
  Survey survey{.lists = std::move(dry.triton.lists),
                .compiled = std::move(dry.triton.compiled),
                .uses_triton = dry.triton.skipped_launches};
  const bool may_hide = survey.uses_triton && options.seeks_hidden_lists;
  if (survey.lists.empty() && !may_hide && !(survey.uses_triton && failed(dry.outcome))) {
    survey.verdict = std::move(dry);
  } else {
    seek_pins(workers, std::move(request), device, survey);
  }
  return survey;
}

protocol::Request dry_run_of(protocol::Request request, double patience_ns,
                             std::vector<std::vector<Param>> configurations) {
  request.task = protocol::Task::dry_run;
  request.series = "dry";
  request.steering.drives = true;
  request.steering.configurations = std::move(configurations);
  request.steering.patience_ns = patience_ns;
  request.steering.compile_timeout_ns = python_compile_timeout_ns();
  return request;
}

protocol::Reply reply_of(const protocol::Compiled& compiled) {
  protocol::Reply reply = protocol::failed_reply(compiled.status, compiled.message);
  if (failed(reply.outcome)) reply.outcome.cause = compiled.cause;
  return reply;
}

protocol::Request driven(protocol::Request request, std::vector<ListEntry> pins) {
  request.series = "driven" + series_of(request);
  request.steering = {.pins = std::move(pins), .drives = true};
  return request;
}

bool used(const Outcome& outcome, const ListEntry& entry) {
  return std::ranges::any_of(outcome.autotuned, [&](const ListEntry& one) {
    return one.kernel == entry.kernel && one.source == entry.source &&
           show_values(one.values) == show_values(entry.values);
  });
}

std::vector<ListEntry> with_entry(std::vector<ListEntry> pins, ListEntry entry) {
  std::erase_if(pins, [&](const ListEntry& pin) { return list_of(pin) == list_of(entry); });
  pins.insert(pins.begin(), std::move(entry));
  return pins;
}

protocol::Reply try_entry(WorkerPool& workers, const protocol::Request& request,
                          const DeviceRecord& device) {
  protocol::Reply reply = run_with_pins_used(workers, request, device, 1);
  if (reply.outcome.status != Status::ok || used(reply.outcome, request.steering.pins.at(0)))
    return reply;
  return protocol::failed_reply(Status::skipped, "the variant did not call it with this entry");
}

}  // namespace gpuhost::runner
