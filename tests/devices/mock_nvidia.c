/* The driver, NVML and CUPTI of a machine that is not at hand. It has two GPUs, which run no
 * kernel, and its CUPTI records nothing, as under WSL2. The words in MOCK_GPU give it its traits.
 */
#include <cuda.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mock_stream.h"

enum { nvml_not_supported = 3, nvml_not_found = 6, nvml_insufficient_size = 7 };
enum { cupti_multiple_subscribers = 39, mps_enabled = 133 };

static int is(const char* trait) {
  const char* traits = getenv("MOCK_GPU");
  return traits != NULL && strstr(traits, trait) != NULL;
}

/* simulated_gpu.cpp may take the place of a function. */
#define REPLACEABLE __attribute__((weak))

/* Exports a function that succeeds, under the versioned name that cuda.h gives it. */
#define QUOTE(name) #name
#define SUCCEEDS(name)                            \
  int succeeds_##name(void) __asm__(QUOTE(name)); \
  REPLACEABLE int succeeds_##name(void) { return 0; }

SUCCEEDS(cuInit)
SUCCEEDS(cuGetErrorName)
SUCCEEDS(cuGetErrorString)
SUCCEEDS(cuDeviceGetPCIBusId)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxGetDevice)
SUCCEEDS(cuCtxGetLimit)
SUCCEEDS(cuCtxGetCacheConfig)
SUCCEEDS(cuCtxResetPersistingL2Cache)
SUCCEEDS(cuStreamGetAttribute)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuDeviceGetMemPool)
SUCCEEDS(cuMemPoolGetAttribute)
SUCCEEDS(cuDeviceGetGraphMemAttribute)
SUCCEEDS(cuModuleLoadData)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuFuncGetAttribute)
SUCCEEDS(cuKernelGetAttribute)
SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuStreamBeginCapture)
SUCCEEDS(cuStreamEndCapture)
SUCCEEDS(cuGraphInstantiateWithFlags)
SUCCEEDS(cuGraphLaunch)
SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecDestroy)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventDestroy)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuMemGetInfo)
SUCCEEDS(cuMemFree)
SUCCEEDS(cuMemHostUnregister)
SUCCEEDS(cuMemGetAllocationGranularity)
SUCCEEDS(cuMemAddressReserve)
SUCCEEDS(cuMemAddressFree)
SUCCEEDS(cuMemCreate)
SUCCEEDS(cuMemRelease)
SUCCEEDS(cuMemMap)
SUCCEEDS(cuMemUnmap)
SUCCEEDS(cuMemSetAccess)
SUCCEEDS(cuMemcpyDtoDAsync)
SUCCEEDS(cuMemcpyHtoDAsync)
SUCCEEDS(cuMemcpyDtoHAsync)
SUCCEEDS(cuProfilerStart)
SUCCEEDS(cuProfilerStop)
SUCCEEDS(nvmlDeviceGetClockInfo)
SUCCEEDS(nvmlDeviceGetTotalEnergyConsumption)
SUCCEEDS(nvmlDeviceGetCurrPcieLinkGeneration)
SUCCEEDS(nvmlDeviceGetCurrPcieLinkWidth)
SUCCEEDS(cuptiUnsubscribe)
SUCCEEDS(cuptiActivitySetAttribute)
SUCCEEDS(cuptiEnableCallback)
SUCCEEDS(cuptiGetResultString)
SUCCEEDS(cuptiActivityRegisterCallbacks)
SUCCEEDS(cuptiActivityRegisterTimestampCallback)
SUCCEEDS(cuptiActivityEnable)
SUCCEEDS(cuptiActivityDisable)
SUCCEEDS(cuptiActivityFlushAll)
SUCCEEDS(cuptiActivityGetNextRecord)
SUCCEEDS(cuptiActivityGetNumDroppedRecords)

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  snprintf(name, size, "Mock %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  (void)device;
  *bytes = (size_t)1 << 34;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  memset(uuid, 0xa0 + device, sizeof *uuid);
  return CUDA_SUCCESS;
}

CUresult first_get_uuid(CUuuid* uuid, CUdevice device) __asm__("cuDeviceGetUuid");
CUresult first_get_uuid(CUuuid* uuid, CUdevice device) {
  memset(uuid, is("mig") ? 0xcc : 0xa0 + device, sizeof *uuid);
  return CUDA_SUCCESS;
}

