// How far a case has come. Each change is also reported on the status page, for the parent, and
// nothing in the worker reads it back from there.
#pragma once

#include <atomic>
#include <iterator>
#include <string>

#include "protocol/status_page.hpp"
#include "worker/buffers/buffer.hpp"

namespace gpuhost::worker {

class CaseProgress {
 public:
  // A variant that is another's reference has no page: the parent hears only of that other.
  explicit CaseProgress(protocol::StatusPage* page) : page_(page) {}

  // Any thread may ask.
  protocol::Phase phase() const { return phase_; }
  std::int64_t launches() const { return launches_; }
  std::string describe() const { return protocol::describe_phase(phase_, launches_); }

  void enter(protocol::Phase phase) {
    phase_ = phase;
    if (page_ != nullptr) page_->phase = phase;
  }

  void count_launches(int count) {
    launches_ += count;
    if (page_ != nullptr) page_->launch = launches_;
  }

  // Before a check repeats work that the timeout has already allowed for once.
  void restart_timeout() {
    if (page_ != nullptr) ++page_->lap;
  }

  // So that a fault's address can be named.
  void report(const Buffer& buffer) {
    if (page_ == nullptr || buffers_ == std::size(page_->buffers)) return;
    protocol::StatusPage::Extent& extent = page_->buffers[buffers_];
    extent = {{},
              reinterpret_cast<std::uintptr_t>(buffer.handle.data),
              buffer.handle.count,
              buffer.type.bytes};
    buffer.name.copy(extent.name, sizeof extent.name - 1);
    page_->buffer_count = ++buffers_;
  }

  void report_no_buffers() {
    buffers_ = 0;
    if (page_ != nullptr) page_->buffer_count = 0;
  }

 private:
  protocol::StatusPage* page_;
  std::atomic<protocol::Phase> phase_ = protocol::Phase::start;
  std::int64_t launches_ = 0;
  std::uint32_t buffers_ = 0;
};

}  // namespace gpuhost::worker
