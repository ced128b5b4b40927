#include "tuning/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/strings.hpp"
#include "tuning/arithmetic.hpp"

namespace gpuhost::tuning {
namespace {

bool is_word_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_quoted(std::string_view token) { return token.starts_with('"') || token.starts_with('\''); }

std::string_view first_token(std::string_view text) {
  if (is_quoted(text)) {
    const std::size_t end = text.find(text[0], 1);
    if (end == std::string_view::npos) throw ExpressionError("has a quote that is not closed");
    return text.substr(0, end + 1);
  }
  const std::size_t word = std::ranges::find_if_not(text, is_word_letter) - text.begin();
  if (word != 0) return text.substr(0, word);
  for (const std::string_view pair : {"==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "//", "**"}) {
    if (text.starts_with(pair)) return pair;
  }
  return text.substr(0, 1);
}

}  // namespace

// Recursive descent. Each member reads a part of the grammar, and returns the place of its term.
class ExpressionParser {
 public:
  ExpressionParser(Expression& expression, const std::vector<Param>& scope)
      : terms_(expression.terms_), scope_(scope), rest_(expression.text_) {}

  void parse() {
    advance();
    choice();
    if (!token_.empty()) refuse_token("an operator");
  }

 private:
  using Kind = Expression::Kind;

  std::string_view advance() {
    rest_.remove_prefix(token_.size());
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return std::exchange(token_, first_token(rest_));
  }

  bool take(std::string_view token) { return token_ == token && !advance().empty(); }

  void expect(std::string_view token) {
    if (!take(token)) refuse_token(fmt::format("\"{}\"", token));
  }

  [[noreturn]] void refuse_token(std::string_view wanted) const {
    if (rest_.empty()) throw ExpressionError(fmt::format("ends where it needs {}", wanted));
    const char* hint = token_ == "if"   ? "; write a choice as \"condition ? one : other\""
                       : token_ == "in" ? "; write it as \"x == 1 or x == 2\""
                                        : "";
    throw ExpressionError(fmt::format("needs {} at \"{}\"{}", wanted, printable(rest_), hint));
  }

  std::size_t add(Expression::Term term) {
    terms_.push_back(std::move(term));
    return terms_.size() - 1;
  }

  std::size_t combine(const arithmetic::Operation* operation, std::size_t a, std::size_t b) {
    return add({.kind = Kind::arithmetic, .operation = operation, .operands = {a, b}});
  }

  static const arithmetic::Operation* operator_named(std::string_view name) {
    return std::ranges::find(arithmetic::operators, name, &arithmetic::Operation::name);
  }

  // Negation is 0 - x, and `not` is 0 == x.
  std::size_t with_zero(std::string_view name, std::size_t operand) {
    return combine(operator_named(name), add({}), operand);
  }

  std::size_t nested(std::size_t (ExpressionParser::*part)()) {
    if (++depth_ > max_expression_depth) {
      throw ExpressionError(fmt::format("is nested more than {} deep", max_expression_depth));
    }
    const std::size_t term = (this->*part)();
    --depth_;
    return term;
  }

  std::size_t choice() {
    const std::size_t condition = disjunction();
    if (!take("?")) return condition;
    const std::size_t if_true = nested(&ExpressionParser::choice);
    expect(":");
    const std::size_t if_false = nested(&ExpressionParser::choice);
    return add({.kind = Kind::choice, .operands = {condition, if_true, if_false}});
  }

  std::size_t disjunction() {
    std::size_t left = conjunction();
    while (take("or") || take("||"))
      left = add({.kind = Kind::disjunction, .operands = {left, conjunction()}});
    return left;
  }

  std::size_t conjunction() {
    std::size_t left = negation();
    while (take("and") || take("&&"))
      left = add({.kind = Kind::conjunction, .operands = {left, negation()}});
    return left;
  }

  std::size_t negation() {
    if (take("not")) return with_zero("==", nested(&ExpressionParser::negation));
    return operations(arithmetic::comparison);
  }

  std::size_t operations(int precedence) {
    if (precedence > arithmetic::tightest) return operand();
    std::size_t left = operations(precedence + 1);
    for (bool first = true;; first = false) {
      const arithmetic::Operation* found = operator_named(token_);
      if (found == std::end(arithmetic::operators) || found->precedence != precedence) return left;
      if (!first && precedence == arithmetic::comparison)
        throw ExpressionError("chains comparisons; join them with \"and\"");
      advance();
      left = combine(found, left, operations(precedence + 1));
    }
  }

  std::size_t operand() {
    if (take("-")) return with_zero("-", nested(&ExpressionParser::operand));
    if (take("!")) return with_zero("==", nested(&ExpressionParser::operand));
    const std::size_t base = atom();
    if (!take("**")) return base;
    return combine(operator_named("**"), base, nested(&ExpressionParser::operand));
  }

  std::size_t atom() {
    if (take("(")) {
      const std::size_t inner = nested(&ExpressionParser::choice);
      expect(")");
      return inner;
    }
    if (token_.empty() || !is_word_letter(token_[0])) refuse_token("a number or a name");
    const std::string_view word = advance();
    if (std::isdigit(word[0]) != 0) return number(word);
    if (word == "true" || word == "True") return add({.number = 1});
    if (word == "false" || word == "False") return add({});
    return take("(") ? call(word) : name(word);
  }

  std::size_t number(std::string_view word) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    arithmetic::refuse_overflow(error != std::errc());
    if (end != word.end() || token_ == ".")
      throw ExpressionError("has a number that is not a whole one in plain digits");
    return add({.number = value});
  }

