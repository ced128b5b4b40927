#include "worker/plugin/services.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "core/strings.hpp"
#include "plugins/sized.hpp"
#include "worker/plugin/own_arrays.hpp"
#include "worker/plugin/work.hpp"

namespace gpuhost::worker {
namespace {

constexpr std::size_t longest_reason = 2000;

gpuhost_device describe(const DeviceRecord& record, int host_threads) {
  const bool gpu = record.kind == DeviceKind::cuda;
  gpuhost_device device{};
  device.struct_size = sizeof device;
  device.kind = gpu ? GPUHOST_DEVICE_CUDA : GPUHOST_DEVICE_CPU;
  device.ordinal = gpu ? std::stoi(record.id) : -1;
  device.compute_capability = record.compute_capability;
  device.name = record.name.c_str();
  device.memory_bytes = record.memory_bytes;
  device.l2_bytes = record.l2_bytes;
  device.shared_bytes_per_block = record.shared_bytes_per_block;
  device.multiprocessors = record.multiprocessors;
  device.threads_per_multiprocessor = gpu ? record.threads_per_multiprocessor : 1;
  device.clock_khz = static_cast<std::uint32_t>(record.sm_mhz * 1000);
  device.host_threads = host_threads;
  return device;
}

}  // namespace

// The members of gpuhost_host, which a plugin calls.
struct HostFunctions {
  // No exception may cross into the plugin: a failure is kept for when its callback returns.
  template <class Result, class Body>
  static Result serve(const gpuhost_host* host, Result otherwise, const Body& body) noexcept {
    Services& self = Services::of(host);
    try {
      return body(self);
    } catch (const std::exception&) {
      const std::lock_guard lock(self.mutex_);
      if (!self.failure_) self.failure_ = std::current_exception();
      return otherwise;
    }
  }

  static void forbid_in_launch(const Services& self) {
    if (self.progress_.phase() == protocol::Phase::launch) {
      throw device::CaseFailure(Status::error,
                                "a buffer cannot be read back during the timed launch");
    }
  }

  static gpuhost_status give_reason(const gpuhost_host* host, gpuhost_status status,
                                    std::string_view what, std::string_view extent) {
    return serve(host, status, [&](Services& self) {
      const std::lock_guard lock(self.mutex_);
      if (what.empty()) return status;  // a service may have given one
      self.reason_ = {std::string(what.substr(0, longest_reason)),
                      std::string(extent.substr(0, longest_reason))};
      return status;
    });
  }

  // By the ABI, a plugin in C may end its reason with "; " and how much is wrong.
  static gpuhost_status fail(const gpuhost_host* host, gpuhost_status status, const char* given) {
    const std::string_view reason = given != nullptr ? given : "";
    const std::size_t end = status == GPUHOST_WRONG ? reason.rfind("; ") : std::string_view::npos;
    return give_reason(host, status, reason.substr(0, end),
                       end == std::string_view::npos ? "" : reason.substr(end + 2));
  }

  static gpuhost_status wrong(const gpuhost_host* host, const char* what, const char* extent) {
    return give_reason(host, GPUHOST_WRONG, what != nullptr ? what : "",
                       extent != nullptr ? extent : "");
  }

  static std::int64_t integer(const gpuhost_host* host, const char* name) {
    return serve(host, std::int64_t{0}, [&](Services& self) { return self.params_.integer(name); });
  }

  static double real(const gpuhost_host* host, const char* name) {
    return serve(host, 0.0, [&](Services& self) { return self.params_.real(name); });
  }

  static const char* text(const gpuhost_host* host, const char* name) {
    return serve(host, +"", [&](Services& self) { return self.params_.text(name).c_str(); });
  }

  static const gpuhost_buffer* lend(const gpuhost_host* host, const gpuhost_buffer_spec* spec) {
    return serve<const gpuhost_buffer*>(host, nullptr, [&](Services& self) {
      if (self.buffers_.sealed())
        throw device::CaseFailure(Status::error, "buffers are lent only in setup");
      const Buffer& buffer = self.buffers_.lend(plugins::read_sized(spec));
      self.progress_.report(buffer);
      return &buffer.handle;
    });
  }

  static const void* view(const gpuhost_host* host, const gpuhost_buffer* buffer, uint32_t when) {
    return serve<const void*>(host, nullptr, [&](Services& self) {
      forbid_in_launch(self);
      return self.reader_.view(self.buffers_.find(buffer), when);
    });
  }

  static gpuhost_status copy(const gpuhost_host* host, const gpuhost_buffer* buffer, uint32_t when,
                             uint64_t first, uint64_t count, void* destination) {
    return serve(host, GPUHOST_ERROR, [&](Services& self) {
      forbid_in_launch(self);
      self.reader_.copy(self.buffers_.find(buffer), when, first, count, destination);
      return GPUHOST_OK;
    });
  }

