// The host's side of the ABI for one case: what a plugin can ask for, and what it has said.
#pragma once

#include <exception>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "device/failure.hpp"
#include "protocol/messages.hpp"
#include "worker/buffers/buffer_reader.hpp"
#include "worker/plugin/case_params.hpp"
#include "worker/plugin/plugin_metrics.hpp"
#include "worker/references/case_references.hpp"

namespace gpuhost::worker {

// What keeps a lent buffer's memory mapped, for a view of it that may outlive the case.
std::shared_ptr<void> pages_of(const gpuhost_host* host, const gpuhost_buffer* buffer);

// Is given the values, in host memory, that a result should have had.
using ExpectedSink =
    std::function<void(const Buffer& result, const ElementType& type, const void* values)>;

class Services {
 public:
  Services(device::ThreadPool& pool, const protocol::StatusPage& status_page,
           const protocol::Request& request, Buffers& buffers, BufferReader& reader,
           CaseReferences& references);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;

  const gpuhost_host* host() const { return &host_; }

  // After a callback: throws CaseFailure if a service failed during it, and gives its own reason.
  void rethrow_failure();
  std::string take_reason();

  // For the calls to verify that follow: `wants` is GPUHOST_WANTS_*, and the sink is for the
  // second.
  void want(std::uint32_t wants, ExpectedSink sink = {});
  // Figures that come from damaged results, or from a second setup, are not kept.
  // Returns whether they were until now.
  bool keep_metrics(bool keep) { return std::exchange(keeps_metrics_, keep); }

  const gpuhost_work& work() const { return work_; }
  std::optional<double> tolerance_used() const { return tolerance_used_; }
  const std::vector<Software>& software() const { return software_; }
  std::vector<std::string> unread_params() const { return params_.unread(); }
  std::vector<Metric> metrics(double median_ns) const { return metrics_.medians(median_ns); }

 private:
  friend struct HostFunctions;

  device::ThreadPool& pool_;
  const protocol::StatusPage& status_page_;
  const protocol::Request& request_;
  Buffers& buffers_;
  BufferReader& reader_;
  CaseReferences& references_;
  gpuhost_device device_{};
  gpuhost_host host_{};
  gpuhost_work work_{};
  CaseParams params_;
  PluginMetrics metrics_;
  std::vector<Software> software_;
  bool keeps_metrics_ = true;
  std::optional<double> tolerance_used_;
  ExpectedSink expected_sink_;
  std::string mismatch_;  // of the last comparison
  std::mutex mutex_;      // for the two below
  std::exception_ptr failure_;
  std::string reason_;
};

}  // namespace gpuhost::worker
