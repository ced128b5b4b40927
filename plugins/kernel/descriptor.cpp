// A kernel file, as the descriptor of a plugin.
#include <deque>
#include <list>

#include "gpuhost/sdk/variant.hpp"
#include "kernel/experiment.hpp"
#include "plugins/kernel_loader.hpp"

namespace gpuhost::kernel {
namespace {

std::uint32_t type_of(const Value& value) {
  if (std::holds_alternative<std::int64_t>(value)) return GPUHOST_PARAM_INTEGER;
  if (std::holds_alternative<double>(value)) return GPUHOST_PARAM_REAL;
  return std::holds_alternative<bool>(value) ? GPUHOST_PARAM_BOOLEAN : GPUHOST_PARAM_TEXT;
}

gpuhost_param describe_param(const plugins::ParamInfo& info) {
  gpuhost_param param{
      .struct_size = sizeof param, .type = type_of(info.fallback), .name = info.name.c_str()};
  if (param.type == GPUHOST_PARAM_BOOLEAN) {
    param.integer_default = std::get<bool>(info.fallback) ? 1 : 0;
  } else if (param.type == GPUHOST_PARAM_INTEGER) {
    param.integer_default = std::get<std::int64_t>(info.fallback);
    param.integer_min = std::get<std::int64_t>(info.min);
    param.integer_max = std::get<std::int64_t>(info.max);
    if (info.is_size) param.flags = GPUHOST_PARAM_SIZE;
  } else {
    param.real_default = std::get<double>(info.fallback);
    param.real_min = std::get<double>(info.min);
    param.real_max = std::get<double>(info.max);
  }
  return param;
}

void describe_space(const Kernel& kernel, detail::Row& row) {
  for (const Tunable& tunable : kernel.tunables) {
    auto& added = row.add_tunable(tunable.name, type_of(tunable.values[0]), tunable.values.size());
    if (tunable.is_template_argument) added.abi.flags = GPUHOST_TUNABLE_TEMPLATE_ARGUMENT;
    for (const Value& value : tunable.values) {
      if (const auto* integer = std::get_if<std::int64_t>(&value))
        added.integers.push_back(*integer);
      if (const auto* flag = std::get_if<bool>(&value)) added.integers.push_back(*flag ? 1 : 0);
      if (const auto* number = std::get_if<double>(&value)) added.reals.push_back(*number);
      if (const auto* text = std::get_if<std::string>(&value)) added.texts.push_back(text->c_str());
    }
  }
  for (const std::string& rule : kernel.rules) row.rules.push_back(rule.c_str());
}

// It holds all that the descriptor points to.
class Descriptor {
 public:
  explicit Descriptor(const std::string& path) : file_(read_kernel_file(path)) {
    for (const plugins::ParamInfo& info : file_.params)
      param_list_.push_back(&params_.emplace_back(describe_param(info)));
    add_sources(file_.reference);
    for (const Kernel& kernel : file_.variants) add_variant(kernel);
    for (const std::string& source : sources_) source_list_.push_back(source.c_str());
    abi_ = {.struct_size = sizeof abi_,
            .abi_version = GPUHOST_ABI_VERSION,
            .name = file_.name.c_str(),
            .summary = file_.summary.c_str(),
            .version = file_.version.c_str(),
            .variants = variant_list_.data(),
            .params = param_list_.data(),
            .variant_count = static_cast<std::uint32_t>(variant_list_.size()),
            .param_count = static_cast<std::uint32_t>(param_list_.size()),
            .sources = source_list_.data(),
            .source_count = static_cast<std::uint32_t>(source_list_.size())};
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  const gpuhost_plugin* abi() const { return &abi_; }

 private:
  void add_sources(const Kernel& kernel) {
    for (const Unit& unit : kernel.units)
      sources_.insert(unit.sources.files.begin(), unit.sources.files.end());
  }

  void add_variant(const Kernel& kernel) {
    detail::Row& row = rows_.emplace_back();
    row.abi = {.struct_size = sizeof row.abi};
    row.abi.device = GPUHOST_DEVICE_CUDA;
    row.abi.name = kernel.name.c_str();
    row.abi.summary = kernel.summary.c_str();
    row.abi.flags = GPUHOST_VARIANT_COMMON_REFERENCE | (kernel.faulty ? GPUHOST_VARIANT_FAULTY : 0);
    row.abi.data = &data_.emplace_back(VariantData{file_, kernel});
#ifdef GPUHOST_WITH_NVRTC
    set_callbacks(row.abi);
#else
    row.abi.flags |= GPUHOST_VARIANT_NOT_BUILT;
#endif
    describe_space(kernel, row);
    variant_list_.push_back(row.finish());
    add_sources(kernel);
  }

  KernelFile file_;
  std::deque<gpuhost_param> params_;
  std::deque<detail::Row> rows_;
  std::deque<VariantData> data_;
  std::set<std::string> sources_;
  std::vector<const gpuhost_param*> param_list_;
  std::vector<const gpuhost_variant*> variant_list_;
  std::vector<const char*> source_list_;
  gpuhost_plugin abi_{};
};

}  // namespace
}  // namespace gpuhost::kernel

const gpuhost_plugin* gpuhost_describe_file(const char* path, const char** cause) {
  static std::list<gpuhost::kernel::Descriptor> described;
  static std::string last_cause;
  try {
    return described.emplace_back(path).abi();
  } catch (const std::exception& error) {
    *cause = (last_cause = error.what()).c_str();
    return nullptr;
  }
}
