#include "runner/grading/grader.hpp"

#include <algorithm>
#include <cmath>

#include "runner/grading/stages.hpp"
#include "runner/process/signals.hpp"

namespace gpuhost::runner {
namespace {

using Role = protocol::Grading::Role;

class ScopedFlag {
 public:
  explicit ScopedFlag(std::atomic<bool>& flag) : flag_(flag) { flag_ = true; }
  ~ScopedFlag() { flag_ = false; }
  ScopedFlag(const ScopedFlag&) = delete;
  ScopedFlag& operator=(const ScopedFlag&) = delete;

 private:
  std::atomic<bool>& flag_;
};

}  // namespace

// A GPU in exclusive-process mode has no room for a reference beside the solution.
Grader::Grader(const ForkServer& server, protocol::Request request, const DeviceRecord& device,
               const DeviceRecord& cpu, std::atomic<bool>& is_measuring)
    : server_(server),
      request_(std::move(request)),
      device_(device),
      reference_device_(device.exclusive_process && !device.mps ? cpu : device),
      is_measuring_(is_measuring) {
  request_.target = device;
}

// Problems that may come again keep their references, the most recent first, within a quarter of
// the device's memory. Each costs a CUDA context, besides the inputs and answers that it holds.
void Grader::make_room() {
  constexpr std::uint64_t bytes_of_a_process = std::uint64_t{640} << 20U;
  constexpr std::size_t most = 32;
  std::uint64_t bytes = 0;
  std::size_t kept = 0;
  for (const Reference& one : references_) {
    bytes += bytes_of_a_process + one.worker->status_page().held_bytes;
    if (kept > 0 && (kept == most || bytes > reference_device_.memory_bytes / 4)) break;
    ++kept;
  }
  references_.resize(kept);
}

protocol::Reply Grader::load(const GradedFile& problem) {
  const auto known = std::ranges::find(references_, problem.record.name, &Reference::bench);
  if (known != references_.end()) {
    references_.splice(references_.begin(), references_, known);
    make_room();
    return {};
  }
  auto [ours, theirs] = socket_pair();
  auto worker = server_.fork({.needs_triton = problem.mentions_triton, .peer = theirs.get()});
  protocol::Request request = request_;
  request.task = protocol::Task::open;
  request.plugin = problem.record.path;
  request.device = reference_device_.id;
  request.grading.role = Role::reference;
  protocol::Reply reply = worker->ask(request, start_timeout_ns);
  if (reply.outcome.status != Status::ok) return reply;
  references_.push_front({problem.record.name, std::move(ours), std::move(worker)});
  make_room();
  return reply;
}

protocol::Reply Grader::run(const GradedFile& problem, const GradedFile* solution, Cache cache,
                            Timer timer) {
  protocol::Request request = request_;
  request.plugin = problem.record.path;
  request.solution = solution != nullptr ? solution->record.path : "";
  request.device = device_.id;
  request.variant = model_variant;  // for all, so that they get the same draws
  request.cache = cache;
  request.timer = timer;
  const bool needs_triton = solution != nullptr && solution->mentions_triton;
  // Large inputs are outside the problem, so even a crash on them is no verdict.
  for (bool may_retry = true;; request.grading.tries_large_inputs = false) {
    protocol::Reply reply = load(problem);
    if (reply.outcome.status != Status::ok) return reply;
    reply = run_with_reference(request, needs_triton, may_retry);
    if (!may_retry) return reply;
  }
}

protocol::Reply Grader::run_with_reference(protocol::Request request, bool needs_triton,
                                           bool& may_retry) {
  Reference& reference = references_.front();
  if (&reference_device_ == &device_)
    request.grading.companions = static_cast<int>(references_.size());
  protocol::Reply reply;
  {
    const ScopedFlag measuring(is_measuring_);
    auto [references_end, solutions_end] = socket_pair();
    reference.worker->send({.task = protocol::Task::describe, .grading = {Role::reference}});
    send_descriptors(reference.socket, {references_end.get()});
    references_end = Descriptor();
    const auto worker = server_.fork({.needs_triton = needs_triton, .peer = solutions_end.get()});
    solutions_end = Descriptor();

    request.task = protocol::Task::open;
    reply = worker->ask(request, start_timeout_ns);
    request.task = protocol::Task::time;
    if (reply.outcome.status == Status::ok) reply = worker->ask(request, request.timeout_ns);

    const protocol::StatusPage& page = worker->status_page();
    if (!reply.outcome.grade) reply.outcome.grade.emplace();
    reply.outcome.grade->stage = stage_of(reply.outcome, page);
    may_retry = request.grading.tries_large_inputs && failed(reply.outcome) &&
                page.grading_step == protocol::GradingStep::large_inputs;
  }
  const std::string ending = await_reference(reply.outcome);
  if (failed(reply.outcome) && !reply.outcome.grade->stage && !ending.empty())
    reply.outcome.message += "; the model's process ended " + ending;
  return reply;
}

// The reference must be idle before the next case begins. If it has ended, this says how.
std::string Grader::await_reference(const Outcome& outcome) {
  constexpr double patience_ns = 10e9;
  std::string ending;
  try {
    const Deadline deadline(device::now_ns() +
                            (outcome.status == Status::timeout ? 1e8 : patience_ns));
    const protocol::Reply reply = references_.front().worker->receive(INFINITY);
    if (reply.outcome.status == Status::ok) return "";
    ending = reply.outcome.message;
  } catch (const OutOfTime&) {
    ending = "at the timeout";
  }
  references_.pop_front();
  return ending;
}

void Grader::release(const std::function<bool(const std::string& bench)>& is_finished) {
  references_.remove_if([&](const Reference& one) { return is_finished(one.bench); });
}

}  // namespace gpuhost::runner
