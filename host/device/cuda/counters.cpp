#include "device/cuda/counters.hpp"

#include "core/statistics.hpp"
#include "device/counter_names.hpp"
#include "device/cuda/cupti.hpp"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <algorithm>
#include <cmath>

// A parameter struct of CUPTI's, zeroed but for its size.
#define GPUHOST_PARAMS(Name) \
  CUpti_##Name##_Params { CUpti_##Name##_Params_STRUCT_SIZE }

namespace gpuhost::device {

constexpr const char* duration_metric = "gpu__time_duration.sum";

struct Counters::Profiler {
  const Context& context;
  bool by_kernel;
  std::vector<std::string> unknown{};
  std::vector<const char*> metrics{};
  std::string chip{};
  std::vector<std::uint8_t> availability{};  // which the catalog goes on reading
  std::vector<std::uint8_t> configuration{};
  CUpti_Profiler_Host_Object* catalog = nullptr;

  Library library = open_cupti();
  GPUHOST_IMPORT(cuptiProfilerInitialize);
  GPUHOST_IMPORT(cuptiDeviceGetChipName);
  GPUHOST_IMPORT(cuptiProfilerGetCounterAvailability);
  GPUHOST_IMPORT(cuptiProfilerHostInitialize);
  GPUHOST_IMPORT(cuptiProfilerHostDeinitialize);
  GPUHOST_IMPORT(cuptiProfilerHostConfigAddMetrics);
  GPUHOST_IMPORT(cuptiProfilerHostGetConfigImageSize);
  GPUHOST_IMPORT(cuptiProfilerHostGetConfigImage);
  GPUHOST_IMPORT(cuptiProfilerHostEvaluateToGpuValues);
  GPUHOST_IMPORT(cuptiRangeProfilerEnable);
  GPUHOST_IMPORT(cuptiRangeProfilerDisable);
  GPUHOST_IMPORT(cuptiRangeProfilerGetCounterDataSize);
  GPUHOST_IMPORT(cuptiRangeProfilerCounterDataImageInitialize);
  GPUHOST_IMPORT(cuptiRangeProfilerSetConfig);
  GPUHOST_IMPORT(cuptiRangeProfilerStart);
  GPUHOST_IMPORT(cuptiRangeProfilerStop);
  GPUHOST_IMPORT(cuptiRangeProfilerPushRange);
  GPUHOST_IMPORT(cuptiRangeProfilerPopRange);
  GPUHOST_IMPORT(cuptiRangeProfilerDecodeData);
  GPUHOST_IMPORT(cuptiRangeProfilerGetCounterDataInfo);

  std::uint32_t most_ranges() const { return by_kernel ? 128 : 1; }

  void need(CUptiResult result) const { require_cupti(library, result); }

  // Most calls take only the session.
  template <class Params>
  Params call(CUptiResult (*function)(Params*), Params params,
              CUpti_RangeProfiler_Object* session) const {
    params.pRangeProfilerObject = session;
    need(function(&params));
    return params;
  }