  static void declare(const gpuhost_host* host, const gpuhost_work* work) {
    Services::of(host).work_ = plugins::read_sized(work);
  }

  static void metric(const gpuhost_host* host, const char* name, double value, const char* unit,
                     uint32_t kind) {
    serve(host, false, [&](Services& self) {
      if (!self.keeps_metrics() || !std::isfinite(value)) return false;
      self.metrics_.add(text_of(name), value, text_of(unit), kind == GPUHOST_METRIC_PER_SECOND);
      return true;
    });
  }

  static const void* recall(const gpuhost_host* host, const char* key, uint64_t* bytes) {
    return serve<const void*>(host, nullptr, [&](Services& self) -> const void* {
      const auto* found = self.references_.recall(text_of(key));
      if (found == nullptr) return nullptr;
      if (bytes != nullptr) *bytes = found->size();
      return found->data();
    });
  }

  static void remember(const gpuhost_host* host, const char* key, const void* data,
                       uint64_t bytes) {
    serve(host, false, [&](Services& self) {
      self.references_.remember(text_of(key), data, bytes);
      return true;
    });
  }

  static void parallel_for(const gpuhost_host* host, uint64_t count,
                           void (*task)(void* context, uint64_t index), void* context) {
    serve(host, false, [&](Services& self) {
      self.reader_.share(
          [&] { self.pool_.run(count, [=](std::uint64_t index) { task(context, index); }); });
      return true;
    });
  }

  template <class Result, class Body>
  static Result serve_verify(const gpuhost_host* host, Result otherwise,
                             const Body& body) noexcept {
    return serve(host, otherwise, [&](Services& self) -> Result {
      if (self.progress_.phase() != protocol::Phase::verify) {
        throw device::CaseFailure(Status::error, "references are made and compared only in verify");
      }
      return body(self);
    });
  }

  static const gpuhost_buffer* reference(const gpuhost_host* host, const gpuhost_buffer* result,
                                         const char* key, uint32_t type, int32_t* is_new) {
    return serve_verify<const gpuhost_buffer*>(host, nullptr, [&](Services& self) {
      bool made = false;
      const Buffer& found =
          self.references_.reference(self.buffers_.find(result), text_of(key), type, made);
      if (is_new != nullptr) *is_new = made ? 1 : 0;
      return &found.handle;
    });
  }

  static const gpuhost_buffer* result_of(const gpuhost_host* host, const gpuhost_buffer* result,
                                         const char* variant) {
    return serve_verify<const gpuhost_buffer*>(host, nullptr, [&](Services& self) {
      return &self.references_.result_of(self.buffers_.find(result), text_of(variant)).handle;
    });
  }

  static const void* convert(const gpuhost_host* host, const gpuhost_buffer* input, uint32_t type) {
    return serve_verify<const void*>(host, nullptr, [&](Services& self) {
      return self.references_.convert(self.buffers_.find(input), type);
    });
  }

  static void* workspace(const gpuhost_host* host, uint64_t bytes) {
    return serve_verify<void*>(host, nullptr,
                               [&](Services& self) { return self.references_.workspace(bytes); });
  }

  // While references are being saved, each comparison passes, so that verify comes to them all.
  static gpuhost_status compare(const gpuhost_host* host, const gpuhost_comparison* given,
                                const char** reason) {
    return serve_verify<gpuhost_status>(host, GPUHOST_ERROR, [&](Services& self) -> gpuhost_status {
      const gpuhost_comparison comparison = plugins::read_sized(given);
      if (self.expected_sink_) {
        const Buffer& truth = self.references_.find(comparison.truth).buffer;
        self.memory_.device().wait();
        expected(host, comparison.result, truth.type.code,
                 download(*truth.memory, truth.region()).data());
        return GPUHOST_OK;
      }
      const std::optional<Verdict> verdict =
          self.references_.compare(comparison,
                                   arithmetic_of(self.work_, comparison.terms, self.buffers_,
                                                 self.memory_.device().record()),
                                   (host->wants & GPUHOST_WANTS_VERDICT) != 0);
      if (!verdict) return GPUHOST_OK;
      if (!verdict->mismatch) {
        tolerance_used(host, verdict->tolerance_used);
        return GPUHOST_OK;
      }
      const auto& [what, extent] = *verdict->mismatch;
      self.refused_ = &self.buffers_.find(comparison.result);
      self.mismatch_ = extent.empty() ? what : what + "; " + extent;
      if (reason != nullptr) *reason = self.mismatch_.c_str();
      return give_reason(host, GPUHOST_WRONG, what, extent);
    });
  }

  static gpuhost_status jitter(const gpuhost_host* host, const gpuhost_array* array, uint32_t type,
                               uint64_t count) {
    return serve_verify(host, GPUHOST_ERROR, [&](Services& self) {
      self.references_.jitter(plugins::read_sized(array), type, count);
      return GPUHOST_OK;
    });
  }

