#include "scenario/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace gpuhost::scenario {
namespace {

// What rounding may take from a count of steps, so that 0.1 to 0.3 by 0.1 ends at 0.3.
constexpr double slack = 1e-9;

double as_real(const Value& value) {
  const auto* integer = std::get_if<std::int64_t>(&value);
  return integer != nullptr ? static_cast<double>(*integer) : std::get<double>(value);
}

// The span of two 64-bit integers needs all 64 bits.
std::uint64_t bits_of(const Value& value) {
  return static_cast<std::uint64_t>(std::get<std::int64_t>(value));
}

std::uint64_t whole_steps(const Sweep& sweep) {
  return (bits_of(sweep.to) - bits_of(sweep.from)) / bits_of(sweep.stride);
}

// Rounds to 12 digits, since the noise of binary arithmetic would give ids such as
// 0.30000000000000004.
double tidy(double value) {
  const std::string text = fmt::format("{:.12g}", value);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

void append_if_larger(std::vector<Value>& values, Value value) {
  if (values.back() < value) values.push_back(std::move(value));
}

void append_integers(const Sweep& sweep, std::vector<Value>& values) {
  if (!sweep.multiplies) {
    for (std::uint64_t left = whole_steps(sweep); left > 0; --left) {
      values.emplace_back(std::get<std::int64_t>(values.back()) +
                          std::get<std::int64_t>(sweep.stride));
    }
    return;
  }
  const std::int64_t from = std::get<std::int64_t>(sweep.from);
  const std::int64_t to = std::get<std::int64_t>(sweep.to);
  const double times = as_real(sweep.stride);
  if (times == std::floor(times) && times < 0x1p63) {
    const auto factor = static_cast<std::int64_t>(times);
    for (std::int64_t value = from; value <= to / factor;) values.emplace_back(value *= factor);
    return;
  }
  // Multiplication, unlike pow, gives the same bits, and so the same ids, on every machine.
  double value = static_cast<double>(from) * times;
  for (auto left = static_cast<std::size_t>(sweep_length(sweep)); left > 0; --left) {
    if (value >= 0x1p63 || std::llround(value) > to) break;
    append_if_larger(values, static_cast<std::int64_t>(std::llround(value)));
    value *= times;
  }
}

void append_reals(const Sweep& sweep, std::vector<Value>& values) {
  const double from = as_real(sweep.from), stride = as_real(sweep.stride);
  const auto length = static_cast<std::size_t>(sweep_length(sweep));
  double value = from;
  for (std::size_t i = 1; i < length; ++i) {
    value = sweep.multiplies ? value * stride : std::fma(static_cast<double>(i), stride, from);
    if (!sweep.multiplies && std::fabs(value) < slack * stride) value = 0;
    append_if_larger(values, std::min(tidy(value), as_real(sweep.to)));
  }
}

}  // namespace

double sweep_length(const Sweep& sweep) {
  if (std::holds_alternative<std::int64_t>(sweep.stride)) {
    return static_cast<double>(whole_steps(sweep)) + 1;
  }
  const double from = as_real(sweep.from), to = as_real(sweep.to), stride = as_real(sweep.stride);
  const double steps =
      sweep.multiplies ? (std::log(to) - std::log(from)) / std::log(stride) : (to - from) / stride;
  return std::floor(steps + slack) + 1;
}

std::vector<Value> sweep_values(const Sweep& sweep) {
  std::vector<Value> values{sweep.from};
  values.reserve(static_cast<std::size_t>(sweep_length(sweep)));
  if (std::holds_alternative<std::int64_t>(sweep.from)) {
    append_integers(sweep, values);
  } else {
    append_reals(sweep, values);
  }
  return values;
}

}  // namespace gpuhost::scenario
