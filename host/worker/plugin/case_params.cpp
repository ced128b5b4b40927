#include "worker/plugin/case_params.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/strings.hpp"
#include "device/failure.hpp"

namespace gpuhost::worker {

const Value& CaseParams::find(const char* name) {
  for (std::size_t i = 0; name != nullptr && i < params_.size(); ++i) {
    if (params_[i].name != name) continue;
    read_[i] = true;
    return params_[i].value;
  }
  const auto tuned = std::ranges::find(tuning_, text_of(name), &Param::name);
  if (tuned != tuning_.end()) return tuned->value;
  std::vector<std::string> names(params_.size());
  std::ranges::transform(params_, names.begin(), &Param::name);
  for (const Param& tunable : tuning_) names.push_back(tunable.name);
  throw device::CaseFailure(
      Status::error, fmt::format("it asked for the parameter \"{}\", which it does not declare{}",
                                 text_of(name), suggestion(text_of(name), names)));
}

template <class Type>
const Type& CaseParams::typed(const char* name, const char* wanted) {
  if (const Type* value = std::get_if<Type>(&find(name))) return *value;
  throw device::CaseFailure(
      Status::error,
      fmt::format("it asked for the parameter \"{}\" as {}, which it is not", name, wanted));
}

std::int64_t CaseParams::integer(const char* name) {
  if (const bool* flag = std::get_if<bool>(&find(name))) return *flag ? 1 : 0;
  return typed<std::int64_t>(name, "an integer");
}

double CaseParams::real(const char* name) { return typed<double>(name, "a real"); }

const std::string& CaseParams::text(const char* name) { return typed<std::string>(name, "text"); }

std::vector<std::string> CaseParams::unread() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < params_.size(); ++i) {
    if (!read_[i]) names.push_back(params_[i].name);
  }
  return names;
}

}  // namespace gpuhost::worker
