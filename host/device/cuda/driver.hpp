// The CUDA driver. The host links no CUDA library: it opens the driver, CUPTI and NVML at run time,
// and carries its own kernels as an embedded image. So it starts on any machine, and each plugin
// brings the runtime that it likes. They meet in the primary context.
#pragma once

#include <cuda.h>
#include <cudaProfiler.h>

#include <string>

#include "device/cuda/library.hpp"

namespace gpuhost::device {

struct Driver {
  Library library;
  GPUHOST_IMPORT(cuInit);
  GPUHOST_IMPORT(cuDriverGetVersion);
  GPUHOST_IMPORT(cuGetErrorName);
  GPUHOST_IMPORT(cuGetErrorString);
  GPUHOST_IMPORT(cuDeviceGet);
  GPUHOST_IMPORT(cuDeviceGetCount);
  GPUHOST_IMPORT(cuDeviceGetName);
  GPUHOST_IMPORT(cuDeviceGetUuid_v2);
  // Its first version, which CUDA 13's header hides, answers for a MIG slice's whole card.
  decltype(cuDeviceGetUuid_v2) get_card_uuid =
      reinterpret_cast<decltype(get_card_uuid)>(library.symbol("cuDeviceGetUuid"));
  GPUHOST_IMPORT(cuDeviceGetPCIBusId);
  GPUHOST_IMPORT(cuDeviceGetAttribute);
  GPUHOST_IMPORT(cuDeviceTotalMem);
  GPUHOST_IMPORT(cuDevicePrimaryCtxRetain);
  GPUHOST_IMPORT(cuCtxSetCurrent);
  GPUHOST_IMPORT(cuCtxGetDevice);
  GPUHOST_IMPORT(cuCtxSynchronize);
  GPUHOST_IMPORT(cuCtxGetLimit);
  GPUHOST_IMPORT(cuCtxGetCacheConfig);
  GPUHOST_IMPORT(cuCtxResetPersistingL2Cache);
  GPUHOST_IMPORT(cuModuleLoadData);
  GPUHOST_IMPORT(cuModuleGetFunction);
  GPUHOST_IMPORT(cuFuncGetAttribute);
  GPUHOST_IMPORT(cuKernelGetAttribute);
  GPUHOST_IMPORT(cuLaunchKernel);
  GPUHOST_IMPORT(cuStreamCreate);
  GPUHOST_IMPORT(cuStreamGetAttribute);
  GPUHOST_IMPORT(cuStreamQuery);
  GPUHOST_IMPORT(cuStreamSynchronize);
  GPUHOST_IMPORT(cuStreamBeginCapture);
  GPUHOST_IMPORT(cuStreamEndCapture);
  GPUHOST_IMPORT(cuGraphInstantiateWithFlags);
  GPUHOST_IMPORT(cuGraphLaunch);
  GPUHOST_IMPORT(cuGraphDestroy);
  GPUHOST_IMPORT(cuGraphExecDestroy);
  GPUHOST_IMPORT(cuEventCreate);
  GPUHOST_IMPORT(cuEventDestroy);
  GPUHOST_IMPORT(cuEventRecord);
  GPUHOST_IMPORT(cuEventQuery);
  GPUHOST_IMPORT(cuEventSynchronize);
  GPUHOST_IMPORT(cuEventElapsedTime);
  GPUHOST_IMPORT(cuDeviceGetMemPool);
  GPUHOST_IMPORT(cuMemPoolGetAttribute);
  GPUHOST_IMPORT(cuDeviceGetGraphMemAttribute);
  GPUHOST_IMPORT(cuMemGetInfo);
  GPUHOST_IMPORT(cuMemAlloc);
  GPUHOST_IMPORT(cuMemFree);
  GPUHOST_IMPORT(cuMemHostAlloc);
  GPUHOST_IMPORT(cuMemFreeHost);
  GPUHOST_IMPORT(cuMemHostRegister);
  GPUHOST_IMPORT(cuMemHostUnregister);
  GPUHOST_IMPORT(cuMemGetAllocationGranularity);
  GPUHOST_IMPORT(cuMemAddressReserve);
  GPUHOST_IMPORT(cuMemAddressFree);
  GPUHOST_IMPORT(cuMemCreate);
  GPUHOST_IMPORT(cuMemRelease);
  GPUHOST_IMPORT(cuMemMap);
  GPUHOST_IMPORT(cuMemUnmap);
  GPUHOST_IMPORT(cuMemSetAccess);
  GPUHOST_IMPORT(cuMemcpyDtoDAsync);
  GPUHOST_IMPORT(cuMemcpyHtoDAsync);
  GPUHOST_IMPORT(cuMemcpyDtoHAsync);
  GPUHOST_IMPORT(cuProfilerStart);
  GPUHOST_IMPORT(cuProfilerStop);
};

// Loads and starts the driver on first use. Throws Unavailable, saying plainly why there is no GPU.
const Driver& driver();

// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)"
std::string explain(CUresult result);

// Throws CaseFailure: crashed for a fault in a kernel, and otherwise an error.
void require(CUresult result);

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace gpuhost::device