  std::size_t call(std::string_view word) {
    std::vector<std::string> names;
    for (const arithmetic::Operation& function : arithmetic::functions) {
      names.emplace_back(function.name);
      if (function.name != word) continue;
      const std::size_t first = nested(&ExpressionParser::choice);
      expect(",");
      const std::size_t second = nested(&ExpressionParser::choice);
      expect(")");
      return combine(&function, first, second);
    }
    throw ExpressionError(
        fmt::format("calls the unknown function \"{}\"{}", word, suggestion(word, names)));
  }

  std::size_t name(std::string_view word) {
    const auto found = std::ranges::find(scope_, word, &Param::name);
    if (found == scope_.end()) {
      std::vector<std::string> names(scope_.size());
      std::ranges::transform(scope_, names.begin(), &Param::name);
      throw ExpressionError(
          fmt::format("uses the unknown name \"{}\"{}", word, suggestion(word, names)));
    }
    if (std::holds_alternative<double>(found->value))
      throw ExpressionError(fmt::format("uses {}, which is no whole number", word));
    const std::int64_t place = found - scope_.begin();
    if (std::holds_alternative<std::string>(found->value)) return text_comparison(place);
    return add({.kind = Kind::name, .number = place});
  }

  std::size_t text_comparison(std::int64_t place) {
    const std::string_view sign = advance();
    if ((sign != "==" && sign != "!=") || !is_quoted(token_)) {
      throw ExpressionError(
          fmt::format("uses {0}, which is text, so it can only be compared: {0} == 'text'",
                      scope_[place].name));
    }
    const std::string_view quoted = advance();
    const std::size_t equals =
        add({Kind::text_equals, place, std::string(quoted.substr(1, quoted.size() - 2))});
    return sign == "==" ? equals : with_zero("==", equals);
  }

  std::vector<Expression::Term>& terms_;
  const std::vector<Param>& scope_;
  std::string_view rest_, token_;  // the token starts the rest
  std::size_t depth_ = 0;
};

Expression::Expression(std::string_view text, const std::vector<Param>& scope) : text_(text) {
  if (text.size() > max_expression_bytes) {
    throw ExpressionError(fmt::format("is over the limit of {} bytes", max_expression_bytes));
  }
  ExpressionParser(*this, scope).parse();
}

std::int64_t Expression::value_of(const Term& term, std::span<const Param> scope) const {
  const auto operand = [&](int index) { return value_of(terms_[term.operands[index]], scope); };
  switch (term.kind) {
    case Kind::name: {
      const Value& value = scope[term.number].value;
      if (const bool* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
      return std::get<std::int64_t>(value);
    }
    case Kind::text_equals:
      return std::get<std::string>(scope[term.number].value) == term.text ? 1 : 0;
    case Kind::conjunction:
      return operand(0) != 0 && operand(1) != 0 ? 1 : 0;
    case Kind::disjunction:
      return operand(0) != 0 || operand(1) != 0 ? 1 : 0;
    case Kind::choice:
      return operand(operand(0) != 0 ? 1 : 2);
    case Kind::arithmetic: {
      const std::int64_t left = operand(0);
      return term.operation->apply(left, operand(1));
    }
    default:
      return term.number;
  }
}

std::int64_t Expression::evaluate(std::span<const Param> scope) const {
  return value_of(terms_.back(), scope);
}

std::optional<Bounds> Expression::bounds_of(const Term& term, std::span<const Param> scope,
                                            std::span<const Bounds> bounds) const {
  constexpr Bounds unknown_truth{0, 1, 1};
  if (term.kind == Kind::number) return exactly(term.number);
  if (term.kind == Kind::name) return bounds[term.number];
  if (term.kind == Kind::text_equals)
    return bounds[term.number].is_zero() ? exactly(value_of(term, scope)) : unknown_truth;

  const auto operand = [&](int index) {
    return bounds_of(terms_[term.operands[index]], scope, bounds);
  };
  const auto truth_of = [&](std::optional<Bounds> value) {
    if (!value || value->is_zero()) return value;
    return std::optional(value->may_be_zero() ? unknown_truth : exactly(std::int64_t{1}));
  };
  const std::optional<Bounds> first = operand(0);
  if (!first) return {};
  if (term.kind == Kind::arithmetic) {
    const std::optional<Bounds> second = operand(1);
    return second ? tuning::bounds_of(*term.operation, *first, *second) : std::nullopt;
  }
  // The rest choose by their first operand.
  const std::optional<Bounds> second =
      term.kind == Kind::choice ? operand(1) : truth_of(operand(1));
  const auto if_true = term.kind == Kind::disjunction ? exactly(std::int64_t{1}) : second;
  const auto if_false = term.kind == Kind::conjunction   ? Bounds{}
                        : term.kind == Kind::disjunction ? second
                                                         : operand(2);
  if (first->is_zero()) return if_false;
  if (!first->may_be_zero()) return if_true;
  return if_true && if_false ? std::optional(either(*if_true, *if_false)) : std::nullopt;
}

bool Expression::is_never_true(std::span<const Param> scope, std::span<const Bounds> bounds) const {
  const std::optional<Bounds> whole = bounds_of(terms_.back(), scope, bounds);
  return whole && whole->is_zero();
}

std::vector<std::size_t> Expression::places() const {
  std::vector<std::size_t> found;
  for (const Term& term : terms_) {
    if (term.kind == Kind::name || term.kind == Kind::text_equals) found.push_back(term.number);
  }
  return found;
}

}  // namespace gpuhost::tuning
