#include "tuning/expression.hpp"

#include <doctest/doctest.h>

#include <optional>
#include <random>

using namespace gpuhost;
using tuning::Expression, tuning::ExpressionError;

namespace {

const std::vector<Param> some_names{{"n", std::int64_t{10}},
                                    {"big", std::int64_t{INT64_MAX}},
                                    {"on", true},
                                    {"type", std::string("f16")},
                                    {"alpha", 0.5}};

std::int64_t evaluated(const std::string& text) {
  return Expression(text, some_names).evaluate(some_names);
}

// With its value worked out in 128 bits; nothing if any part of it has none in 64.
struct Written {
  std::string text;
  std::optional<__int128> value;
};

Written random_expression(std::mt19937_64& random, int depth) {
  if (depth == 0) {
    const std::int64_t number = static_cast<std::int64_t>(random() >> (1 + random() % 63)) / 2;
    return {std::to_string(number), number};
  }
  const Written left = random_expression(random, depth - 1),
                right = random_expression(random, depth - 1);
  const char sign = "+-*/%<"[random() % 6];
  Written whole{"(" + left.text + ' ' + sign + ' ' + right.text + ")"};
  if (!left.value || !right.value || ((sign == '/' || sign == '%') && *right.value == 0))
    return whole;
  const __int128 a = *left.value, b = *right.value;
  __int128 value = a < b ? 1 : 0;
  if (sign == '+') value = a + b;
  if (sign == '-') value = a - b;
  if (sign == '*') value = a * b;
  if (sign == '/') value = a / b;
  if (sign == '%') value = a % b;
  if (value >= INT64_MIN && value <= INT64_MAX) whole.value = value;
  return whole;
}

}  // namespace

TEST_CASE("an expression has C's arithmetic, with words for its logic too") {
  const std::pair<const char*, std::int64_t> examples[] = {
      {"2 + 3 * 4", 14},       {"(2 + 3) * 4", 20},      {"-7 / 2", -3},
      {"n - 3 - 2", 5},        {"1 << 4 >> 1", 8},       {"n % 4 == 2 and on", 1},
      {"not n > 3", 0},        {"!on || n != 10", 0},    {"n < 5 ? 1 : n < 20 ? 2 : 3", 2},
      {"ceil_div(n, 4)", 3},   {"round_up(n, 4)", 12},   {"min(n, 3) + max(n, 3)", 13},
      {"type == 'f16'", 1},    {"type != 'f16'", 0},     {"n & (n - 1)", 8},
      {"n == 10 or 1 / 0", 1}, {"n != 10 and 1 / 0", 0}, {"ceil_div(big, 2)", INT64_MAX / 2 + 1}};
  for (const auto& example : examples)
    CHECK_MESSAGE(evaluated(example.first) == example.second, std::string(example.first));
}

TEST_CASE("Python's spellings have Python's meanings, or the message gives ours") {
  const std::pair<const char*, std::int64_t> examples[] = {
      {"n // 4", 2},     {"-7 // 2", -4},      {"7 // -2", -4},    {"2 ** n", 1024},
      {"-2 ** 2", -4},   {"2 ** 3 ** 2", 512}, {"3 * 2 ** 2", 12}, {"1 ** big", 1},
      {"on == True", 1}, {"on == False", 0}};
  for (const auto& example : examples)
    CHECK_MESSAGE(evaluated(example.first) == example.second, std::string(example.first));
  CHECK_THROWS_WITH(evaluated("1 if on else 2"), doctest::Contains("condition ? one : other"));
  CHECK_THROWS_WITH(evaluated("n in (1, 2)"), doctest::Contains("x == 1 or x == 2"));
}

TEST_CASE("overflow and division by zero are errors") {
  for (const char* text : {"big + 1", "-big - 2", "big * 2", "1 << 63", "1 << -1", "1 >> 64",
                           "n / 0", "n % 0", "ceil_div(n, 0)", "round_up(big, 2)",
                           "(-big - 1) / -1", "-(-big - 1)", "2 ** 63", "2 ** -1", "n // 0"}) {
    INFO(std::string(text));
    const Expression expression(text, some_names);
    CHECK_THROWS_AS(expression.evaluate(some_names), ExpressionError);
  }
}

TEST_CASE("what is no expression, or is past the limits, is refused when it is read") {
  const std::string too_deep = std::string(100, '(') + "1" + std::string(100, ')');
  std::string too_long = "1";
  while (too_long.size() <= tuning::max_expression_bytes) too_long += "+1";
  for (const std::string& text :
       std::vector<std::string>{"", "n +", "(n", "n)", "n n", "m", "1.5", "alpha", "type", "n = 1",
                                "1 < n < 20", "f(n)", "min(n)", "9223372036854775808",
                                "type == 'f16", too_deep, too_long, std::string(500, '-') + "1"}) {
    INFO(text);
    CHECK_THROWS_AS(Expression(text, some_names), ExpressionError);
  }
}

TEST_CASE("a random expression has its exact value, or is an error") {
  std::mt19937_64 random(16);
  int valued = 0;
  for (int i = 0; i < 3000; ++i) {
    const Written written = random_expression(random, 1 + i % 3);
    INFO(written.text);
    if (!written.value) {
      CHECK_THROWS_AS(evaluated(written.text), ExpressionError);
      continue;
    }
    ++valued;
    CHECK(evaluated(written.text) == static_cast<std::int64_t>(*written.value));
  }
  CHECK(valued > 1000);
  CHECK(valued < 2900);
}
