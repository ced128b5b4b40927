// The host's side of the ABI for one case: what a plugin can ask for, and what it has said.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include "device/failure.hpp"
#include "protocol/messages.hpp"
#include "worker/buffer_reader.hpp"
#include "worker/session.hpp"

namespace gpuhost::worker {

class Services {
 public:
  Services(Session& session, const protocol::Request& request, Buffers& buffers,
           BufferReader& reader);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;

  const gpuhost_host* host() const { return &host_; }

  // After a callback: throws CaseFailure if a service failed during it, and gives its own reason.
  void rethrow_failure();
  std::string take_reason();

  // References are shared only between cases with the same parameters and the same inputs.
  void scope_references(std::uint64_t inputs_digest);
  // Drops those of the present inputs, which will not come again.
  void forget_references() { session_.references.forget(scope_); }
  // Before another setup.
  void unscope_references() { scope_.clear(); }
  // Figures that come from damaged results, or from a second setup, are not kept.
  void keep_metrics(bool keep) { keeps_metrics_ = keep; }

  const gpuhost_work& work() const { return work_; }
  std::vector<std::string> unread_params() const;
  // Rates need `median_ns`, and are left out if it is 0.
  std::vector<Metric> metrics(double median_ns) const;

 private:
  friend struct Entry;
  struct Series {
    std::string name, unit;
    bool per_second = false;
    std::vector<double> values;
  };

  Session& session_;
  const protocol::Request& request_;
  Buffers& buffers_;
  BufferReader& reader_;
  gpuhost_device device_{};
  gpuhost_host host_{};
  gpuhost_work work_{};
  mutable std::vector<std::atomic<bool>> params_read_;
  std::vector<Series> series_;
  bool keeps_metrics_ = true;
  std::string scope_;
  std::mutex mutex_;  // for the two below
  std::exception_ptr failure_;
  std::string reason_;
};

}  // namespace gpuhost::worker
