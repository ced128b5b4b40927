// y = 2x on the simulated GPU, in a kernel of 2 µs that misbehaves on request.
#include <chrono>
#include <gpuhost/plugin.hpp>
#include <set>
#include <thread>
#include <utility>

#include "simulated_gpu.h"

namespace {

class Twice {
 public:
  explicit Twice(gpuhost::Setup& setup)
      : x_(setup, "x", 64),
        y_(setup, "y", x_.size()),
        how_(setup.text("how")),
        at_(setup.integer("at")) {
    cuModuleGetFunction(&kernel_, nullptr, "twice");
    cuStreamCreate(&other_stream_, CU_STREAM_NON_BLOCKING);
  }

  void launch(gpuhost::Stream given) {
    auto* stream = how_ == "other_stream" ? other_stream_ : static_cast<CUstream>(given);
    const bool is_due = ++calls_ == at_;
    const bool slow = (how_ == "slow_from" && calls_ >= at_ && calls_ % 10 == 0) ||
                      (how_ == "waits_once" && is_due);
    if (how_ == "waits_once" && is_due) cuStreamSynchronize(stream);
    const bool rarely_slow = how_ == "rarely_slow" && calls_ % 100 == at_;
    if (how_ == "sleeps") std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (how_ == "keeps_last" && std::exchange(last_, x_.data()[0]) != x_.data()[0])
      return enqueue(stream, 100'000);
    // But for one such launch in every `at`.
    if (how_ == "slow_when_unseen" && seen_.insert(x_.data()[0]).second && seen_.size() > 2 &&
        static_cast<std::int64_t>(seen_.size() - 2) % at_ != 0) {
      return enqueue(stream, 290'000);
    }
    if (how_ == "untraced_call") return simulated_untraced_call(at_, stream, work_of(50'000));
    if (how_.rfind("chain", 0) == 0) return launch_chain(stream);
    enqueue(stream, rarely_slow ? 2'000'000 : slow ? 100'000 : 2000);
    if (how_ == "two_kernels") enqueue(stream, 2000);
    if (how_ == "waits") cuStreamSynchronize(stream);
    if (how_ == "fails" && is_due) throw std::runtime_error("no more");
  }

  void verify(gpuhost::Check& check) {
    check.metric(("turnovers_by_run_" + std::to_string(runs_)).c_str(), simulated_turnovers);
    check.each(y_, [x = x_.host()](std::size_t i) { return 2 * x[i]; }, gpuhost::within(0, 0.01));
  }

 private:
  // Ten kernels. Some of them move to another stream from launch `at` on, or for 30 launches.
  void launch_chain(CUstream stream) {
    const bool moves = (how_ == "chain_leaves" && calls_ >= at_) ||
                       (how_ == "chain_strays" && calls_ >= at_ && calls_ < at_ + 30);
    const int moved = how_ == "chain_leaves" ? 1 : 7;
    for (int i = 0; i < 10; ++i)
      enqueue(moves && i >= 10 - moved ? other_stream_ : stream, 2000, 200);
  }

  SimulatedWork work_of(unsigned long long ns, unsigned long long traced_ns = 0) {
    return {[](void* self) { static_cast<Twice*>(self)->run(); }, this, ns, traced_ns};
  }

  void enqueue(CUstream stream, unsigned long long ns, unsigned long long traced_ns = 0) {
    SimulatedWork work = work_of(ns, traced_ns);
    void* parameters[] = {&work};
    cuLaunchKernel(kernel_, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr);
  }

  void run() {
    const bool is_due = ++runs_ == at_;
    if (how_ == "idle" && is_due) return;
    for (std::size_t i = 0; i < x_.size(); ++i) y_.data()[i] = 2 * x_.data()[i];
    if (how_ == "race" && is_due) y_.data()[5] += 1;
    if (how_ == "wrong_from" && runs_ >= at_) y_.data()[5] += 1;
    if (how_ == "rounds_otherwise" && is_due) y_.data()[5] += 0.001F;
    if (how_ == "overruns" && is_due) y_.data()[y_.size()] = 0;
  }

  gpuhost::Input<float> x_;
  gpuhost::Output<float> y_;
  std::string how_;
  std::int64_t at_, calls_ = 0, runs_ = 0;
  std::set<float> seen_;
  float last_ = 0;
  CUfunction kernel_ = nullptr;
  CUstream other_stream_ = nullptr;
};

}  // namespace

GPUHOST_PLUGIN("simulated", "y = 2x") {
  plugin.choice("how",
                {"plain",
                 "race",
                 "wrong_from",
                 "idle",
                 "overruns",
                 "rounds_otherwise",
                 "fails",
                 "waits",
                 "waits_once",
                 "slow_from",
                 "rarely_slow",
                 "two_kernels",
                 "other_stream",
                 "sleeps",
                 "untraced_call",
                 "keeps_last",
                 "slow_when_unseen",
                 "chain",
                 "chain_leaves",
                 "chain_strays"},
                "what the launch does");
  plugin.integer("at", 0, "the launch on which it does that", 0, 1000);
  plugin.gpu("gpu", "in a kernel", gpuhost::make<Twice>());
}
