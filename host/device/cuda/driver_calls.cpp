#include "device/cuda/driver_calls.hpp"

#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "core/strings.hpp"
#include "device/cuda/cupti.hpp"
#include "device/cuda/driver.hpp"

namespace gpuhost::device {
namespace {

constexpr CUpti_CallbackId launch_calls[] = {
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz};

// The last two are cuLaunchHostFunc_v2's, which headers before CUDA 13.2 do not name.
constexpr CUpti_CallbackId untraced_calls[] = {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
                                               CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz,
                                               CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc,
                                               CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc_ptsz,
                                               CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback,
                                               CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback_ptsz,
                                               831,
                                               832};

constexpr CUpti_CallbackId mapping_call = CUPTI_DRIVER_TRACE_CBID_cuMemCreate;

// The call's arguments are laid out as a struct, in which only the Ex forms have one before the
// kernel.
CUfunction kernel_of(CUpti_CallbackId call, const void* arguments) {
  const bool extended = call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
                        call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz;
  return static_cast<const CUfunction*>(arguments)[extended ? 1 : 0];
}

// A runtime may launch by a handle of either kind.
int query_local_bytes(CUfunction kernel) {
  const Driver& cu = driver();
  constexpr CUfunction_attribute attribute = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
  int bytes = 0;
  CUdevice device = 0;
  if (cu.cuFuncGetAttribute(&bytes, attribute, kernel) != CUDA_SUCCESS &&
      cu.cuCtxGetDevice(&device) == CUDA_SUCCESS) {
    cu.cuKernelGetAttribute(&bytes, attribute, reinterpret_cast<CUkernel>(kernel), device);
  }
  return bytes;
}

// Goes up the stack from a callback, to the first code that does more than pass a launch on.
bool is_called_by_library() {
  constexpr std::string_view passers[] = {"libgpuhost", "libcupti", "libcuda.", "libcudart",
                                          "libnvidia"};
  constexpr std::string_view libraries[] = {"libtorch", "libc10",    "libcublas",   "libcudnn",
                                            "libcufft", "libcurand", "libcusolver", "libcusparse",
                                            "libmagma", "libnccl"};
  void* frames[32];
  for (void* frame : std::span(frames, backtrace(frames, std::size(frames)))) {
    Dl_info code{};
    if (dladdr(frame, &code) == 0) return false;
    const std::string file = std::filesystem::path(code.dli_fname).filename();
    const auto names_it = [&](std::string_view start) { return file.starts_with(start); };
    if (std::ranges::none_of(passers, names_it)) return std::ranges::any_of(libraries, names_it);
  }
  return false;
}

}  // namespace

struct DriverCalls::State {
  Library library = open_cupti();
  GPUHOST_IMPORT(cuptiSubscribe);
  GPUHOST_IMPORT(cuptiUnsubscribe);
  GPUHOST_IMPORT(cuptiEnableCallback);
  std::optional<CUpti_SubscriberHandle> subscriber;
  std::mutex mutex;  // a plugin may launch from several threads
  std::map<std::string, CUfunction> launched;
  std::map<std::string, int> known;
  std::optional<std::map<std::string, bool>> by_library;
  std::int64_t launches = 0;
  bool untraced = false, maps = false;

  static void CUPTIAPI on_call(void* state, CUpti_CallbackDomain, CUpti_CallbackId call,
                               const void* data) {
    const auto& details = *static_cast<const CUpti_CallbackData*>(data);
    if (details.callbackSite != CUPTI_API_EXIT) return;
    State& self = *static_cast<State*>(state);
    const std::lock_guard lock(self.mutex);
    if (std::ranges::count(untraced_calls, call) != 0) {
      self.untraced = true;
    } else if (call == mapping_call) {
      self.maps = true;
    } else if (details.symbolName != nullptr) {
      ++self.launches;
      self.launched[details.symbolName] = kernel_of(call, details.functionParams);
      if (self.by_library && !self.by_library->contains(details.symbolName))
        self.by_library->emplace(details.symbolName, is_called_by_library());
    }
  }

  void listen(bool on) const {
    if (!subscriber) return;
    const auto enable = [&](CUpti_CallbackId call) {
      cuptiEnableCallback(on ? 1 : 0, *subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
    };
    std::ranges::for_each(launch_calls, enable);
    std::ranges::for_each(untraced_calls, enable);
    enable(mapping_call);
  }
};

DriverCalls::DriverCalls() : state_(std::make_unique<State>()) {
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUptiResult result = state_->cuptiSubscribe(&subscriber, State::on_call, state_.get());
  // A tool that the driver has loaded, such as Nsight, is recording, and must keep its records.
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED &&
      environment("CUDA_INJECTION64_PATH").empty()) {
    return;
  }
  require_cupti(state_->library, result);
  state_->subscriber = subscriber;
}

DriverCalls::~DriverCalls() {
  if (state_->subscriber) state_->cuptiUnsubscribe(*state_->subscriber);
}

void DriverCalls::listen() {
  state_->launched.clear();
  state_->launches = 0;
  state_->untraced = state_->maps = !state_->subscriber;
  state_->listen(true);
}

void DriverCalls::note_callers() {
  if (state_->subscriber) state_->by_library.emplace();
  listen();
}

bool DriverCalls::knows_callers() const { return state_->by_library.has_value(); }

bool DriverCalls::is_own(const std::string& mangled_name) const {
  const auto found = state_->by_library->find(mangled_name);
  return found != state_->by_library->end() && !found->second;
}

void DriverCalls::stop_listening() { state_->listen(false); }

void DriverCalls::read_attributes() {
  for (const auto& [name, kernel] : state_->launched)
    state_->known[name] = query_local_bytes(kernel);
}

std::uint64_t DriverCalls::local_bytes(const std::string& mangled_name) const {
  const auto found = state_->known.find(mangled_name);
  return found != state_->known.end() ? found->second : 0;
}

bool DriverCalls::may_be_untraced() const { return state_->untraced; }

bool DriverCalls::may_hide_memory() const {
  const Driver& cu = driver();
  CUdevice device = 0;
  cuuint64_t graphs_bytes = 0;
  if (state_->untraced && cu.cuCtxGetDevice(&device) == CUDA_SUCCESS)
    cu.cuDeviceGetGraphMemAttribute(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &graphs_bytes);
  return state_->maps || graphs_bytes != 0;
}

std::int64_t DriverCalls::kernel_launches() const { return state_->launches; }

}  // namespace gpuhost::device
