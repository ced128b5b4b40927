// Takes the place of those parts of mock_nvidia.c that run nothing. Here the host's kernels do
// their work on the CPU, streams keep their order, CUPTI has a record of each kernel, and time is a
// counter, so that a test can say what each sample must be.
//
// A blocking stream, as the plugin's is, runs only when it is waited for. Any other runs at once.
#include "simulated_gpu.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "device/cuda/kernels.hpp"

using namespace gpuhost::device;

int simulated_turnovers = 0;

extern "C" CUpti_CallbackFunc mock_callback;
extern "C" void* mock_callback_data;

struct CUfunc_st {
  std::string name;
};

struct CUevent_st {
  std::uint64_t at_ns = 0;
};

namespace {

constexpr std::uint64_t flush_bytes = 2 << 16, mark_ns = 1000;

struct Step {
  std::function<std::uint64_t()> run;  // returns how long it took
  const char* kernel = nullptr;
  std::uint32_t call = 0;
  std::function<bool()> is_blocked{};  // until the host does something
};

}  // namespace

struct CUstream_st {
  std::uint32_t id;
  bool runs_at_once;
  std::deque<Step> queue{};
};

struct CUgraph_st {
  std::vector<Step> steps;
};

namespace {

struct Gpu {
  std::deque<CUstream_st> streams;
  std::map<std::string, CUfunc_st> functions;
  std::uint64_t now_ns = 1;
  std::uint32_t calls = 0;
  bool is_cold = false, is_tracing = false;
  CUgraph capture = nullptr;
  std::set<CUpti_CallbackId> watched_calls;
  std::vector<CUpti_ActivityKernel9> records;
  CUpti_BuffersCallbackRequestFunc lend_buffer = nullptr;
  CUpti_BuffersCallbackCompleteFunc take_buffer = nullptr;
} gpu;

void run_step(const CUstream_st& stream, const Step& step) {
  CUpti_ActivityKernel9 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.start = gpu.now_ns;
  record.end = gpu.now_ns += step.run();
  record.name = step.kernel;
  record.correlationId = step.call;
  record.streamId = stream.id;
  if (gpu.is_tracing && step.kernel != nullptr) gpu.records.push_back(record);
}

// A host that `waits` can open no gate, which therefore gives up.
bool drain(CUstream_st& stream, bool waits) {
  for (; !stream.queue.empty(); stream.queue.pop_front()) {
    const Step& step = stream.queue.front();
    if (!waits && step.is_blocked && step.is_blocked()) return false;
    run_step(stream, step);
  }
  return true;
}

CUresult enqueue(CUstream stream, Step step) {
  step.call = ++gpu.calls;
  if (stream->runs_at_once) {
    run_step(*stream, step);
  } else if (gpu.capture != nullptr) {
    gpu.capture->steps.push_back(std::move(step));
  } else {
    stream->queue.push_back(std::move(step));
  }
  return CUDA_SUCCESS;
}

void make_write(const Write& write) {
  const auto [data, bytes] = write.to;
  const std::uint64_t size = write.fill.type.bytes;
  for (std::uint64_t i = 0; write.seeded && i < bytes / size; ++i) {
    const std::uint64_t bits = fill_bits(write.fill, i);
    std::memcpy(data + i * size, &bits, size);
  }
  if (write.from != nullptr) std::memcpy(data, write.from, bytes);
  for (std::uint64_t i = 0; !write.seeded && write.from == nullptr && i < bytes; ++i) {
    const std::uint64_t shift = reinterpret_cast<std::uintptr_t>(data + i) % 8 * 8;
    data[i] = static_cast<std::byte>(write.pattern >> shift);
  }
}

// Calls take(region, its first block, its digest) for each region of the job.
template <class Take>
void each_digest(const DigestJob& job, unsigned blocks, const Take& take) {
  for (int region = 0; job.first_block[region] < blocks; ++region) {
    std::uint64_t digest = 0;
    for (std::uint64_t i = 0; i < job.bytes[region]; ++i)
      digest += digest_word(job.data[region][i], i);
    take(region, job.first_block[region], digest);
  }
}

// A copy of each parameter is bound, as the driver takes one.
template <class... Parameters, std::size_t... index>
std::function<void()> bind_each(const std::function<void(Parameters...)>& kernel, void** given,
                                std::index_sequence<index...>) {
  return std::bind_front(kernel, *static_cast<std::decay_t<Parameters>*>(given[index])...);
}

template <class... Parameters>
std::function<void()> bound(const std::function<void(Parameters...)>& kernel, void** given) {
  return bind_each(kernel, given, std::index_sequence_for<Parameters...>());
}

// As in kernels.cu. A total is all in the first block's part. Empty for a kernel of a plugin's.
std::function<void()> host_kernel(const std::string& name, unsigned blocks, void** given) {
  const auto with = [given](auto kernel) { return bound(std::function(kernel), given); };
  if (name == "gpuhost_fill") {
    return with([](std::byte* data, std::uint64_t bytes, const Fill& fill) {
      make_write({.to = {data, bytes}, .seeded = true, .fill = fill});
    });
  }
  if (name == "gpuhost_set_pattern") {
    return with([](std::byte* data, std::uint64_t bytes, std::uint64_t pattern) {
      make_write({{data, bytes}, pattern});
    });
  }
  if (name == "gpuhost_touch")
    return with([](std::byte*, std::uint64_t bytes) { gpu.is_cold = bytes == flush_bytes; });
  if (name == "gpuhost_digest") {
    return with([blocks](const DigestJob& job, std::uint64_t* parts) {
      std::fill_n(parts, blocks, 0);
      each_digest(job, blocks, [&](int, unsigned block, auto digest) { parts[block] = digest; });
    });
  }
  if (name == "gpuhost_turnover_digest") {
    return with([blocks](const DigestJob& job, TurnoverState* state) {
      each_digest(job, blocks, [&](int region, unsigned, auto digest) {
        state->digest += digest * digest_weight(region);
      });
    });
  }
  if (name == "gpuhost_turnover_write") {
    return with(
        [](const WriteJob& job, std::uint64_t verified, TurnoverState* state, Mailbox* box) {
          const bool same = std::exchange(*state, {}).digest == verified;
          for (int i = 0; same && i < job.count; ++i) make_write(job.writes[i]);
          simulated_turnovers += same ? 1 : 0;
          box->verdict = same ? Verdict::turned_over : Verdict::differs;
        });
  }
  if (name == "gpuhost_scan") {
    return with([blocks](const Scan& job, Matches* parts) {
      std::fill_n(parts, blocks, Matches{});
      for (std::uint64_t i = 0; i < job.count; ++i) {
        if (job.matches(i)) parts->add({1, i});
      }
    });
  }
  if (name == "gpuhost_gate") {
    return with([](Mailbox* box, std::uint64_t ticket, std::uint64_t patience_ns) {
      if (box->released >= ticket) return;
      box->gave_up = ticket;
      gpu.now_ns += patience_ns;
    });
  }
  if (name == "gpuhost_clock") {
    return with([](Mailbox* box, std::uint64_t span_ns) {
      box->cycles = box->nanoseconds = span_ns;
      box->tick_ns = 32;
    });
  }
  if (name == "gpuhost_end" || name == "gpuhost_close" || name == "empty_kernel") return [] {};
  if (name.starts_with("gpuhost_")) std::abort();  // it is not simulated
  return {};
}

Step copying(void* to, const void* from, std::size_t bytes) {
  return {[=] {
    std::memcpy(to, from, bytes);
    return mark_ns;
  }};
}

void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  *function = &(gpu.functions[name] = {name});
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned,
                        unsigned, unsigned, unsigned, CUstream stream, void** given, void**) {
  Step step{.kernel = function->name.c_str()};
  if (const auto kernel = host_kernel(function->name, blocks, given)) {
    step.run = [kernel] {
      kernel();
      return mark_ns;
    };
  } else {
    step.run = [work = *static_cast<SimulatedWork*>(given[0])] {
      work.run(work.argument);
      return work.ns + (gpu.is_tracing ? work.traced_ns : 0) +
             (std::exchange(gpu.is_cold, false) ? simulated_cold_ns : 0);
    };
  }
  if (function->name == "gpuhost_gate") {
    step.is_blocked = [box = *static_cast<Mailbox**>(given[0]),
                       ticket = *static_cast<std::uint64_t*>(given[1])] {
      return box->released < ticket;
    };
  }
  return enqueue(stream, std::move(step));
}

