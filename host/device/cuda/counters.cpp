// Counters are read in checked launches of their own, after the timing. Most cover the whole
// launch. Those that depend on time are read for each kernel, as ncu does, so they leave out copies
// and gaps, and the kernels run one at a time. Each of those is the median of seven readings, and
// is left out for a launch with no kernel, or with 128 or more, which fill the ranges.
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

  Library library = open_cupti_for_counters();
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

  void direct(CUpti_RangeProfiler_Object* session, std::vector<std::uint8_t>& data) const {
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

// One collection for the whole launch, and then any for each kernel. Each takes several passes.
class Counters::Passes : public CounterInstrument {
 public:
  explicit Passes(Counters& counters) : counters_(counters) {}

  bool begin_pass() override {
    // One collection of the whole launch, and seven by kernel: a short kernel's time, and with it
    // any rate, moves by several percent between readings.
    const std::size_t wanted = counters_.each_kernel_ ? 8 : 1;
    unless_refused([&] {
      if (session_ && all_submitted_) end_collection();
      if (!session_ && data_.size() < wanted) begin_collection();
      // A collection by kernel starts later, or the kernels that prepare the launch would be ranges
      // too.
      if (session_ && !profiler_->by_kernel) start();
    });
    return session_ && !counters_.refused_;
  }

  void begin() override {
    unless_refused([&] {
      if (profiler_->by_kernel) return start();
      auto push = GPUHOST_PARAMS(RangeProfiler_PushRange);
      push.pRangeName = "launch";
      profiler_->call(profiler_->cuptiRangeProfilerPushRange, push, session_.get());
    });
  }

  void end() override {
    counters_.context_.wait();
    unless_refused([&] {
      const Profiler& api = *profiler_;
      if (!api.by_kernel) {
        api.call(api.cuptiRangeProfilerPopRange, GPUHOST_PARAMS(RangeProfiler_PopRange),
                 session_.get());
      }
      all_submitted_ =
          api.call(api.cuptiRangeProfilerStop, GPUHOST_PARAMS(RangeProfiler_Stop), session_.get())
              .isAllPassSubmitted != 0;
    });
    counters_.context_.wait();
  }

  std::vector<Metric> values() override {
    std::vector<Metric> values;
    unless_refused([&] {
      for (const StandardCounter& counter : standard_counters) {
        const double divisor = counter.divisor != nullptr ? of_launch(counter.divisor) : 1;
        values.push_back({counter.name, of_launch(counter.metric) / divisor, counter.unit});
      }
      for (const std::string& name : counters_.named_) {
        values.push_back(
            {name, depends_on_time(name) ? of_kernels(name.c_str()) : of_launch(name.c_str()), ""});
      }
    });
    std::erase_if(values, [](const Metric& metric) { return !std::isfinite(metric.value); });
    return values;
  }

 private:
  template <class Step>
  void unless_refused(const Step& step) {
    try {
      if (!counters_.refused_) step();
    } catch (const Unavailable& reason) {
      counters_.refuse(reason.what());
    }
  }

  void begin_collection() {
    profiler_ = (data_.empty() ? counters_.whole_launch_ : counters_.each_kernel_).get();
    session_ = profiler_->open_session();
    profiler_->direct(session_.get(), data_.emplace_back(profiler_->blank_data(session_.get())));
    all_submitted_ = false;
  }

  void start() const {
    profiler_->call(profiler_->cuptiRangeProfilerStart, GPUHOST_PARAMS(RangeProfiler_Start),
                    session_.get());
  }

  void end_collection() {
    profiler_->call(profiler_->cuptiRangeProfilerDecodeData,
                    GPUHOST_PARAMS(RangeProfiler_DecodeData), session_.get());
    session_.reset();
  }

  double of_launch(const char* metric) const {
    return counters_.whole_launch_->evaluate(data_.front(), metric);
  }

  double of_kernels(const char* metric) const {
    std::vector<double> readings;
    for (std::size_t i = 1; i < data_.size(); ++i) {
      const double value = counters_.each_kernel_->evaluate_kernels(data_[i], metric);
      if (!std::isfinite(value)) return value;
      readings.push_back(value);
    }
    return median(readings);
  }

  Counters& counters_;
  std::vector<std::vector<std::uint8_t>> data_;  // of each collection
  Profiler* profiler_ = nullptr;                 // of the last, with its session until it ends
  std::shared_ptr<CUpti_RangeProfiler_Object> session_;
  bool all_submitted_ = false;
};

std::unique_ptr<CounterInstrument> Counters::instrument(Trace* trace,
                                                        const std::vector<std::string>& named) try {
  if (refused_) return nullptr;
  if (trace != nullptr) trace->record(false);
  if (whole_launch_) return std::make_unique<Passes>(*this);

  named_ = named;
  std::vector<const char*> wanted, timed{duration_metric};
  for (const StandardCounter& counter : standard_counters) {
    wanted.push_back(counter.metric);
    if (counter.divisor != nullptr) wanted.push_back(counter.divisor);
  }
  for (const std::string& name : named_)
    (depends_on_time(name) ? timed : wanted).push_back(name.c_str());
  whole_launch_ = Profiler::open(context_, false, wanted);
  std::vector<std::string> unknown = whole_launch_->unknown;
  if (timed.size() > 1) {
    each_kernel_ = Profiler::open(context_, true, timed);
    unknown.insert(unknown.end(), each_kernel_->unknown.begin(), each_kernel_->unknown.end());
  }
  for (std::string& warning : missing_counter_warnings(unknown, named))
    warnings_.push_back(std::move(warning));
  return std::make_unique<Passes>(*this);
} catch (const Unavailable& reason) {
  refuse(reason.what());
  return nullptr;
}

#else

namespace gpuhost::device {

struct Counters::Profiler {};

std::unique_ptr<CounterInstrument> Counters::instrument(Trace*, const std::vector<std::string>&) {
  if (!refused_) refuse("this gpuhost was built with a toolkit older than CUDA 12.6");
  return nullptr;
}

#endif

Counters::Counters(const Context& context, std::vector<std::string>& warnings)
    : context_(context), warnings_(warnings) {}

Counters::~Counters() = default;

void Counters::refuse(const std::string& reason) {
  refused_ = true;
  warnings_.push_back("timing goes on without counters: " + reason);
}

}  // namespace gpuhost::device
