#include "kernel/module.hpp"

#include <fmt/core.h>

#include "core/element_types.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "kernel/nvrtc.hpp"
#include "parts/library.cuh"

namespace gpuhost::kernel {
namespace {

struct Driver {
  parts::Library library{"the CUDA driver", "libcuda.so.1"};
  PARTS_IMPORT(cuGetErrorName);
  PARTS_IMPORT(cuGetErrorString);
  PARTS_IMPORT(cuModuleLoadDataEx);
  PARTS_IMPORT(cuModuleUnload);
  PARTS_IMPORT(cuModuleGetFunction);
  PARTS_IMPORT(cuModuleGetGlobal_v2);
  PARTS_IMPORT(cuFuncGetAttribute);
  PARTS_IMPORT(cuFuncSetAttribute);
  PARTS_IMPORT(cuMemcpyDtoDAsync_v2);
  PARTS_IMPORT(cuLaunchKernelEx);
  PARTS_IMPORT(cuStreamSynchronize);
  PARTS_IMPORT(cuTensorMapEncodeTiled);
};

const Driver& driver() {
  static const Driver opened;
  return opened;
}

void require_driver(CUresult result, const char* what) {
  if (result == CUDA_SUCCESS) return;
  const char *name = nullptr, *text = nullptr;
  driver().cuGetErrorName(result, &name);
  driver().cuGetErrorString(result, &text);
  const bool too_much = result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
                        result == CUDA_ERROR_OUT_OF_MEMORY ||
                        result == CUDA_ERROR_INVALID_CLUSTER_SIZE ||
                        result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  throw Failure(too_much ? GPUHOST_TOO_MUCH : GPUHOST_ERROR,
                fmt::format("{} failed: {} ({})", what, text_of(text), text_of(name)));
}

}  // namespace

Module::Module(const std::string& image) {
  std::array<char, 1024> log{};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a size in a pointer's place
  void* values[] = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule loaded = nullptr;
  const CUresult result = driver().cuModuleLoadDataEx(&loaded, image.c_str(), 2, options, values);
  if (result == CUDA_ERROR_INVALID_PTX) {
    throw Failure(asks_too_much(log.data()) ? GPUHOST_TOO_MUCH : GPUHOST_NOT_COMPILED,
                  "the driver could not compile the PTX: " + printable(log.data()));
  }
  require_driver(result, "loading the kernel");
  module_.reset(loaded, driver().cuModuleUnload);
}

CUfunction Module::find(const std::string& lowered) const {
  CUfunction function = nullptr;
  require_driver(driver().cuModuleGetFunction(&function, module_.get(), lowered.c_str()),
                 "finding the kernel");
  return function;
}

void Module::set_symbol(const std::string& lowered, const gpuhost_buffer& buffer,
                        void* stream) const {
  CUdeviceptr address = 0;
  std::size_t room = 0;
  require_driver(driver().cuModuleGetGlobal_v2(&address, &room, module_.get(), lowered.c_str()),
                 "finding a constant");
  const std::uint64_t bytes = buffer.count * find_element_type(buffer.type)->bytes;
  if (bytes > room) {
    throw Failure(GPUHOST_ERROR,
                  fmt::format("the constant {} has {} bytes, and its variable holds {}",
                              buffer.name, bytes, room));
  }
  require_driver(driver().cuMemcpyDtoDAsync_v2(address, reinterpret_cast<CUdeviceptr>(buffer.data),
                                               bytes, static_cast<CUstream>(stream)),
                 "copying a constant");
}

Function::Function(CUfunction function, const Geometry& geometry, const gpuhost_device& device)
    : function_(function), geometry_(geometry) {
  const unsigned threads = geometry.block[0] * geometry.block[1] * geometry.block[2];
  if (const unsigned most = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK); threads > most) {
    throw Failure(
        GPUHOST_TOO_MUCH,
        fmt::format("a block has {} threads, and its {} registers or its launch bounds allow {}",
                    threads, attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), most));
  }
  const std::uint64_t shared =
      std::uint64_t{geometry.shared_bytes} + attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (shared > device.shared_bytes_per_block) {
    throw Failure(GPUHOST_TOO_MUCH,
                  fmt::format("a block needs {} of shared memory, and can have {}",
                              show_bytes(shared), show_bytes(device.shared_bytes_per_block)));
  }
  const auto allow = [this](CUfunction_attribute which, unsigned value) {
    require_driver(driver().cuFuncSetAttribute(function_, which, static_cast<int>(value)),
                   "setting the kernel's limits");
  };
  if (geometry.shared_bytes > 0)
    allow(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, geometry.shared_bytes);
  if (geometry.clustered) allow(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

int Function::attribute(CUfunction_attribute which) const {
  int value = 0;
  require_driver(driver().cuFuncGetAttribute(&value, which, function_),
                 "reading the kernel's limits");
  return value;
}

void Function::launch(void** arguments, void* stream) const {
  const auto& [block, grid, cluster, shared_bytes, clustered, cooperative] = geometry_;
  CUlaunchAttribute attributes[2]{};
  CUlaunchConfig config{grid[0],    grid[1],  grid[2],      block[0],
                        block[1],   block[2], shared_bytes, static_cast<CUstream>(stream),
                        attributes, 0};
  if (clustered) {
    attributes[config.numAttrs].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[config.numAttrs++].value.clusterDim = {cluster[0], cluster[1], cluster[2]};
  }
  if (cooperative) {
    attributes[config.numAttrs].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[config.numAttrs++].value.cooperative = 1;
  }
  require_driver(driver().cuLaunchKernelEx(&config, function_, arguments, nullptr), "the launch");
}

CUtensorMap encode_tensor_map(const Tiling& tiling, void* address) {
  const std::vector<cuuint32_t> steps(tiling.box.size(), 1);
  CUtensorMap map{};
  require_driver(driver().cuTensorMapEncodeTiled(
                     &map, tiling.type, static_cast<cuuint32_t>(tiling.box.size()), address,
                     tiling.extents.data(), tiling.strides.data(), tiling.box.data(), steps.data(),
                     CU_TENSOR_MAP_INTERLEAVE_NONE, tiling.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                     CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                 "making a tensor map");
  return map;
}

void wait_for(void* stream) {
  require_driver(driver().cuStreamSynchronize(static_cast<CUstream>(stream)),
                 "waiting for the device");
}

}  // namespace gpuhost::kernel
