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
Geometry geometry_of(const Stage& stage, const Scope& scope, const gpuhost_device& device) {
  constexpr unsigned most_threads = 1024;
  Geometry geometry{.block = size_of("block", stage.block, {most_threads, most_threads, 64}, scope),
                    .grid = size_of("grid", stage.grid, {INT32_MAX, 65535, 65535}, scope),
                    .cluster = size_of("cluster", stage.cluster, {16, 16, 16}, scope),
                    .clustered = !stage.cluster.empty(),
                    .cooperative = stage.cooperative};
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
  const std::int64_t shared = stage.shared_bytes ? whole(*stage.shared_bytes, scope) : 0;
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
std::vector<Argument> as_passed(const KernelFile& file, const Kernel& kernel, const Stage& stage) {
  std::vector<Argument> arguments = stage.arguments;
  if (&kernel != &file.reference) return arguments;
  for (Argument& argument : arguments) {
    if (argument.is_result()) argument.type = &file.truth_type(argument);
  }
  return arguments;
}

ConfiguredStage configure_stage(const Stage& stage, const std::vector<Argument>& arguments,
                                const Scope& scope, const gpuhost_device& device) {
  ConfiguredStage configured{stage, geometry_of(stage, scope, device)};
  for (const Argument& argument : arguments) {
    if (argument.is_tensor_map())
      configured.tilings[configured.words.size()] = tiling_of(argument, scope, device);
    configured.words.push_back(argument.is_value() ? bits_of(argument, scope) : 0);
  }
  return configured;
}

// The constants to copy into this unit's __constant__ variables: those that no stage takes as an
// argument. A unit that never mentions one goes without it, unless no unit does: then it is asked
// for all the same, so that the compiler reports it missing.
std::vector<std::string> symbols_of(std::size_t unit, const Kernel& kernel,
                                    const KernelFile& file) {
  std::vector<std::string> symbols;
  for (const Argument& constant : file.constants) {
    const auto mentions = [&](const Unit& one) {
      return one.sources.vocabulary.words.contains(constant.name);
    };
    const auto passes = [&](const Stage& stage) {
      return (stage.unit == unit || !mentions(kernel.units[unit])) &&
             std::ranges::count(stage.arguments, constant.name, &Argument::name) != 0;
    };
    if (std::ranges::none_of(kernel.stages, passes) &&
        (mentions(kernel.units[unit]) || std::ranges::none_of(kernel.units, mentions)))
      symbols.push_back(constant.name);
  }
  return symbols;
}

// Also gives each of the unit's stages its lowered name.
ConfiguredUnit compile_unit(const gpuhost_host& host, const KernelFile& file, const Kernel& kernel,
                            std::size_t unit, ConfiguredKernel& configured) {
  std::vector<std::string> functions;
  for (const Stage& stage : kernel.stages) {
    if (stage.unit == unit) functions.push_back(stage.function);
  }
  const std::vector<std::string> symbols = symbols_of(unit, kernel, file);
  ConfiguredUnit compiled{binary_of(program_for(
      kernel.units[unit], functions, symbols, configured.scope, host.device->compute_capability))};
  for (const std::string& header : compiled.binary->headers) host.reads(&host, header.c_str());

  const std::vector<std::string>& lowered = compiled.binary->lowered;
  std::size_t next = 0;
  for (ConfiguredStage& one : configured.stages) {
    const Stage& stage = one.stage;
    if (stage.unit != unit) continue;
    one.lowered = lowered.at(next++);
    const std::string fault = mismatch(lowered.at(next++), as_passed(file, kernel, stage));
    if (!fault.empty())
      throw Failure(GPUHOST_ERROR, fmt::format("{}: {} {}", stage.place, stage.function, fault));
  }
  for (const std::string& symbol : symbols) compiled.symbols[symbol] = lowered.at(next++);
  return compiled;
}

}  // namespace

ConfiguredKernel::ConfiguredKernel(const gpuhost_host& host, const KernelFile& file,
                                   const Kernel& kernel)
    : scope(scope_of(host, file, kernel)) {
  // An empty buffer skips the case, before its empty grid can be an error.
  for (const Stage& stage : kernel.stages) {
    for (const Argument& argument : stage.arguments) shape_of(argument, scope);
  }
  for (const Stage& stage : kernel.stages) {
    in_stage(stage, kernel.stages.size(), [&] {
      stages.push_back(configure_stage(stage, as_passed(file, kernel, stage), scope, *host.device));
    });
  }
  for (std::size_t unit = 0; unit < kernel.units.size(); ++unit)
    units.push_back(compile_unit(host, file, kernel, unit, *this));
}

std::uint64_t ConfiguredKernel::code() const {
  std::string work;
  const auto add = [&](const auto& numbers) {
    for (const auto number : numbers) work += fmt::format(" {}", number);
    work += ';';
  };
  for (const auto& [stage, geometry, words, tilings, lowered] : stages) {
    work += fmt::format("{} {}", lowered, geometry.shared_bytes);
    for (const auto& extents : {geometry.block, geometry.grid, geometry.cluster}) add(extents);
    add(words);
    for (const Argument& argument : stage.arguments) add(shape_of(argument, scope));
    for (const auto& [place, tiling] : tilings) {
      add(tiling.box);
      work += std::to_string(tiling.swizzle);
    }
  }
  for (const ConfiguredUnit& unit : units) work += unit.binary->image;
  return hash_bytes(work);
}

void in_stage(const Stage& stage, std::size_t stage_count, const std::function<void()>& body) {
  try {
    body();
  } catch (const Failure& failure) {
    if (stage_count == 1) throw;
    throw Failure(failure.status(),
                  fmt::format("{}: {}: {}", stage.place, stage.function, failure.what()));
  }
}

}  // namespace gpuhost::kernel
