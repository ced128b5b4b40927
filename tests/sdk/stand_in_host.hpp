// The least host that the SDK can talk to, which keeps what it is told for a test to read.
#pragma once

#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include <gpuhost/abi.h>

namespace testing {

class StandInHost {
 public:
  std::map<std::string, std::string> params;
  std::string reason, extent;
  std::vector<gpuhost_buffer_spec> specs;
  gpuhost_work work{};
  double tolerance_used = 0;

  StandInHost() {
    device_.struct_size = sizeof device_;
    device_.kind = GPUHOST_DEVICE_CPU;
    device_.host_threads = 4;
    abi_.struct_size = sizeof abi_;
    abi_.host_data = this;
    abi_.device = &device_;
    abi_.fail = [](Abi abi, gpuhost_status status, const char* why) {
      self(abi).reason = why;
      return status;
    };
    abi_.wrong = [](Abi abi, const char* what, const char* how_much) -> gpuhost_status {
      self(abi).reason = what;
      self(abi).extent = how_much;
      return GPUHOST_WRONG;
    };
    abi_.integer = [](Abi abi, const char* name) -> int64_t {
      return std::stoll(self(abi).params.at(name));
    };
    abi_.text = [](Abi abi, const char* name) {
      return self(abi).params.contains(name) ? self(abi).params[name].c_str() : nullptr;
    };
    abi_.lend = [](Abi abi, const gpuhost_buffer_spec* spec) { return self(abi).lend(*spec); };
    abi_.view = [](Abi, const gpuhost_buffer* buffer, uint32_t) -> const void* {
      return buffer->data;
    };
    abi_.copy = [](Abi, const gpuhost_buffer* buffer, uint32_t, uint64_t first, uint64_t count,
                   void* destination) -> gpuhost_status {
      if (buffer->type != GPUHOST_F64 || first + count > buffer->count) return GPUHOST_ERROR;
      std::memcpy(destination, static_cast<double*>(buffer->data) + first, count * sizeof(double));
      return GPUHOST_OK;
    };
    abi_.declare = [](Abi abi, const gpuhost_work* declared) { self(abi).work = *declared; };
    abi_.remember = [](Abi abi, const char* key, const void* data, uint64_t bytes) {
      const auto* first = static_cast<const char*>(data);
      self(abi).references_[key].assign(first, first + bytes);
    };
    abi_.recall = [](Abi abi, const char* key, uint64_t* bytes) -> const void* {
      const std::vector<char>& stored = self(abi).references_[key];
      *bytes = stored.size();
      return stored.data();
    };
    abi_.tolerance_used = [](Abi abi, double share) { self(abi).tolerance_used = share; };
    // Backwards, since a real host promises no order.
    abi_.parallel_for = [](Abi, uint64_t count, void (*task)(void*, uint64_t), void* context) {
      while (count > 0) task(context, --count);
    };
  }
  StandInHost(const StandInHost&) = delete;
  StandInHost& operator=(const StandInHost&) = delete;

  const gpuhost_host* abi() const { return &abi_; }
  void want(uint32_t wants) { abi_.wants = wants; }

 private:
  using Abi = const gpuhost_host*;
  static StandInHost& self(Abi abi) { return *static_cast<StandInHost*>(abi->host_data); }

  const gpuhost_buffer* lend(const gpuhost_buffer_spec& spec) {
    if (spec.count > 1 << 20) return nullptr;
    specs.push_back(spec);
    void* data = memory_.emplace_back(spec.count).data();
    buffers_.push_back({sizeof(gpuhost_buffer), spec.type, spec.name, spec.count, data});
    return &buffers_.back();
  }

  gpuhost_device device_{};
  gpuhost_host abi_{};
  std::deque<std::vector<uint64_t>> memory_;
  std::deque<gpuhost_buffer> buffers_;
  std::map<std::string, std::vector<char>> references_;
};

}  // namespace testing
