// The 64-bit integer expressions of `where` rules and kernel files.
// docs/reference/kernel-files.md has the grammar.
//
// The parser is our own, and is fuzzed, because sizes need exact 64-bit integers that report
// overflow, where the usual libraries work in doubles.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/enums.hpp"
#include "core/input_error.hpp"
#include "tuning/bounds.hpp"

namespace gpuhost::tuning {

// They bound the recursion of parsing and evaluating.
inline constexpr std::size_t max_expression_bytes = 1000, max_expression_depth = 32;

// Its message is worded to follow the expression: "divides by zero".
class ExpressionError : public InputError {
 public:
  using InputError::InputError;
};

class Expression {
 public:
  // `scope` has each name that it may use, with a value of that name's type. Throws
  // ExpressionError.
  Expression(std::string_view text, const std::vector<Param>& scope);

  // `scope` has the same names, in the same order. Throws ExpressionError on overflow, and on
  // division by zero.
  std::int64_t evaluate(std::span<const Param> scope) const;

  // Whether it is 0, and no error, for all values within `bounds`, which has an entry for each name
  // in `scope`. A text value is read from `scope` if its bounds are zero, and is otherwise taken as
  // not yet chosen.
  bool is_never_true(std::span<const Param> scope, std::span<const Bounds> bounds) const;

  const std::string& text() const { return text_; }
  // The places in the scope of the names that it uses.
  std::vector<std::size_t> places() const;

 private:
  friend class ExpressionParser;
  enum class Kind { number, name, text_equals, conjunction, disjunction, choice, arithmetic };
  struct Term {
    Kind kind = Kind::number;
    std::int64_t number = 0;  // or a name's place
    std::string text;
    const arithmetic::Operation* operation = nullptr;
    std::vector<std::size_t> operands;  // in terms_
  };

  std::int64_t value_of(const Term& term, std::span<const Param> scope) const;
  std::optional<Bounds> bounds_of(const Term& term, std::span<const Param> scope,
                                  std::span<const Bounds> bounds) const;

  std::string text_;
  std::vector<Term> terms_;  // the whole is the last
};

}  // namespace gpuhost::tuning
