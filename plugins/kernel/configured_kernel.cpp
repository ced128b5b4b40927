#include "kernel/configured_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/strings.hpp"
#include "gpuhost/sdk/failure.hpp"
#include "kernel/program.hpp"
#include "kernel/signature.hpp"

namespace gpuhost::kernel {
namespace {

using Limits = std::array<std::int64_t, 3>;

Param value_in(const gpuhost_host& host, const std::string& name, const Value& example) {
  if (std::holds_alternative<double>(example)) return {name, host.real(&host, name.c_str())};
  if (std::holds_alternative<std::string>(example))
    return {name, text_of(host.text(&host, name.c_str()))};
  const std::int64_t number = host.integer(&host, name.c_str());
  return {name, std::holds_alternative<bool>(example) ? Value(number != 0) : Value(number)};
}

Scope scope_of(const gpuhost_host& host, const KernelFile& file, const Kernel& kernel) {
  Scope scope;
  for (const plugins::ParamInfo& param : file.params)
    scope.push_back(value_in(host, param.name, param.fallback));
  for (const Tunable& tunable : kernel.tunables)
    scope.push_back(value_in(host, tunable.name, tunable.values[0]));
  return scope;
}

std::array<unsigned, 3> size_of(const char* what, const std::vector<tuning::Expression>& extents,
                                const Limits& limits, const Scope& scope) {
  std::array<unsigned, 3> size{1, 1, 1};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t extent = whole(extents[axis], scope);
    if (extent < 1 || extent > limits[axis]) {
      throw Failure(extent < 1 ? GPUHOST_ERROR : GPUHOST_TOO_MUCH,
                    fmt::format("the {}'s extent \"{}\" is {}, and must be from 1 to {}", what,
                                extents[axis].text(), extent, limits[axis]));
    }
    size[axis] = static_cast<unsigned>(extent);
  }
  return size;
}

// The limits are those of every architecture from Turing on.
Geometry geometry_of(const Kernel& kernel, const Scope& scope, const gpuhost_device& device) {
  constexpr unsigned most_threads = 1024;
  Geometry geometry{
      .block = size_of("block", kernel.block, {most_threads, most_threads, 64}, scope),
      .grid = size_of("grid", kernel.grid, {INT32_MAX, 65535, 65535}, scope),
      .cluster = size_of("cluster", kernel.cluster, {16, 16, 16}, scope),
      .clustered = !kernel.cluster.empty(),
      .cooperative = kernel.cooperative};
  if (const unsigned threads = geometry.block[0] * geometry.block[1] * geometry.block[2];
      threads > most_threads) {
    throw Failure(GPUHOST_TOO_MUCH,
                  fmt::format("a block has {} threads, and can have {}", threads, most_threads));
  }
  if (geometry.clustered && device.compute_capability < 90)
    throw Failure(GPUHOST_SKIP, "clusters need compute capability 9.0");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (geometry.grid[axis] % geometry.cluster[axis] == 0) continue;
    throw Failure(GPUHOST_ERROR,
                  fmt::format("the cluster's extent {} does not divide the grid's {}",
                              geometry.cluster[axis], geometry.grid[axis]));
  }
  const std::int64_t shared = kernel.shared_bytes ? whole(*kernel.shared_bytes, scope) : 0;
  if (shared < 0 || shared > INT32_MAX)
    throw Failure(shared < 0 ? GPUHOST_ERROR : GPUHOST_TOO_MUCH,
                  fmt::format("shared_bytes is {}", shared));
  geometry.shared_bytes = static_cast<unsigned>(shared);
  return geometry;
}

// A value that its type cannot hold is refused, where C would cut it short.
std::uint64_t bits_of(const Argument& argument, const Scope& scope) {
  const ElementType& type = *argument.type;
  if (type.is_float) return float_bits(real(argument.value, scope), type);
  const std::int64_t value = whole(std::get<tuning::Expression>(argument.value), scope);
  const std::uint64_t mask =
      type.code == GPUHOST_BOOL ? 1 : ~std::uint64_t{0} >> (64 - 8 * type.bytes);
  const std::uint64_t bits = static_cast<std::uint64_t>(value) & mask;
  if (whole_value(bits, type) == value && (type.is_signed || value >= 0)) return bits;
  throw Failure(GPUHOST_ERROR, fmt::format("the value \"{}\" is {}, which {} cannot hold",
                                           argument.name, value, type.name));
}

// The reference's float results may be of a wider type.
std::vector<Argument> as_passed(const KernelFile& file, const Kernel& kernel) {
  std::vector<Argument> arguments = kernel.arguments;
  if (&kernel != &file.reference) return arguments;
  for (Argument& argument : arguments) {
    if (argument.is_result()) argument.type = &file.truth_type(argument);
  }
  return arguments;
}

}  // namespace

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

ConfiguredKernel::ConfiguredKernel(const gpuhost_host& host, const KernelFile& file,
                                   const Kernel& described)
    : kernel(described), scope(scope_of(host, file, kernel)) {
  // An empty buffer skips the case, before its empty grid can be an error.
  for (const Argument& argument : kernel.arguments) shape_of(argument, scope);
  geometry = geometry_of(kernel, scope, *host.device);
  for (const Argument& argument : kernel.arguments)
    words.push_back(argument.is_value() ? bits_of(argument, scope) : 0);
  for (const Argument& constant : file.constants) {
    if (std::ranges::count(kernel.arguments, constant.name, &Argument::name) == 0)
      symbols.push_back(constant.name);
  }
  binary = binary_of(program_for(kernel, scope, symbols, host.device->compute_capability));
  for (const std::string& header : binary->headers) host.reads(&host, header.c_str());
  const std::string fault = mismatch(binary->lowered.at(signature_name), as_passed(file, kernel));
  if (!fault.empty())
    throw Failure(GPUHOST_ERROR, fmt::format("{}: {} {}", kernel.place, kernel.function, fault));
}

std::uint64_t ConfiguredKernel::code() const {
  std::string work = fmt::format("{} {}", binary->lowered[function_name], geometry.shared_bytes);
  const auto add = [&](const auto& numbers) {
    for (const auto number : numbers) work += fmt::format(" {}", number);
    work += ';';
  };
  for (const auto& extents : {geometry.block, geometry.grid, geometry.cluster}) add(extents);
  add(words);
  for (const Argument& argument : kernel.arguments) add(shape_of(argument, scope));
  return hash_bytes(work + binary->cubin);
}

}  // namespace gpuhost::kernel