void simulated_untraced_call(unsigned id, CUstream stream, SimulatedWork work) {
  enqueue(stream, {[work] {
            work.run(work.argument);
            return work.ns;
          }});
  CUpti_CallbackData details{};
  details.callbackSite = CUPTI_API_EXIT;
  if (gpu.watched_calls.contains(id))
    mock_callback(mock_callback_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &details);
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId id) {
  if (enable != 0) {
    gpu.watched_calls.insert(id);
  } else {
    gpu.watched_calls.erase(id);
  }
  return CUPTI_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  const auto id = static_cast<std::uint32_t>(gpu.streams.size() + 1);
  *stream = &gpu.streams.emplace_back(CUstream_st{id, flags == CU_STREAM_NON_BLOCKING});
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  return drain(*stream, false) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream) {
  drain(*stream, true);
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  for (CUstream_st& stream : gpu.streams) drain(stream, true);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  *address = reinterpret_cast<CUdeviceptr>(std::aligned_alloc(256, round_up(bytes, 256)));
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  std::free(pointer_to(address));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return enqueue(stream, copying(pointer_to(to), pointer_to(from), bytes));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return enqueue(stream, copying(pointer_to(to), from, bytes));
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return enqueue(stream, copying(to, pointer_to(from), bytes));
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  *event = new CUevent_st;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return enqueue(stream, {[event] {
                   event->at_ns = gpu.now_ns;
                   return 0;
                 }});
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  *milliseconds = static_cast<float>(stop->at_ns - start->at_ns) / 1e6F;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) {
  gpu.capture = new CUgraph_st;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream, CUgraph* graph) {
  *graph = std::exchange(gpu.capture, nullptr);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  *executable = reinterpret_cast<CUgraphExec>(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  for (const Step& step : reinterpret_cast<CUgraph>(executable)->steps) enqueue(stream, step);
  return CUDA_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc take) {
  gpu.lend_buffer = lend;
  gpu.take_buffer = take;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) {
  gpu.is_tracing = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind) {
  gpu.is_tracing = false;
  return CUPTI_SUCCESS;
}

// A buffer for each record.
CUptiResult cuptiActivityFlushAll(std::uint32_t) {
  for (const CUpti_ActivityKernel9& record : std::exchange(gpu.records, {})) {
    std::uint8_t* buffer = nullptr;
    std::size_t size = 0, most_records = 0;
    gpu.lend_buffer(&buffer, &size, &most_records);
    std::memcpy(buffer, &record, sizeof record);
    gpu.take_buffer(nullptr, 0, buffer, size, sizeof record);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}
