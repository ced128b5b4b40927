#include "analysis/identity.hpp"

#include <fmt/core.h>

#include "core/case_id.hpp"
#include "core/strings.hpp"

namespace gpuhost::analysis {

std::string device_identity(const RunRecord& run, const std::string& device) {
  const DeviceRecord* described = run.device(device);
  const bool has_uuid = described != nullptr && !described->uuid.empty();
  return run.host + '\n' + (has_uuid ? described->uuid : device);
}

std::string device_identity(const Results& results, const CaseRecord& record) {
  return device_identity(results.runs.at(record.run), record.device);
}

std::string lasting_device_identity(const Results& results, const CaseRecord& record) {
  const DeviceRecord* device = device_of(results, record);
  const bool has_uuid = device != nullptr && !device->uuid.empty();
  return has_uuid ? device->uuid : device_identity(results, record);
}

std::string model_identity(const Results& results, const CaseRecord& record) {
  const DeviceRecord* device = device_of(results, record);
  if (device == nullptr) return "";
  return device->name + '\n' + std::to_string(device->multiprocessors);
}

std::string point_of(const CaseRecord& record) {
  return point_name(record.params, record.cache, record.timer_asked);
}

std::string untuned_id(const CaseRecord& record) {
  std::string id = record.bench + '/' + record.variant + point_of(record);
  if (!record.candidate || !record.candidate->autotuner) return id;
  return id + list_name(record.candidate->autotuner->kernel, record.candidate->namesakes);
}

std::string sampling_unlike(const Sampling& sampling, const Sampling& other) {
  std::vector<std::string> settings;
  const auto add = [&](const char* key, auto Sampling::* field, const auto& shown) {
    if (sampling.*field != other.*field) settings.push_back(fmt::format("{}={}", key, shown));
  };
  add("inputs", &Sampling::inputs, sampling.inputs ? name_of(*sampling.inputs) : "(as declared)");
  add("load", &Sampling::load, name_of(sampling.load));
  add("precision", &Sampling::precision, sampling.precision);
  add("min_launches", &Sampling::min_launches, sampling.min_launches);
  add("budget", &Sampling::budget_ns, fmt::format("{}s", sampling.budget_ns / 1e9));
  add("min_samples", &Sampling::min_samples, sampling.min_samples);
  add("max_samples", &Sampling::max_samples, sampling.max_samples);
  return join(settings, " ");
}

}  // namespace gpuhost::analysis
