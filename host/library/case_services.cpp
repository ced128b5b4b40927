// What a Python case asks of the host, and tells it, beyond the ABI.
#include "library/library.h"
#include "protocol/fields.hpp"
#include "worker/plugin/services.hpp"

using gpuhost::worker::Services;

namespace {

struct Pin {
  std::byte room[256]{};
  std::shared_ptr<void> pages;
};

}  // namespace

void gpuhost_remark(const gpuhost_host* host, const char* fell_back, const char* other_layout,
                    int64_t saved_bytes) {
  gpuhost::worker::Remarks& remarks = Services::of(host).remarks();
  remarks.fell_back = fell_back;
  remarks.other_layout = other_layout;
  if (saved_bytes >= 0) remarks.saved_bytes = saved_bytes;
}

const char* gpuhost_steering(const gpuhost_host* host) {
  thread_local std::string text;
  text = gpuhost::one_line(gpuhost::encode(Services::of(host).steering()));
  return text.c_str();
}

void gpuhost_report_triton(const gpuhost_host* host, const char* report) {
  Services::of(host).remarks().triton =
      gpuhost::decode<gpuhost::protocol::TritonReport>(gpuhost::parse_json(report), "report");
}

void gpuhost_set_hooks(const gpuhost_host* host, const void* hooks) {
  Services::of(host).hooks() = *static_cast<const gpuhost::worker::InterpreterHooks*>(hooks);
}

void* gpuhost_pin(const gpuhost_host* host, const gpuhost_buffer* buffer) {
  return new Pin{.pages = Services::of(host).pages_of(buffer)};
}

void gpuhost_unpin(void* block) { delete static_cast<Pin*>(block); }
