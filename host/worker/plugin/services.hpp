// The host's side of the ABI for one case: what a plugin can ask for, and what it has said.
#pragma once

#include <exception>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "device/failure.hpp"
#include "worker/buffers/buffer_reader.hpp"
#include "worker/plugin/calls.hpp"
#include "worker/plugin/case_params.hpp"
#include "worker/plugin/case_progress.hpp"
#include "worker/plugin/plugin_metrics.hpp"
#include "worker/references/case_references.hpp"

namespace gpuhost::worker {

// What only an interpreter can see. See Outcome.
struct Remarks {
  std::string fell_back, other_layout;
  std::optional<std::uint64_t> saved_bytes;
  protocol::TritonReport triton;
  std::optional<Grade> grade;
};

// Is given the values, in host memory, that a result should have had.
using ExpectedSink =
    std::function<void(const Buffer& result, const ElementType& type, const void* values)>;

// Why a callback failed, and for a wrong result, how much of it is wrong.
struct Reason {
  std::string what, extent;
};

class Services {
 public:
  Services(device::ThreadPool& pool, const CasePlan& plan, CaseProgress& progress,
           CaseMemory& memory, Buffers& buffers, BufferReader& reader, CaseReferences& references);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;

  const gpuhost_host* host() const { return &host_; }
  static Services& of(const gpuhost_host* host) { return *static_cast<Services*>(host->host_data); }

  // What an interpreter is offered beyond the ABI.
  Remarks& remarks() { return remarks_; }
  InterpreterHooks& hooks() { return hooks_; }
  Judge& judge() { return references_.judge(); }
  const protocol::Steering& steering() const { return plan_.request.steering; }
  // What keeps a lent buffer's memory mapped, for a view of it that may outlive the case.
  std::shared_ptr<void> pages_of(const gpuhost_buffer* handle);

  // After a callback: throws CaseFailure if a service failed during it, and gives its own reason.
  void rethrow_failure();
  Reason take_reason() { return std::exchange(reason_, {}); }

  // For the calls to verify that follow: `wants` is GPUHOST_WANTS_*, and the sink is for
  // GPUHOST_WANTS_EXPECTED.
  void want(std::uint32_t wants, ExpectedSink sink = {});
  // Metrics are never kept while verify is asked about anything but a launch's own results.
  void keep_metrics(bool keeps) { keeps_metrics_ = keeps; }

  const gpuhost_work& work() const { return work_; }
  std::optional<double> tolerance_used() const { return tolerance_used_; }
  const std::vector<Software>& software() const { return software_; }
  const std::set<std::string>& files_read() const { return files_read_; }
  const Remarks& remarks() const { return remarks_; }
  const InterpreterHooks& hooks() const { return hooks_; }
  // The result that a comparison has refused since forget_refused(), if there is one.
  const Buffer* refused() const { return refused_; }
  void forget_refused() { refused_ = nullptr; }
  std::vector<std::string> unread_params() const { return params_.unread(); }
  std::vector<Metric> metrics(double median_ns) const { return metrics_.medians(median_ns); }

 private:
  friend struct HostFunctions;

  bool keeps_metrics() const { return keeps_metrics_ && host_.wants == 0; }

  device::ThreadPool& pool_;
  const CasePlan& plan_;
  CaseProgress& progress_;
  CaseMemory& memory_;
  Buffers& buffers_;
  BufferReader& reader_;
  CaseReferences& references_;
  gpuhost_device device_{};
  gpuhost_host host_{};
  gpuhost_work work_{};
  CaseParams params_;
  PluginMetrics metrics_;
  std::vector<Software> software_;
  std::set<std::string> files_read_;
  Remarks remarks_;
  InterpreterHooks hooks_;
  const Buffer* refused_ = nullptr;
  bool keeps_metrics_ = true;
  std::optional<double> tolerance_used_;
  ExpectedSink expected_sink_;
  std::string mismatch_;  // of the last comparison
  std::mutex mutex_;      // for the two below
  std::exception_ptr failure_;
  Reason reason_;
};

}  // namespace gpuhost::worker
