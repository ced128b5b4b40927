// How much a run's scenarios may hold. The limits are far above real use. They turn a mistake, such
// as an endless sweep or the wrong file, into a message before it exhausts the memory. document.cpp
// also limits nesting and the parts of a dotted key.
#pragma once

#include <cstddef>

namespace gpuhost::scenario {

inline constexpr std::size_t max_file_bytes = std::size_t{8} << 20U;
inline constexpr std::size_t max_benches = 10'000;
inline constexpr std::size_t max_cases = 1'000'000;
inline constexpr std::size_t max_text_bytes = 1000;  // for what each id repeats: names and values
inline constexpr std::size_t max_problems = 200;     // mistakes listed at once

}  // namespace gpuhost::scenario
