// Quantities as people read them: three significant digits and a unit.
#pragma once

#include <cstdint>
#include <string>

#include "core/enums.hpp"

namespace gpuhost {

std::string show_number(double value);          // 0.512, 12.3, 3070
std::string show_duration(double nanoseconds);  // 32 ns, 2.05 µs, 16.2 ms, 1.50 s
std::string show_bytes(std::uint64_t bytes);    // 512 B, 64 MiB, 1.50 GiB

// 4, 0.5, true, f32: integers in full, reals in the fewest digits that read back the same.
std::string show_value(const Value& value);
// "BX=16 BY=8"
std::string show_values(const std::vector<Param>& params);

}  // namespace gpuhost
