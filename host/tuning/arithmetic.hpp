// The operators and functions of expressions. Each gives the exact result, or throws
// ExpressionError.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "tuning/expression.hpp"

namespace gpuhost::tuning::arithmetic {

using Integer = std::int64_t;

inline void refuse_overflow(bool overflows) {
  if (overflows) throw ExpressionError("overflows 64 bits");
}

inline Integer add(Integer a, Integer b) {
  refuse_overflow(__builtin_add_overflow(a, b, &a));
  return a;
}

inline Integer subtract(Integer a, Integer b) {
  refuse_overflow(__builtin_sub_overflow(a, b, &a));
  return a;
}

inline Integer multiply(Integer a, Integer b) {
  refuse_overflow(__builtin_mul_overflow(a, b, &a));
  return a;
}

inline Integer divide(Integer a, Integer b) {
  if (b == 0) throw ExpressionError("divides by zero");
  return b == -1 ? subtract(0, a) : a / b;
}

inline Integer remainder(Integer a, Integer b) { return b == -1 ? 0 : a - divide(a, b) * b; }

inline Integer ceil_div(Integer a, Integer b) {
  return divide(a, b) + (remainder(a, b) != 0 && (a < 0) == (b < 0) ? 1 : 0);
}

inline Integer floor_div(Integer a, Integer b) {
  return divide(a, b) - (remainder(a, b) != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

inline Integer power(Integer base, Integer exponent) {
  if (exponent < 0) throw ExpressionError("has a negative power, which is no whole number");
  if (exponent < 2) return exponent == 0 ? 1 : base;
  const Integer root = power(base, exponent / 2);
  return multiply(multiply(root, root), exponent % 2 != 0 ? base : 1);
}

inline Integer shift_count(Integer count) {
  if (count < 0 || count > 62) throw ExpressionError("shifts by less than 0 or more than 62");
  return count;
}

inline Integer less(Integer a, Integer b) { return a < b ? 1 : 0; }

// Which rule bounds_of() uses to get bounds on a result from bounds on its operands. The first four
// are monotone in each operand, so the result's extremes lie at the operands' extremes.
enum class Shape {
  monotone,
  sum,
  product,
  quotient,
  equal,
  unequal,
  remainder,
  other,
};

struct Operation {
  std::string_view name;
  Integer (*apply)(Integer, Integer);
  Shape shape = Shape::monotone;
  int precedence = 0;
};

inline constexpr int comparison = 1, tightest = 6;

// As in Python, & and | bind more tightly than a comparison. ** binds more tightly than a sign.
inline constexpr Operation operators[] = {
    {"==", [](Integer a, Integer b) -> Integer { return a == b ? 1 : 0; }, Shape::equal,
     comparison},
    {"!=", [](Integer a, Integer b) -> Integer { return a != b ? 1 : 0; }, Shape::unequal,
     comparison},
    {"<", less, Shape::monotone, comparison},
    {">", [](Integer a, Integer b) { return less(b, a); }, Shape::monotone, comparison},
    {"<=", [](Integer a, Integer b) { return 1 - less(b, a); }, Shape::monotone, comparison},
    {">=", [](Integer a, Integer b) { return 1 - less(a, b); }, Shape::monotone, comparison},
    {"|", [](Integer a, Integer b) { return a | b; }, Shape::other, 2},
    {"&", [](Integer a, Integer b) { return a & b; }, Shape::other, 3},
    {"<<", [](Integer a, Integer b) { return multiply(a, Integer{1} << shift_count(b)); },
     Shape::monotone, 4},
    {">>", [](Integer a, Integer b) { return a >> shift_count(b); }, Shape::monotone, 4},
    {"+", add, Shape::sum, 5},
    {"-", subtract, Shape::sum, 5},
    {"*", multiply, Shape::product, tightest},
    {"/", divide, Shape::quotient, tightest},
    {"//", floor_div, Shape::quotient, tightest},
    {"%", remainder, Shape::remainder, tightest},
    {"**", power, Shape::other, tightest + 1}};

inline constexpr Operation functions[] = {
    {"ceil_div", ceil_div, Shape::quotient},
    {"round_up", [](Integer a, Integer b) { return multiply(ceil_div(a, b), b); }, Shape::other},
    {"min", [](Integer a, Integer b) { return std::min(a, b); }},
    {"max", [](Integer a, Integer b) { return std::max(a, b); }}};

}  // namespace gpuhost::tuning::arithmetic