static int attribute_of(int attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return is("volta") ? 7 : 9;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return 1000000;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
      return 256;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return 1 << 16;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return 1;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
      return is("integrated");
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
      return is("exclusive") ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT;
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
      return !is("two_addresses");
    case mps_enabled:
      return is("mps");
    default:
      return 0;
  }
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  (void)device;
  if ((int)attribute == mps_enabled && is("driver_535")) return CUDA_ERROR_INVALID_VALUE;
  *value = attribute_of((int)attribute);
  return CUDA_SUCCESS;
}

/* Each GPU leaves a file beside MOCK_CARD, and starts only once the other has. */
static CUresult wait_for_other(const char* card, CUdevice device) {
  char path[4096];
  snprintf(path, sizeof path, "%s.%d", card, device);
  close(creat(path, 0600));
  snprintf(path, sizeof path, "%s.%d", card, 1 - device);
  for (int waits = 0; waits < 2000; ++waits) {
    if (access(path, F_OK) == 0) return CUDA_SUCCESS;
    usleep(10000);
  }
  return CUDA_ERROR_TIMEOUT;
}

/* Holding the card is a lock on the file MOCK_CARD. A process gives up its memory before its files,
 * so the pages make it slow to let go, as a real context does. */
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  (void)context;
  const char* card = getenv("MOCK_CARD");
  if (is("waits_for_other") && card != NULL) return wait_for_other(card, device);
  if (!is("exclusive") || card == NULL) return CUDA_SUCCESS;
  if (flock(open(card, O_RDONLY), LOCK_EX | LOCK_NB) != 0) return CUDA_ERROR_DEVICE_UNAVAILABLE;
  const int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE;
  const void* pages = mmap(NULL, 256 << 20, PROT_READ | PROT_WRITE, flags, -1, 0);
  return pages != MAP_FAILED ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static MockStream plugins_stream;

REPLACEABLE CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  (void)flags;
  *stream = (CUstream)&plugins_stream;
  return CUDA_SUCCESS;
}

REPLACEABLE CUresult cuCtxSynchronize(void) {
  if (plugins_stream.call != NULL) plugins_stream.call(plugins_stream.argument);
  plugins_stream.call = NULL;
  return CUDA_SUCCESS;
}

REPLACEABLE CUresult cuStreamSynchronize(CUstream stream) {
  (void)stream;
  return cuCtxSynchronize();
}

REPLACEABLE CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  (void)bytes;
  *address = 1 << 20;
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** start, size_t bytes, unsigned flags) {
  (void)flags;
  return posix_memalign(start, 4096, bytes) == 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void* start) {
  free(start);
  return CUDA_SUCCESS;
}

/* A real driver succeeds, and then the kernel faults. */
CUresult cuMemHostRegister(void* start, size_t bytes, unsigned flags) {
  (void)start, (void)bytes, (void)flags;
  return is("two_addresses") ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

REPLACEABLE CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  (void)start, (void)stop;
  *milliseconds = 1;
  return CUDA_SUCCESS;
}

static atomic_bool nvml_started;

int nvmlInit_v2(void) {
  if (is("slow_start")) usleep(300000);
  nvml_started = 1;
  return 0;
}

/* The subscriber's, for simulated_gpu.cpp. */
void (*mock_callback)(void);
void* mock_callback_data;

int cuptiSubscribe(void* handle, void (*callback)(void), void* data) {
  (void)handle;
  mock_callback = callback;
  mock_callback_data = data;
  if (is("slow_start") && !nvml_started) abort();
  return is("profiler") ? cupti_multiple_subscribers : 0;
}

/* NVML's two handles. */
static char whole_card, slice;

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  if (is("no_nvml") || strstr(uuid, is("mig") ? "MIG-a" : "GPU-a") != uuid) return nvml_not_found;
  *device = is("mig") ? &slice : &whole_card;
  return 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void* device, void** card) {
  *card = &whole_card;
  return device == &slice ? 0 : nvml_not_supported;
}

int nvmlDeviceGetTemperature(void* device, int sensor, unsigned* celsius) {
  (void)sensor;
  *celsius = 40;
  return device == &whole_card ? 0 : nvml_not_supported;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons) {
  *reasons = 0;
  return device == &whole_card && !is("nvml_refuses") ? 0 : nvml_not_supported;
}

static int count_processes(unsigned running, unsigned* count) {
  if (is("nvml_refuses")) return nvml_not_supported;
  *count = is("container") ? 0 : running;
  return *count == 0 ? 0 : nvml_insufficient_size;
}

/* Under MPS this list has the server, and the next has its clients. */
int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count) {
  (void)device;
  return count_processes(1, count);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(void* device, unsigned* count) {
  (void)device;
  return count_processes(is("mps") ? 3 : 0, count);
}
