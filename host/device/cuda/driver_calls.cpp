#include "device/cuda/driver_calls.hpp"

#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <span>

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

constexpr CUpti_CallbackId untraced_calls[] = {
    CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,       CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc,    CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback, CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback_ptsz};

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

}  // namespace

struct DriverCalls::State {
  Library library = open_cupti();
  GPUHOST_IMPORT(cuptiSubscribe);
  GPUHOST_IMPORT(cuptiUnsubscribe);
  GPUHOST_IMPORT(cuptiEnableCallback);
  CUpti_SubscriberHandle subscriber = nullptr;
  std::mutex mutex;  // a plugin may launch from several threads
  std::map<std::string, CUfunction> launched;
  std::map<std::string, int> known;
  bool untraced = false;

  static void CUPTIAPI on_call(void* state, CUpti_CallbackDomain, CUpti_CallbackId call,
                               const void* data) {
    const auto& details = *static_cast<const CUpti_CallbackData*>(data);
    if (details.callbackSite != CUPTI_API_EXIT) return;
    State& self = *static_cast<State*>(state);
    const std::lock_guard lock(self.mutex);
    if (std::ranges::count(untraced_calls, call) != 0) {
      self.untraced = true;
    } else if (details.symbolName != nullptr) {
      self.launched[details.symbolName] = kernel_of(call, details.functionParams);
    }
  }

  void listen(bool on) const {
    for (const auto calls : {std::span(launch_calls), std::span(untraced_calls)}) {
      for (const CUpti_CallbackId call : calls) {
        cuptiEnableCallback(on ? 1 : 0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
      }
    }
  }
};

DriverCalls::DriverCalls() : state_(std::make_unique<State>()) {
  require_cupti(state_->library,
                state_->cuptiSubscribe(&state_->subscriber, State::on_call, state_.get()));
}

DriverCalls::~DriverCalls() { state_->cuptiUnsubscribe(state_->subscriber); }

void DriverCalls::listen() {
  state_->launched.clear();
  state_->untraced = false;
  state_->listen(true);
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

}  // namespace gpuhost::device
