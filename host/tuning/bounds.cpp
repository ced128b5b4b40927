#include "tuning/bounds.hpp"

#include <algorithm>
#include <numeric>

#include "tuning/arithmetic.hpp"

namespace gpuhost::tuning {
namespace {

using arithmetic::Shape;

std::uint64_t magnitude(std::int64_t value) {
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : value;
}

// Whether `bounds` is a single value that is no multiple of the factor of `other`.
bool is_indivisible(const Bounds& bounds, const Bounds& other) {
  return bounds.low == bounds.high && other.factor != 0 && bounds.factor % other.factor != 0;
}

Bounds at_corners(const arithmetic::Operation& operation, const Bounds& left, const Bounds& right) {
  const auto [low, high] =
      std::minmax({operation.apply(left.low, right.low), operation.apply(left.low, right.high),
                   operation.apply(left.high, right.low), operation.apply(left.high, right.high)});
  if (low == high) return exactly(low);
  if (operation.shape == Shape::sum) return {low, high, std::gcd(left.factor, right.factor)};
  return {low, high, operation.shape == Shape::product ? left.factor * right.factor : 1};
}

}  // namespace

Bounds exactly(std::int64_t value) { return {value, value, magnitude(value)}; }

Bounds exactly(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return exactly(std::int64_t{*flag ? 1 : 0});
  const auto* whole = std::get_if<std::int64_t>(&value);
  return whole != nullptr ? exactly(*whole) : Bounds{};
}

Bounds either(const Bounds& one, const Bounds& other) {
  return {std::min(one.low, other.low), std::max(one.high, other.high),
          std::gcd(one.factor, other.factor)};
}

std::optional<Bounds> bounds_of(const arithmetic::Operation& operation, const Bounds& left,
                                const Bounds& right) {
  const Shape shape = operation.shape;
  if ((shape == Shape::quotient || shape == Shape::remainder) && right.may_be_zero()) return {};
  if (shape <= Shape::quotient || (left.low == left.high && right.low == right.high)) {
    try {
      return at_corners(operation, left, right);
    } catch (const ExpressionError&) {
      return {};
    }
  }
  if (shape == Shape::other || (shape == Shape::remainder && left.low < 0)) return {};
  if (shape == Shape::remainder) return Bounds{is_indivisible(left, right) ? 1 : 0, left.high, 1};
  const bool differ = left.high < right.low || right.high < left.low ||
                      is_indivisible(left, right) || is_indivisible(right, left);
  return differ ? exactly(std::int64_t{shape == Shape::equal ? 0 : 1}) : Bounds{0, 1, 1};
}

}  // namespace gpuhost::tuning
