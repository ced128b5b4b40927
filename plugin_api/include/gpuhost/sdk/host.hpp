// The host's services, as C++.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <string>
#include <type_traits>

#include "gpuhost/abi.h"
#include "gpuhost/sdk/elements.hpp"
#include "gpuhost/sdk/failure.hpp"

struct CUstream_st;

namespace gpuhost {

using Stream = CUstream_st*;  // cudaStream_t, for code that also compiles without CUDA

// What every callback may ask of the host. A copy stays valid until teardown.
class Host {
 public:
  explicit Host(const gpuhost_host* abi) : abi_(abi) {}

  // The value of a parameter, or of one of the variant's tunables. Read a choice with text().
  int64_t integer(const char* name) const { return abi_->integer(abi_, name); }
  std::size_t size(const char* name) const { return static_cast<std::size_t>(integer(name)); }
  bool boolean(const char* name) const { return integer(name) != 0; }
  double real(const char* name) const { return abi_->real(abi_, name); }
  std::string text(const char* name) const {
    const char* value = abi_->text(abi_, name);
    if (value == nullptr) throw Failure(GPUHOST_ERROR, std::string("no text parameter ") + name);
    return value;
  }

  const gpuhost_device& device() const { return *abi_->device; }
  bool on_gpu() const { return device().kind == GPUHOST_DEVICE_CUDA; }
  std::string variant() const { return abi_->variant; }
  uint64_t seed() const { return abi_->seed; }
  Stream stream() const { return static_cast<Stream>(abi_->stream); }
  const gpuhost_host* abi() const { return abi_; }

  // A figure of the plugin's own. The record keeps the median of the values given for a name.
  void metric(const char* name, double value, const char* unit = "") const {
    abi_->metric(abi_, name, value, unit, GPUHOST_METRIC_PLAIN);
  }

  // An amount for each launch, which the record shows for each second of the median time.
  void rate(const char* name, double amount, const char* unit) const {
    abi_->metric(abi_, name, amount, unit, GPUHOST_METRIC_PER_SECOND);
  }

  // Calls body(first, last) for each run of `grain` indices below `count`, on all cores.
  template <class Body>
  void parallel_for(std::size_t count, std::size_t grain, const Body& body) const {
    struct Job {
      const Body& body;
      std::size_t count, grain;
      std::atomic<bool> failed;
      std::exception_ptr error;
    } job{body, count, std::max<std::size_t>(grain, 1), {false}, nullptr};
    const auto task = [](void* context, uint64_t index) {
      Job& shared = *static_cast<Job*>(context);
      const std::size_t first = index * shared.grain;
      try {
        if (!shared.failed) shared.body(first, std::min(shared.count, first + shared.grain));
      } catch (...) {
        if (!shared.failed.exchange(true)) shared.error = std::current_exception();
      }
    };
    abi_->parallel_for(abi_, (count + job.grain - 1) / job.grain, task, &job);
    if (job.error) std::rethrow_exception(job.error);
  }

 private:
  const gpuhost_host* abi_;
};

// What an experiment's constructor is given.
class Setup : public Host {
 public:
  explicit Setup(const gpuhost_host* abi) : Host(abi) { work_.struct_size = sizeof work_; }

  // The useful work of one launch, from which the report derives its rates.
  void bytes(uint64_t count) { declare(work_.bytes, count); }
  void items(uint64_t count) { declare(work_.items, count); }
  // T is the type of what is multiplied, whose peak the rate is set against. With formats::tf32,
  // the checks also allow for floats being cut to TF32. With no T, the largest input's type is used
  // if it is one that only tensor cores take.
  template <class T = void>
  void flops(uint64_t count) {
    if constexpr (std::is_same_v<T, formats::tf32>) {
      work_.flop_type = GPUHOST_TF32;
    } else if constexpr (std::is_floating_point_v<T> || detail::is_narrow_float<T> ||
                         std::is_same_v<T, int8_t> || std::is_same_v<T, uint8_t>) {
      work_.flop_type = Element<T>::type;
    }
    declare(work_.flops, count);
  }

  // Says that some results are in memory that the host did not lend, and so cannot poison, guard or
  // digest. The case is then verified on its first and last launch only, and labelled so.
  void owns_outputs() {
    work_.flags |= GPUHOST_WORK_OWN_OUTPUTS;
    abi()->declare(abi(), &work_);
  }

  const gpuhost_work& work() const { return work_; }

  // For a case that makes no sense with these parameters or on this device.
  [[noreturn]] void skip(const std::string& reason) const { throw Failure(GPUHOST_SKIP, reason); }

 private:
  void declare(uint64_t& field, uint64_t count) {
    field = count;
    abi()->declare(abi(), &work_);
  }

  gpuhost_work work_{};
};

namespace detail {

// Only this library's copy of the runtime knows that one of its launches was refused.
inline void require_launched([[maybe_unused]] const Host& host, [[maybe_unused]] const char* what) {
#ifdef GPUHOST_WITH_CUDA
  if (host.on_gpu()) require(cudaGetLastError(), what);
#endif
}

}  // namespace detail

// The blocks of `threads` that cover `count` elements.
inline unsigned blocks(std::size_t count, std::size_t threads = 256) {
  if (threads == 0) throw Failure(GPUHOST_ERROR, "a block needs at least one thread");
  const std::size_t needed = count / threads + (count % threads != 0 ? 1 : 0);
  if (needed > static_cast<std::size_t>(INT32_MAX)) {
    throw Failure(GPUHOST_ERROR, std::to_string(needed) + " blocks are more than a grid can hold");
  }
  return static_cast<unsigned>(needed);
}

}  // namespace gpuhost
