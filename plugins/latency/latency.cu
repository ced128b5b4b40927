// How long one dependent load takes at each level of memory, and how long one launch takes.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "gpuhost/plugin.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "chase.cuh"
#include "launches.cuh"
#endif

namespace {

constexpr unsigned spacing = 128;  // one node to a cache line
constexpr unsigned words_per_node = spacing / sizeof(uint64_t);

// A random cycle through the lines of `bytes`, which no prefetcher can follow. Its length is odd,
// so that a round number of steps does not end where it began.
class Cycle {
 public:
  void verify(gpuhost::Check& check) {
    check.each(end_, [this](std::size_t) { return order_[steps_ % order_.size()] + 1; });
  }

 protected:
  Cycle(gpuhost::Setup& s, std::size_t bytes)
      : steps_(s.size("steps")), order_((bytes / spacing - 1) | 1), end_(s, "end", 1) {
    std::iota(order_.begin(), order_.end(), 0);
    std::shuffle(order_.begin(), order_.end(), std::mt19937_64(s.seed()));
    s.items(steps_);
  }

  unsigned steps_;
  std::vector<uint32_t> order_;
  gpuhost::Output<uint32_t> end_;
};

class CpuChase : public Cycle {
 public:
  explicit CpuChase(gpuhost::Setup& s)
      : Cycle(s, s.size("bytes")),
        chain_(s, "chain", order_.size() * words_per_node, gpuhost::constant(0)) {
    for (std::size_t place = 0; place < order_.size(); ++place) {
      *node(place) = reinterpret_cast<uint64_t>(node((place + 1) % order_.size()));
    }
  }

  // Like the kernel, it reads one lap before it starts its clock.
  void launch() {
    const volatile uint64_t* address = nullptr;
    for (std::size_t place = 0; place < order_.size(); ++place) address = next(node(place));
    const auto start = std::chrono::steady_clock::now();
    for (unsigned step = 0; step < steps_; ++step) address = next(address);
    elapsed_ = std::chrono::steady_clock::now() - start;
    *end_.data() = (address - chain_.data()) / words_per_node + 1;
  }

  void observe(gpuhost::Host& host) { host.metric("latency", elapsed_.count() / steps_, "ns"); }

 private:
  uint64_t* node(std::size_t place) const {
    return chain_.writable() + std::size_t{order_[place]} * words_per_node;
  }
  static const volatile uint64_t* next(const volatile uint64_t* address) {
    return reinterpret_cast<const volatile uint64_t*>(*address);
  }

  gpuhost::Input<uint64_t> chain_;
  std::chrono::duration<double, std::nano> elapsed_{};
};

#ifdef GPUHOST_WITH_CUDA
constexpr std::size_t within_l1 = 16 << 10;

class GpuChase : public Cycle {
 public:
  void observe(gpuhost::Host& host) {
    const parts::Reading reading = elapsed_.reading();
    host.metric("latency", reading.ns / steps_, "ns");
    host.metric("cycles", reading.cycles / steps_, "cycles");
  }

 protected:
  GpuChase(gpuhost::Setup& s, std::size_t bytes)
      : Cycle(s, bytes), places_(s, "order", order_.size(), order_), elapsed_(s, "elapsed") {}

  Walk walk() const {
    const auto nodes = static_cast<unsigned>(order_.size());
    return {places_.data(), nodes, spacing, steps_, end_.data(), elapsed_.data()};
  }

 private:
  gpuhost::Input<uint32_t> places_;
  parts::Elapsed elapsed_;
};

struct SharedChase : GpuChase {
  explicit SharedChase(gpuhost::Setup& s) : GpuChase(s, within_l1) {}
  void launch(cudaStream_t stream) {
    chase_shared<<<1, block, order_.size() * sizeof(uint32_t), stream>>>(walk());
  }
};

enum class Level { l1, l2, dram, as_asked };

std::size_t bytes_for(const gpuhost::Setup& s, Level level) {
  if (level == Level::l1) return within_l1;
  if (level == Level::l2) return s.device().l2_bytes / 4;
  return level == Level::dram ? s.device().l2_bytes * 4 : s.size("bytes");
}

class GlobalChase : public GpuChase {
 public:
  GlobalChase(gpuhost::Setup& s, Level level)
      : GpuChase(s, bytes_for(s, level)),
        chain_(s, "chain", order_.size() * words_per_node, gpuhost::constant(0)) {
    link_nodes<<<gpuhost::blocks(order_.size(), block), block, 0, s.stream()>>>(walk(),
                                                                                chain_.writable());
  }
  void launch(cudaStream_t stream) { chase_global<<<1, block, 0, stream>>>(walk(), chain_.data()); }

 private:
  gpuhost::Input<uint64_t> chain_;
};
#endif

}  // namespace

GPUHOST_PLUGIN("latency", "The latency of a load from each level of memory, and of a launch") {
  plugin.size("steps", 4096, "dependent loads to time", 1, 1 << 24);
  plugin.size("bytes", 1 << 20, "size of the chain, for global and cpu", 3 * spacing, 16LL << 30);
  // More than this could fill the driver's queue, and the host would wait for room.
  plugin.integer("launches", 100, "kernels to launch, for the launch variants", 2, 500);
  plugin.gpu("shared", "a chase in shared memory", GPUHOST_IF_CUDA(gpuhost::make<SharedChase>()));
  plugin.gpu("l1", "a chase through 16 KiB",
             GPUHOST_IF_CUDA(gpuhost::make<GlobalChase>(Level::l1)));
  plugin.gpu("l2", "a chase through a quarter of L2's size",
             GPUHOST_IF_CUDA(gpuhost::make<GlobalChase>(Level::l2)));
  plugin.gpu("dram", "a chase through four times L2's size",
             GPUHOST_IF_CUDA(gpuhost::make<GlobalChase>(Level::dram)));
  plugin.gpu("global", "a chase through `bytes`",
             GPUHOST_IF_CUDA(gpuhost::make<GlobalChase>(Level::as_asked)));
  plugin.gpu("launch", "queued kernels, from the start of one to the next",
             GPUHOST_IF_CUDA(gpuhost::make<QueuedLaunches>()));
  plugin.gpu("launch_and_wait", "a launch and a synchronize, by the host's clock",
             GPUHOST_IF_CUDA(gpuhost::make<AwaitedLaunches>()));
  plugin.cpu("cpu", "a chase through `bytes`, on one core", gpuhost::make<CpuChase>());
}
