// Every key of a kernel file. A test holds kernel.schema.json to these lists.
#pragma once

#include <array>
#include <string_view>

namespace gpuhost::kernel {

inline constexpr int kernel_file_format = 1;

inline constexpr auto file_keys = std::to_array<std::string_view>(
    {"format", "name", "summary", "version", "params", "flops", "bytes", "items", "flop_type",
     "arguments", "constants", "tolerance", "options", "include_dirs", "reference", "variants"});
inline constexpr auto tolerance_keys =
    std::to_array<std::string_view>({"relative", "absolute", "ulps", "multiple"});
inline constexpr auto stage_keys =
    std::to_array<std::string_view>({"source", "kernel", "block", "grid", "cluster", "shared_bytes",
                                     "cooperative", "arguments", "options", "include_dirs"});
// The reference and a variant have these, and a stage's too.
inline constexpr auto reference_keys = std::to_array<std::string_view>({"stages", "type"});
inline constexpr auto variant_keys =
    std::to_array<std::string_view>({"stages", "summary", "tune", "where", "faulty"});

// The first of each says which kind of argument a table is.
inline constexpr auto input_keys = std::to_array<std::string_view>(
    {"input", "type", "shape", "fill", "file", "tensor", "fixed", "any_value", "non_finite"});
inline constexpr auto output_keys =
    std::to_array<std::string_view>({"output", "type", "shape", "sparse", "non_finite"});
inline constexpr auto in_out_keys = std::to_array<std::string_view>(
    {"in_out", "type", "shape", "fill", "file", "tensor", "fixed", "any_value", "non_finite"});
inline constexpr auto scratch_keys = std::to_array<std::string_view>({"scratch", "type", "shape"});
inline constexpr auto value_keys = std::to_array<std::string_view>({"value", "type"});
inline constexpr auto tensor_map_keys =
    std::to_array<std::string_view>({"tensor_map", "box", "swizzle"});

// Those that must be given.
inline constexpr auto needed_file_keys =
    std::to_array<std::string_view>({"arguments", "reference", "variants"});
inline constexpr auto needed_stage_keys =
    std::to_array<std::string_view>({"source", "kernel", "block", "grid"});

}  // namespace gpuhost::kernel