  void start() {
    auto begin = GPUHOST_PARAMS(Profiler_Initialize);
    need(cuptiProfilerInitialize(&begin));
    auto name = GPUHOST_PARAMS(Device_GetChipName);
    name.deviceIndex = context.device;
    need(cuptiDeviceGetChipName(&name));
    chip = name.pChipName;
    auto available = GPUHOST_PARAMS(Profiler_GetCounterAvailability);
    available.ctx = context.handle;
    need(cuptiProfilerGetCounterAvailability(&available));
    availability.resize(available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = availability.data();
    need(cuptiProfilerGetCounterAvailability(&available));
  }

  // Makes a new catalog of `metrics`. False if the card lacks one, which spoils the catalog.
  bool open_catalog() {
    if (catalog != nullptr) {
      auto old = GPUHOST_PARAMS(Profiler_Host_Deinitialize);
      old.pHostObject = catalog;
      need(cuptiProfilerHostDeinitialize(&old));
    }
    auto host = GPUHOST_PARAMS(Profiler_Host_Initialize);
    host.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
    host.pChipName = chip.c_str();
    host.pCounterAvailabilityImage = availability.data();
    need(cuptiProfilerHostInitialize(&host));
    catalog = host.pHostObject;
    auto list = GPUHOST_PARAMS(Profiler_Host_ConfigAddMetrics);
    list.pHostObject = catalog;
    list.ppMetricNames = metrics.data();
    list.numMetrics = metrics.size();
    return cuptiProfilerHostConfigAddMetrics(&list) == CUPTI_SUCCESS;
  }

  // Keeps those of `wanted` that the card has.
  void choose(const std::vector<const char*>& wanted) {
    metrics = wanted;
    if (open_catalog()) return;
    metrics.clear();
    for (const char* metric : wanted) {
      metrics.push_back(metric);
      if (open_catalog()) continue;
      metrics.pop_back();
      unknown.emplace_back(metric);
    }
    if (metrics.empty() || !open_catalog()) throw Unavailable("this GPU has none of the counters");
  }

  void configure() {
    auto size = GPUHOST_PARAMS(Profiler_Host_GetConfigImageSize);
    size.pHostObject = catalog;
    need(cuptiProfilerHostGetConfigImageSize(&size));
    configuration.resize(size.configImageSize);
    auto image = GPUHOST_PARAMS(Profiler_Host_GetConfigImage);
    image.pHostObject = catalog;
    image.configImageSize = configuration.size();
    image.pConfigImage = configuration.data();
    need(cuptiProfilerHostGetConfigImage(&image));
  }

  std::shared_ptr<CUpti_RangeProfiler_Object> open_session() const {
    auto enable = GPUHOST_PARAMS(RangeProfiler_Enable);
    enable.ctx = context.handle;
    need(cuptiRangeProfilerEnable(&enable));
    return {enable.pRangeProfilerObject, [this](CUpti_RangeProfiler_Object* session) {
              auto disable = GPUHOST_PARAMS(RangeProfiler_Disable);
              disable.pRangeProfilerObject = session;
              cuptiRangeProfilerDisable(&disable);
            }};
  }

  std::vector<std::uint8_t> blank_data(CUpti_RangeProfiler_Object* session) {
    auto size = GPUHOST_PARAMS(RangeProfiler_GetCounterDataSize);
    size.pMetricNames = metrics.data();
    size.numMetrics = metrics.size();
    size.maxNumOfRanges = size.maxNumRangeTreeNodes = most_ranges();
    std::vector<std::uint8_t> data(
        call(cuptiRangeProfilerGetCounterDataSize, size, session).counterDataSize);
    auto blank = GPUHOST_PARAMS(RangeProfiler_CounterDataImage_Initialize);
    blank.counterDataSize = data.size();
    blank.pCounterData = data.data();
    call(cuptiRangeProfilerCounterDataImageInitialize, blank, session);
    return data;
  }

  std::vector<std::uint8_t> collect(const LaunchSteps& steps) {
    const auto owner = open_session();
    CUpti_RangeProfiler_Object* session = owner.get();
    std::vector<std::uint8_t> data = blank_data(session);
    auto config = GPUHOST_PARAMS(RangeProfiler_SetConfig);
    config.configSize = configuration.size();
    config.pConfig = configuration.data();
    config.counterDataImageSize = data.size();
    config.pCounterDataImage = data.data();
    config.range = by_kernel ? CUPTI_AutoRange : CUPTI_UserRange;
    config.replayMode = CUPTI_UserReplay;
    config.maxRangesPerPass = most_ranges();
    config.numNestingLevels = config.minNestingLevel = config.targetNestingLevel = 1;
    call(cuptiRangeProfilerSetConfig, config, session);

    auto push = GPUHOST_PARAMS(RangeProfiler_PushRange);
    push.pRangeName = "launch";
    for (bool done = false; !done;) {
      if (by_kernel) steps.prepare();  // or its kernels would be ranges too
      call(cuptiRangeProfilerStart, GPUHOST_PARAMS(RangeProfiler_Start), session);
      if (!by_kernel) {
        steps.prepare();
        call(cuptiRangeProfilerPushRange, push, session);
      }
      steps.launch();
      context.wait();
      if (!by_kernel)
        call(cuptiRangeProfilerPopRange, GPUHOST_PARAMS(RangeProfiler_PopRange), session);
      done = call(cuptiRangeProfilerStop, GPUHOST_PARAMS(RangeProfiler_Stop), session)
                 .isAllPassSubmitted != 0;
      context.wait();
      steps.check();
    }
    call(cuptiRangeProfilerDecodeData, GPUHOST_PARAMS(RangeProfiler_DecodeData), session);
    return data;
  }

  // NaN if the card did not count it.
  double evaluate(const std::vector<std::uint8_t>& data, const char* metric,
                  std::size_t range = 0) const {
    if (std::ranges::count(unknown, metric) != 0) return NAN;
    double value = 0;
    auto params = GPUHOST_PARAMS(Profiler_Host_EvaluateToGpuValues);
    params.pHostObject = catalog;
    params.pCounterDataImage = data.data();
    params.counterDataImageSize = data.size();
    params.rangeIndex = range;
    params.ppMetricNames = &metric;
    params.numMetrics = 1;
    params.pMetricValues = &value;
    return cuptiProfilerHostEvaluateToGpuValues(&params) == CUPTI_SUCCESS ? value : NAN;
  }

  double evaluate_kernels(const std::vector<std::uint8_t>& data, const char* metric) const {
    auto info = GPUHOST_PARAMS(RangeProfiler_GetCounterDataInfo);
    info.pCounterDataImage = data.data();
    info.counterDataImageSize = data.size();
    need(cuptiRangeProfilerGetCounterDataInfo(&info));
    if (info.numTotalRanges >= most_ranges()) return NAN;  // some may have been dropped
    std::vector<KernelReading> kernels(info.numTotalRanges);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      kernels[i] = {evaluate(data, metric, i), evaluate(data, duration_metric, i)};
    }
    return over_kernels(metric, kernels);
  }

