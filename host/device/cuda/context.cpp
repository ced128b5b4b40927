#include "device/cuda/context.hpp"

#include <fmt/core.h>

#include <new>

// kernels.cu, as the build compiled it for each GPU generation.
asm(".pushsection .rodata\n"
    ".balign 16\n"
    "gpuhost_kernel_image:\n"
    ".incbin \"" GPUHOST_KERNEL_IMAGE
    "\"\n"
    ".popsection");
extern "C" const unsigned char gpuhost_kernel_image[];

namespace gpuhost::device {

Context::Context(int ordinal) {
  require(cu.cuDeviceGet(&device, ordinal));
  require(cu.cuDevicePrimaryCtxRetain(&handle, device));
  require(cu.cuCtxSetCurrent(handle));
  require(cu.cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  require(cu.cuStreamCreate(&utility_stream, CU_STREAM_NON_BLOCKING));

  void* pinned = nullptr;
  require(cu.cuMemHostAlloc(&pinned, sizeof(Mailbox), CU_MEMHOSTALLOC_DEVICEMAP));
  mailbox = new (pinned) Mailbox{};

  CUmodule module = nullptr;
  require(cu.cuModuleLoadData(&module, gpuhost_kernel_image));
  const auto find = [&](const char* name) {
    CUfunction kernel = nullptr;
    require(cu.cuModuleGetFunction(&kernel, module, name));
    return kernel;
  };
  fill = find("gpuhost_fill");
  set_pattern = find("gpuhost_set_pattern");
  touch = find("gpuhost_touch");
  digest = find("gpuhost_digest");
  convert = find("gpuhost_convert");
  copy_strided = find("gpuhost_copy_strided");
  scan = find("gpuhost_scan");
  jitter = find("gpuhost_jitter");
  estimate = find("gpuhost_estimate");
  compare = find("gpuhost_compare");
  search = find("gpuhost_search");
  turnover_digest = find("gpuhost_turnover_digest");
  turnover_write = find("gpuhost_turnover_write");
  gate = find("gpuhost_gate");
  end = find("gpuhost_end");
  close = find("gpuhost_close");
  clock = find("gpuhost_clock");
  empty = find("empty_kernel");
}

// What a GPU does not have reads as zero. The stack's limit is left out: the driver raises it.
std::string Context::settings() const {
  std::string all;
  const auto add = [&](const auto&... values) { ((all += fmt::format("{} ", values)), ...); };
  for (const CUlimit limit : {CU_LIMIT_PERSISTING_L2_CACHE_SIZE, CU_LIMIT_MAX_L2_FETCH_GRANULARITY,
                              CU_LIMIT_MALLOC_HEAP_SIZE}) {
    std::size_t value = 0;
    cu.cuCtxGetLimit(&value, limit);
    add(value);
  }
  CUfunc_cache preference{};
  cu.cuCtxGetCacheConfig(&preference);
  add(static_cast<int>(preference));

  for (CUstream owner : {stream, CU_STREAM_LEGACY}) {
    const auto attribute = [&](CUstreamAttrID id) {
      CUstreamAttrValue value{};
      cu.cuStreamGetAttribute(owner, id, &value);
      return value;
    };
    add(attribute(CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW).accessPolicyWindow.num_bytes,
        static_cast<int>(attribute(CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY).syncPolicy),
        attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority,
        static_cast<int>(attribute(CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN).memSyncDomain));
  }

  CUmemoryPool pool = nullptr;
  cuuint64_t kept_bytes = 0;
  if (cu.cuDeviceGetMemPool(&pool, device) == CUDA_SUCCESS) {
    cu.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
  }
  add(static_cast<void*>(pool), kept_bytes);
  return all;
}

}  // namespace gpuhost::device
