#include "kernel/tiling.hpp"

#include <fmt/core.h>

#include "gpuhost/sdk/failure.hpp"
#include "kernel/values.hpp"

namespace gpuhost::kernel {
namespace {

// The type matters only to a copy that reduces. So one that the driver lacks is given as an
// unsigned integer of its size.
CUtensorMapDataType map_type(const ElementType& type) {
  switch (type.code) {
    case GPUHOST_I32:
      return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case GPUHOST_U32:
      return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    case GPUHOST_I64:
      return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case GPUHOST_U64:
      return CU_TENSOR_MAP_DATA_TYPE_UINT64;
    case GPUHOST_F16:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case GPUHOST_BF16:
      return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case GPUHOST_F32:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case GPUHOST_F64:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    default:
      return type.bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
  }
}

[[noreturn]] void refuse_map(const Argument& map, gpuhost_status status, const std::string& cause) {
  throw Failure(status, fmt::format("the tensor map of {}: {}", map.name, cause));
}

CUtensorMapSwizzle swizzle_of(const Argument& map, const Scope& scope, std::int64_t row_bytes) {
  const std::int64_t span = map.swizzle ? whole(*map.swizzle, scope) : 0;
  if (span == 0) return CU_TENSOR_MAP_SWIZZLE_NONE;
  if (span != 32 && span != 64 && span != 128)
    refuse_map(map, GPUHOST_ERROR,
               fmt::format("swizzle is {}, and must be 0, 32, 64 or 128", span));
  if (row_bytes > span) {
    refuse_map(map, GPUHOST_ERROR,
               fmt::format("a row of its box has {} bytes, and must fit in the swizzle's {}",
                           row_bytes, span));
  }
  if (span == 32) return CU_TENSOR_MAP_SWIZZLE_32B;
  return span == 64 ? CU_TENSOR_MAP_SWIZZLE_64B : CU_TENSOR_MAP_SWIZZLE_128B;
}

}  // namespace

Tiling tiling_of(const Argument& map, const Scope& scope, const gpuhost_device& device) {
  constexpr std::int64_t alignment = 16, most_in_box = 256;
  if (device.compute_capability < 90)
    throw Failure(GPUHOST_SKIP, "tensor maps need compute capability 9.0");
  const std::vector<std::uint64_t> shape = shape_of(map, scope);
  Tiling tiling{.type = map_type(*map.type), .extents{shape.rbegin(), shape.rend()}};
  std::uint64_t stride = map.type->bytes;
  for (const std::uint64_t extent : tiling.extents) tiling.strides.push_back(stride *= extent);
  if (shape.size() > 1 && tiling.strides[0] % alignment != 0) {
    refuse_map(map, GPUHOST_SKIP,
               fmt::format("a row has {} bytes, and must have a multiple of {}", tiling.strides[0],
                           alignment));
  }
  for (const tuning::Expression& expression : map.box) {
    const std::int64_t extent = whole(expression, scope);
    if (extent < 1 || extent > most_in_box) {
      refuse_map(map, extent < 1 ? GPUHOST_ERROR : GPUHOST_TOO_MUCH,
                 fmt::format("its box's extent \"{}\" is {}, and must be from 1 to {}",
                             expression.text(), extent, most_in_box));
    }
    tiling.box.insert(tiling.box.begin(), static_cast<cuuint32_t>(extent));
  }
  const std::int64_t row_bytes = std::int64_t{tiling.box[0]} * map.type->bytes;
  if (row_bytes % alignment != 0) {
    refuse_map(map, GPUHOST_ERROR,
               fmt::format("a row of its box has {} bytes, and must have a multiple of {}",
                           row_bytes, alignment));
  }
  tiling.swizzle = swizzle_of(map, scope, row_bytes);
  return tiling;
}

}  // namespace gpuhost::kernel
