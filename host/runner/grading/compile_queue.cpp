#include "runner/grading/compile_queue.hpp"

#include <algorithm>

#include "runner/grading/stages.hpp"
#include "runner/process/signals.hpp"

namespace gpuhost::runner {
namespace {

// One for each core, as far as the memory allows: an extension is two compilations of PyTorch's
// headers at once, which take gigabytes. There are two at least, so that one that hangs does not
// hold up all the others.
std::size_t compilers_for(const DeviceRecord& cpu) {
  constexpr std::uint64_t bytes_each = std::uint64_t{6} << 30U;
  return std::max<std::size_t>(
      2, std::min<std::size_t>(cpu.multiprocessors, cpu.memory_bytes / bytes_each));
}

}  // namespace

CompileQueue::CompileQueue(Source source, const ForkServer& server, protocol::Request request,
                           const DeviceRecord& cpu, const std::atomic<bool>& is_measuring)
    : source_(std::move(source)),
      server_(server),
      request_(std::move(request)),
      is_measuring_(is_measuring),
      most_items_(4 * compilers_for(cpu)) {
  request_.task = protocol::Task::describe;
  request_.grading.role = protocol::Grading::Role::compiler;
  while (threads_.size() < compilers_for(cpu))
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
}

CompileQueue::~CompileQueue() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void CompileQueue::serve(const std::stop_token& stop) try {
  stop_thread_on(stop);
  while (Item* item = admit(stop)) {
    std::optional<Outcome> timeout = compile(item->submission);
    const std::lock_guard lock(mutex_);
    item->timeout = std::move(timeout);
    item->is_ready = true;
    changed_.notify_all();
  }
} catch (...) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::current_exception();
  changed_.notify_all();
}

// Null if there are no more.
CompileQueue::Item* CompileQueue::admit(const std::stop_token& stop) {
  const std::lock_guard turn(source_mutex_);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [this] { return items_.size() < most_items_; });
  if (has_ended_ || failure_ || stop.stop_requested()) return nullptr;
  lock.unlock();
  std::optional<Submission> submission = source_();
  lock.lock();
  if (submission) return &items_.emplace_back(Item{{*std::move(submission)}, device::now_ns()});
  has_ended_ = true;
  changed_.notify_all();
  return nullptr;
}

std::optional<Outcome> CompileQueue::compile(const Submission& submission) const {
  constexpr double rehearsal_timeout_ns = 20e9;  // for all that is not compiling or importing
  if (!submission.is_readable()) return std::nullopt;
  protocol::Request request = request_;
  request.plugin = submission.problem.record.path;
  request.solution = submission.solution.record.path;
  const auto worker =
      server_.fork({.only_compiles = true, .needs_triton = submission.solution.mentions_triton});
  worker->excuse_while(is_measuring_);
  const protocol::Reply reply = worker->ask(request, rehearsal_timeout_ns);
  Outcome outcome = reply.outcome;
  if (outcome.status != Status::timeout || !worker->status_page().compiling) return std::nullopt;
  outcome.grade = {.stage = stage_of(outcome, worker->status_page())};
  return outcome.grade->stage ? std::optional(outcome) : std::nullopt;
}

std::optional<Prepared> CompileQueue::take() {
  constexpr double patience_ns = 2e9;  // before a later solution overtakes a compilation
  std::unique_lock lock(mutex_);
  for (;; changed_.wait_for(lock, std::chrono::milliseconds(50))) {
    throw_if_stopped();
    if (failure_) std::rethrow_exception(failure_);
    if (has_ended_ && items_.empty()) return std::nullopt;
    const auto first = std::ranges::find_if(items_, [](const Item& item) {
      return item.is_ready || device::now_ns() - item.began_ns < patience_ns;
    });
    if (first == items_.end() || !first->is_ready) continue;
    Prepared prepared = std::move(static_cast<Prepared&>(*first));
    items_.erase(first);
    changed_.notify_all();
    return prepared;
  }
}

bool CompileQueue::has(const std::string& bench) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(
      items_, [&](const Item& item) { return item.submission.problem.record.name == bench; });
}

}  // namespace gpuhost::runner
