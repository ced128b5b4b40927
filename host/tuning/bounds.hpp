// Interval arithmetic, with a known factor, on integers that depend on tunables with no value yet.
// It lets a search leave out all the configurations that begin with values which already break a
// rule, so that a rule such as `A * B * C * D == n` can be met in a vast space, or proved
// impossible.
#pragma once

#include <cstdint>
#include <optional>

#include "core/enums.hpp"

namespace gpuhost::tuning {

namespace arithmetic {
struct Operation;
}

struct Bounds {
  std::int64_t low = 0, high = 0;
  std::uint64_t factor = 0;  // it is a multiple of this

  bool is_zero() const { return low == 0 && high == 0; }
  bool may_be_zero() const { return low <= 0 && high >= 0; }
};

Bounds exactly(std::int64_t value);
// Of an integer or a boolean. Text is only ever compared, so its bounds say just that it is known.
Bounds exactly(const Value& value);
Bounds either(const Bounds& one, const Bounds& other);

// Nothing if no bounds are known, or if some operands within `left` and `right` may be an error.
std::optional<Bounds> bounds_of(const arithmetic::Operation& operation, const Bounds& left,
                                const Bounds& right);

}  // namespace gpuhost::tuning
