// The words for a wrong result: where, how far and how much. The host's comparisons use them too.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace gpuhost::detail {

inline std::string show(double value, int digits) {
  char text[40];
  std::snprintf(text, sizeof text, "%.*g", digits, value);
  return text;
}

// "c[17, 203]". With no shape, the index stands alone.
inline std::string element_name(const std::string& buffer, const std::vector<uint64_t>& shape,
                                uint64_t index) {
  std::string inner;
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    inner.insert(0, ", " + std::to_string(index % shape[axis - 1]));
    index /= shape[axis - 1];
  }
  return buffer + "[" + std::to_string(index) + inner + "]";
}

struct WrongElement {
  uint64_t index = 0;
  std::string got, expected;
  std::string tolerance;  // empty if either value is not finite, when none would help
};

struct Mismatch {
  uint64_t differ = 0, compared = 0;
  WrongElement first, worst;
};

// What is wrong, and how much.
struct Refusal {
  std::string what, extent;
};

// `lesson`, if there is one, follows "differ": "by 30 times ...".
inline Refusal describe(const Mismatch& mismatch, const std::string& buffer,
                        const std::vector<uint64_t>& shape, const std::string& lesson = "") {
  const auto tell = [&](const WrongElement& element) {
    return element_name(buffer, shape, element.index) + ": got " + element.got + ", expected " +
           element.expected;
  };
  std::string what = tell(mismatch.first);
  if (!mismatch.first.tolerance.empty()) what += " (tolerance " + mismatch.first.tolerance + ")";
  if (mismatch.compared <= 1) return {what, lesson.empty() ? "" : "it differs " + lesson};
  const double share =
      static_cast<double>(mismatch.differ) / static_cast<double>(mismatch.compared);
  std::string extent = std::to_string(mismatch.differ) + " of " +
                       std::to_string(mismatch.compared) + " differ (" + show(100 * share, 3) +
                       "%)";
  if (!lesson.empty()) extent += " " + lesson;
  if (mismatch.differ == 1) return {what, extent};
  if (mismatch.worst.index == mismatch.first.index) return {what, extent + ", and none is worse"};
  return {what, extent + ", and the worst is " + tell(mismatch.worst)};
}

}  // namespace gpuhost::detail
