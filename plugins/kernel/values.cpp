#include "kernel/values.hpp"

#include <fmt/core.h>

#include "gpuhost/sdk/failure.hpp"

namespace gpuhost::kernel {

std::int64_t whole(const tuning::Expression& expression, const Scope& scope) {
  try {
    return expression.evaluate(scope);
  } catch (const tuning::ExpressionError& error) {
    throw Failure(GPUHOST_ERROR, fmt::format("\"{}\" {}", expression.text(), error.what()));
  }
}

double real(const Number& number, const Scope& scope) {
  if (const auto* literal = std::get_if<double>(&number)) return *literal;
  if (const auto* place = std::get_if<std::size_t>(&number))
    return std::get<double>(scope[*place].value);
  return static_cast<double>(whole(std::get<tuning::Expression>(number), scope));
}

std::vector<std::uint64_t> shape_of(const Argument& buffer, const Scope& scope) {
  std::vector<std::uint64_t> shape;
  for (const tuning::Expression& expression : buffer.shape) {
    const std::int64_t extent = whole(expression, scope);
    if (extent < 1) {
      throw Failure(GPUHOST_SKIP, fmt::format("the extent \"{}\" of {} is {}", expression.text(),
                                              buffer.name, extent));
    }
    shape.push_back(extent);
  }
  return shape;
}

}  // namespace gpuhost::kernel