  static std::unique_ptr<Profiler> open(const Context& context, bool by_kernel,
                                        const std::vector<const char*>& wanted) {
    auto profiler = std::make_unique<Profiler>(context, by_kernel);
    profiler->start();
    profiler->choose(wanted);
    profiler->configure();
    return profiler;
  }
};

Counters::Counters(const Context& context, const std::vector<std::string>& named) : named_(named) {
  std::vector<const char*> wanted, timed{duration_metric};
  for (const StandardCounter& counter : standard_counters) {
    wanted.push_back(counter.metric);
    if (counter.divisor != nullptr) wanted.push_back(counter.divisor);
  }
  for (const std::string& name : named_)
    (depends_on_time(name) ? timed : wanted).push_back(name.c_str());
  whole_launch_ = Profiler::open(context, false, wanted);
  if (timed.size() > 1) each_kernel_ = Profiler::open(context, true, timed);
}

std::vector<Metric> Counters::read(const LaunchSteps& steps) {
  const std::vector<std::uint8_t> data = whole_launch_->collect(steps);
  std::vector<Metric> values;
  for (const StandardCounter& counter : standard_counters) {
    double value = whole_launch_->evaluate(data, counter.metric);
    if (counter.divisor != nullptr) value /= whole_launch_->evaluate(data, counter.divisor);
    values.push_back({counter.name, value, counter.unit});
  }
  // A short kernel's time, and with it any rate, moves by several percent between readings.
  std::vector<std::vector<std::uint8_t>> by_kernel(each_kernel_ ? 7 : 0);
  for (auto& reading : by_kernel) reading = each_kernel_->collect(steps);
  const auto value_of = [&](const char* metric) {
    if (!depends_on_time(metric)) return whole_launch_->evaluate(data, metric);
    std::vector<double> readings;
    for (const auto& reading : by_kernel) {
      const double value = each_kernel_->evaluate_kernels(reading, metric);
      if (!std::isfinite(value)) return value;
      readings.push_back(value);
    }
    return median(readings);
  };
  for (const std::string& name : named_) values.push_back({name, value_of(name.c_str()), ""});
  std::erase_if(values, [](const Metric& metric) { return !std::isfinite(metric.value); });
  return values;
}

#else

namespace gpuhost::device {

struct Counters::Profiler {
  std::vector<std::string> unknown;
};

Counters::Counters(const Context&, const std::vector<std::string>&) {
  throw Unavailable("this gpuhost was built with a toolkit older than CUDA 12.6");
}

std::vector<Metric> Counters::read(const LaunchSteps&) { return {}; }

#endif

Counters::~Counters() = default;

std::vector<std::string> Counters::unknown() const {
  std::vector<std::string> names = whole_launch_->unknown;
  if (each_kernel_)
    names.insert(names.end(), each_kernel_->unknown.begin(), each_kernel_->unknown.end());
  return names;
}

}  // namespace gpuhost::device