  static void tolerance_used(const gpuhost_host* host, double share) {
    Services& self = Services::of(host);
    if (!self.keeps_metrics() || !std::isfinite(share) || share <= 0) return;
    self.tolerance_used_ = std::max(self.tolerance_used_.value_or(0), share);
  }

  static void expected(const gpuhost_host* host, const gpuhost_buffer* result, uint32_t code,
                       const void* values) {
    serve_verify(host, false, [&](Services& self) {
      const ElementType* type = find_element_type(code);
      if (!self.expected_sink_ || type == nullptr) return false;
      self.expected_sink_(self.buffers_.find(result), *type, values);
      return true;
    });
  }

  static gpuhost_status store(const gpuhost_host* host, const gpuhost_buffer* handle,
                              const gpuhost_array* array) {
    return serve(host, GPUHOST_ERROR, [&](Services& self) {
      forbid_in_launch(self);
      const bool lent = std::ranges::any_of(
          self.buffers_.all(), [&](const Buffer& buffer) { return &buffer.handle == handle; });
      store_array(self.memory_,
                  lent ? self.buffers_.find(handle) : self.references_.find(handle).buffer,
                  plugins::read_sized(array), self.progress_.phase() == protocol::Phase::collect);
      return GPUHOST_OK;
    });
  }

  // A sanitizer would take poison for a value that the launch has written.
  static gpuhost_status poison(const gpuhost_host* host, const gpuhost_buffer* handle,
                               const gpuhost_array* array) {
    return serve(host, GPUHOST_ERROR, [&](Services& self) {
      forbid_in_launch(self);
      if (!self.plan_.sanitized)
        poison_array(self.memory_.device(), self.buffers_, self.buffers_.find(handle),
                     plugins::read_sized(array));
      return GPUHOST_OK;
    });
  }

  static void uses(const gpuhost_host* host, const char* name, const char* version) {
    serve(host, false, [&](Services& self) {
      if (std::ranges::count(self.software_, text_of(name), &Software::name) != 0) return false;
      self.software_.push_back({text_of(name), text_of(version)});
      return true;
    });
  }

  static void reads(const gpuhost_host* host, const char* path) {
    serve(host, false, [&](Services& self) {
      return self.files_read_.insert(std::filesystem::absolute(text_of(path))).second;
    });
  }
};

Services::Services(device::ThreadPool& pool, const CasePlan& plan, CaseProgress& progress,
                   CaseMemory& memory, Buffers& buffers, BufferReader& reader,
                   CaseReferences& references)
    : pool_(pool),
      plan_(plan),
      progress_(progress),
      memory_(memory),
      buffers_(buffers),
      reader_(reader),
      references_(references),
      device_(describe(plan.request.target ? *plan.request.target : memory.device().record(),
                       pool.size())),
      host_{.struct_size = sizeof host_,
            .abi_version = GPUHOST_ABI_VERSION,
            .host_data = this,
            .device = &device_,
            .variant = plan.request.variant.c_str(),
            .seed = plan.request.seed,
            .stream = memory.device().stream(),
            .fail = HostFunctions::fail,
            .integer = HostFunctions::integer,
            .real = HostFunctions::real,
            .text = HostFunctions::text,
            .lend = HostFunctions::lend,
            .view = HostFunctions::view,
            .copy = HostFunctions::copy,
            .declare = HostFunctions::declare,
            .metric = HostFunctions::metric,
            .recall = HostFunctions::recall,
            .remember = HostFunctions::remember,
            .parallel_for = HostFunctions::parallel_for,
            .reference = HostFunctions::reference,
            .result_of = HostFunctions::result_of,
            .convert = HostFunctions::convert,
            .workspace = HostFunctions::workspace,
            .compare = HostFunctions::compare,
            .tolerance_used = HostFunctions::tolerance_used,
            .expected = HostFunctions::expected,
            .store = HostFunctions::store,
            .poison = HostFunctions::poison,
            .uses = HostFunctions::uses,
            .jitter = HostFunctions::jitter,
            .wrong = HostFunctions::wrong,
            .reads = HostFunctions::reads},
      params_(plan.request) {}

std::shared_ptr<void> Services::pages_of(const gpuhost_buffer* handle) {
  return HostFunctions::serve<std::shared_ptr<void>>(
      &host_, nullptr, [&](Services& self) { return self.buffers_.find(handle).storage.owner; });
}

void Services::rethrow_failure() {
  try {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  } catch (const device::CaseFailure&) {
    throw;
  } catch (const std::exception& error) {
    throw device::CaseFailure(Status::error, error.what());
  }
}

void Services::want(std::uint32_t wants, ExpectedSink sink) {
  host_.wants = wants;
  expected_sink_ = std::move(sink);
}

}  // namespace gpuhost::worker
