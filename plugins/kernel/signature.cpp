#include "kernel/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/core/demangle.hpp>

#include "core/strings.hpp"

namespace gpuhost::kernel {
namespace {

struct Parameter {
  std::string type;  // as the demangler spells it: "float const*"
  std::size_t bytes;
};

std::vector<Parameter> parameters_of(const std::string& lowered) {
  constexpr std::string_view opening = "gpuhost_parameter<";
  const std::string text = boost::core::demangle(lowered.c_str());
  std::vector<Parameter> parameters;
  for (std::size_t at = text.find(opening); at != std::string::npos;) {
    at += opening.size();
    const std::size_t comma = text.find(", ", at);
    const std::size_t end = text.find(", gpuhost_end>", comma);
    parameters.push_back({text.substr(comma + 2, end - comma - 2), std::stoul(text.substr(at))});
    at = text.find(opening, end);
  }
  return parameters;
}

// Null for a vector, a struct, an enum and void.
const ElementType* scalar_named(std::string_view name) {
  constexpr std::pair<std::string_view, std::uint32_t> scalars[] = {
      {"float", GPUHOST_F32},          {"double", GPUHOST_F64},
      {"__half", GPUHOST_F16},         {"__nv_bfloat16", GPUHOST_BF16},
      {"__nv_fp8_e4m3", GPUHOST_E4M3}, {"__nv_fp8_e5m2", GPUHOST_E5M2},
      {"bool", GPUHOST_BOOL},          {"char", GPUHOST_I8},
      {"short", GPUHOST_I16},          {"int", GPUHOST_I32},
      {"long", GPUHOST_I64},           {"long long", GPUHOST_I64}};
  for (const std::string_view sign : {"unsigned ", "signed "}) {
    if (name.starts_with(sign)) name.remove_prefix(sign.size());
  }
  for (const auto& [spelling, code] : scalars) {
    if (name == spelling) return find_element_type(code);
  }
  return nullptr;
}

bool alike(const ElementType& taken, const ElementType& given) {
  return taken.is_float || given.is_float ? taken.code == given.code : taken.bytes == given.bytes;
}

// Kernels read any buffer as bytes or vectors, and narrow types packed in words.
bool can_point_to(std::string pointee, const Argument& buffer) {
  if (buffer.is_result() && !buffer.is_in_other_stages && pointee.ends_with(" const")) return false;
  for (const char* qualifier : {" const", " volatile"})
    pointee = replace_all(pointee, qualifier, "");
  const ElementType* taken = scalar_named(pointee);
  if (taken == nullptr || buffer.role == GPUHOST_SCRATCH) return true;
  const bool packs = !taken->is_float && (taken->bytes == 1 || buffer.type->bytes < 4);
  return packs || alike(*taken, *buffer.type);
}

bool accepts(const Parameter& parameter, const Argument& argument) {
  std::string type = replace_all(parameter.type, " restrict", "");
  constexpr std::size_t tensor_map_bytes = 128;
  if (argument.is_tensor_map()) return parameter.bytes == tensor_map_bytes;
  if (type.ends_with('*') == argument.is_value()) return false;
  if (!argument.is_value()) {
    type.pop_back();
    return !type.ends_with('*') && can_point_to(type, argument);
  }
  const ElementType* taken = scalar_named(type);
  return taken != nullptr ? alike(*taken, *argument.type) : parameter.bytes == argument.type->bytes;
}

}  // namespace

const char* const signature_source = R"(
struct gpuhost_end;
template <int gpuhost_n, class gpuhost_t, class> struct gpuhost_parameter;
template <class gpuhost_t> struct gpuhost_parameters;
template <class... gpuhost_t> struct gpuhost_parameters<void(gpuhost_t...)> {
  using gpuhost_list = void(gpuhost_parameter<sizeof(gpuhost_t), gpuhost_t, gpuhost_end>*...);
};
#if __cplusplus >= 201703L
template <class... gpuhost_t>
struct gpuhost_parameters<void(gpuhost_t...) noexcept> : gpuhost_parameters<void(gpuhost_t...)> {};
#endif
template <class gpuhost_t> __device__ char gpuhost_signature;
)";

std::string signature_expression(const std::string& function) {
  return "&gpuhost_signature<gpuhost_parameters<decltype(" + function + ")>::gpuhost_list>";
}

std::string mismatch(const std::string& lowered, const std::vector<Argument>& arguments) {
  const std::vector<Parameter> parameters = parameters_of(lowered);
  if (parameters.size() != arguments.size()) {
    std::vector<std::string> types(parameters.size());
    std::ranges::transform(parameters, types.begin(), &Parameter::type);
    return fmt::format("takes {} ({}), and is given {}", counted(types.size(), "argument"),
                       join(types, ", "), arguments.size());
  }
  constexpr const char* roles[] = {"value", "input", "output", "in_out", "scratch"};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& given = arguments[i];
    if (accepts(parameters[i], given)) continue;
    const std::string kind = given.is_tensor_map()
                                 ? "tensor map of"
                                 : fmt::format("{} {}", given.type->name, roles[given.role]);
    const bool is_about_map = given.is_tensor_map() || parameters[i].type == "CUtensorMap_st";
    return fmt::format(
        "takes {} as argument {}, and is given the {} \"{}\"{}", parameters[i].type, i + 1, kind,
        given.name,
        is_about_map ? "; a tensor_map goes with a CUtensorMap that is taken by value" : "");
  }
  return "";
}

}  // namespace gpuhost::kernel
