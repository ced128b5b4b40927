#include "report/model/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "analysis/group_by.hpp"
#include "analysis/identity.hpp"
#include "analysis/rates.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {
namespace {

using Rows = std::vector<Row>;

std::vector<Text> cells_of(const Rows& rows, const std::function<std::string(const Row&)>& show) {
  std::vector<Text> cells;
  cells.reserve(rows.size());
  for (const Row& row : rows) cells.push_back({show(row)});
  return cells;
}

bool varies(const std::vector<Text>& cells) {
  return std::ranges::any_of(cells, [&](const Text& cell) { return cell.text != cells[0].text; });
}

std::vector<std::string> parameter_names(const Rows& rows) {
  std::vector<std::string> names;
  for (const auto list : {&CaseRecord::params, &CaseRecord::defaults}) {
    for (const Row& row : rows) {
      for (const Param& param : row.record->*list) add_once(names, param.name);
    }
  }
  return names;
}

// Where a variant is swept over its tunables, they tell its rows apart.
void add_tuning_column(Table& table, const Rows& rows, Role role) {
  const bool swept = std::ranges::any_of(rows, [](const Row& row) {
    return !row.record->tuning.empty() && row.record->id != analysis::untuned_id(*row.record);
  });
  if (swept != (role == Role::key)) return;
  table.add({"tuning", role, false},
            cells_of(rows, [](const Row& row) { return show_values(row.record->tuning); }));
}

std::string device_cell(const Row& row, bool with_host) {
  if (row.devices == 1) return device_label(row.run->host, row.record->device, with_host);
  const bool named = row.model != nullptr && !row.model->name.empty();
  return fmt::format("{} × {}", row.devices, named ? row.model->name : "device");
}

// A variant called "cpu" needs no column to say where it ran.
void add_device_column(Table& table, const Rows& rows, bool with_host,
                       std::vector<std::string>& constants) {
  std::vector<Text> cells =
      cells_of(rows, [&](const Row& row) { return device_cell(row, with_host); });
  std::vector<Text> cpu_variants, others;
  bool folded = false;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool obvious = rows[i].record->variant == "cpu" && rows[i].record->device == "cpu";
    (obvious ? cpu_variants : others).push_back(cells[i]);
    folded = folded || rows[i].devices > 1;
  }
  if (varies(cpu_variants) || varies(others)) {
    table.add({"device", Role::key, false}, std::move(cells));
  } else if (folded || with_host) {
    constants.push_back((others.empty() ? cpu_variants : others).front().text);
  }
}

// However well the samples agree, the timer's tick limits what they can tell.
std::string show_interval(const Row& row) {
  const Figures& time = *row.time;
  if (time.median_ns <= 0 || time.high_ns <= 0) return "";
  const double reach = (time.high_ns - time.low_ns) / 2, share = reach / time.median_ns;
  if (reach < row.record->time->tick_ns) return "<tick";
  return share < 0.00095 ? fmt::format("±{:.2f}%", std::max(100 * share, 0.01))
                         : "±" + show_percent(share);
}

std::string show_own_interval(const Row& row) {
  return row.time->medians == 1 && row.record->time->has_interval() ? show_interval(row) : "";
}

std::string show_spread(const Row& row) {
  const Figures& time = *row.time;
  if (time.medians == 1) return "";
  if (row.devices == 1 || !(time.median_ns > 0)) return show_interval(row);
  return fmt::format("-{} +{}", show_percent(1 - time.low_ns / time.median_ns),
                     show_percent(time.high_ns / time.median_ns - 1));
}

// Whether the table needs the time per call. It does for a graded case, which is scored by it; for
// an ungated one, whose median has the host's gaps in it; where the host sets the pace; and where
// the host's few microseconds halve a speed-up.
bool calls_matter(const Row& row) {
  if (!row.time) return false;
  const Figures& time = *row.time;
  return row.record->grade || !row.record->time->gated ||
         analysis::host_sets_pace(time.median_ns, row.call_ns) ||
         (row.call_ns > 2 * time.median_ns && time.call_speed_up &&
          time.speed_up.value_or(0) > 2 * *time.call_speed_up);
}

// In a file with no time per call, the enqueue time is all that shows the host's share.
bool enqueue_matters(const Row& row) {
  const auto host_bound = [](const ShownFinding& shown) {
    return shown.finding->code == "host_bound";
  };
  return row.time && row.call_ns == 0 &&
         (!row.record->time->gated || std::ranges::any_of(row.findings, host_bound));
}

std::string show_speed_up(double ratio) { return show_number(ratio) + "×"; }

std::string show_item_rate(const Row& row) {
  const CaseRecord& record = *row.record;
  if (record.items == 0 || record.bytes > 0 || record.flops > 0) return "";
  if (!(row.time->median_ns > 0)) return "";
  const double rate = static_cast<double>(record.items) / row.time->median_ns * 1e9;
  for (const auto& [scale, prefix] :
       {std::pair(1e12, " T"), {1e9, " G"}, {1e6, " M"}, {1e3, " k"}}) {
    if (rate >= scale) return show_number(rate / scale) + prefix;
  }
  return show_number(rate);
}

bool nearer_the_arithmetic_ceiling(const Row& row) {
  return row.time && row.time->flop_peak_share.value_or(0) > row.time->peak_share.value_or(0);
}

// Of tensor cores, whose rates have too many digits in GFLOP/s.
bool is_in_teraflops(const Row& row) { return row.time && row.time->gflops.value_or(0) >= 1e5; }

std::string show_joules(double joules) {
  if (joules >= 1) return show_number(joules) + " J";
  return joules >= 1e-3 ? show_number(joules * 1e3) + " mJ" : show_number(joules * 1e6) + " µJ";
}

std::string show_metric(const Metric& metric) {
  if (metric.unit == "B" && metric.value >= 0 && metric.value < 1e18) {
    return show_bytes(static_cast<std::uint64_t>(metric.value));
  }
  const bool whole = metric.value == std::floor(metric.value) && std::fabs(metric.value) < 1e9;
  std::string number = whole ? fmt::format("{:.0f}", metric.value) : show_number(metric.value);
  if (metric.unit.empty() || metric.name.find(metric.unit) != std::string::npos) return number;
  return number + (metric.unit == "%" ? "" : " ") + metric.unit;
}

void add_metric_columns(Table& table, const Rows& rows, std::vector<Metric> Outcome::* list) {
  std::vector<std::string> names;
  for (const Row& row : rows) {
    for (const Metric& metric : row.record->*list) add_once(names, metric.name);
  }
  for (const std::string& name : names) {
    table.add({name}, cells_of(rows, [&](const Row& row) {
                const std::vector<Metric>& metrics = row.record->*list;
                const auto found = std::ranges::find(metrics, name, &Metric::name);
                return found == metrics.end() || failed(*row.record) ? "" : show_metric(*found);
              }));
  }
}

}  // namespace

const Value* value_of(const CaseRecord& record, const std::string& name) {
  for (const std::vector<Param>* list : {&record.params, &record.defaults}) {
    const auto found = std::ranges::find(*list, name, &Param::name);
    if (found != list->end()) return &found->value;
  }
  return nullptr;
}

bool none_reads(const std::vector<const Row*>& rows, const std::string& name) {
  const auto may_read = [&](const Row* row) {
    return row->is_ok() && std::ranges::count(row->record->unread, name) == 0;
  };
  return std::ranges::any_of(rows, &Row::is_ok) && std::ranges::none_of(rows, may_read);
}

std::vector<std::string> add_key_columns(Table& table, const Rows& rows, bool with_host) {
  if (rows.empty()) return {};
  std::vector<std::string> settings, constants;
  for (const std::string& name : parameter_names(rows)) {
    bool numeric = true;
    std::vector<Text> cells = cells_of(rows, [&](const Row& row) {
      const Value* value = value_of(*row.record, name);
      if (value == nullptr) return std::string();
      numeric = numeric && !std::holds_alternative<std::string>(*value);
      return show_param(*value);
    });
    if (varies(cells)) {
      table.add({name, Role::key, numeric}, std::move(cells));
    } else if (!none_reads(analysis::addresses(rows), name)) {
      settings.push_back(name + "=" + cells[0].text);
    }
  }
  if (!settings.empty()) constants.push_back(join(settings, " "));

  const auto add_method = [&](const std::string& name, std::vector<Text> cells) {
    if (varies(cells)) {
      table.add({name, Role::key, false}, std::move(cells));
    } else if (cells[0].text != name_of(Timer::trace)) {
      constants.push_back(cells[0].text + " " + name);
    }
  };
  // Under a sustained load each launch finds the cache as the last one left it.
  const bool sustained = is_sustained(*rows[0].record);
  if (sustained) constants.emplace_back("sustained load");
  std::vector<Text> caches =
      cells_of(rows, [](const Row& row) { return name_of(row.record->cache); });
  if (!sustained || varies(caches)) add_method("cache", std::move(caches));
  add_method("timer",
             cells_of(rows, [](const Row& row) { return name_of(row.record->timer_asked); }));
  table.add({"variant", Role::key, false},
            cells_of(rows, [](const Row& row) { return row.record->variant; }));
  add_tuning_column(table, rows, Role::key);
  add_device_column(table, rows, with_host, constants);
  return constants;
}

void add_figure_columns(Table& table, const Rows& rows) {
  const auto add = [&](Column column, const std::function<std::string(const Row&)>& show,
                       Tone tone = Tone::plain) {
    std::vector<Text> cells =
        cells_of(rows, [&](const Row& row) { return row.time ? show(row) : ""; });
    for (Text& cell : cells) cell.tone = tone;
    table.add(std::move(column), std::move(cells));
  };
  const auto add_figure = [&](const char* title, std::optional<double> Figures::* figure,
                              std::string (*show)(double)) {
    add({title},
        [&](const Row& row) { return *row.time.*figure ? show(*(*row.time.*figure)) : ""; });
  };
  const auto add_enqueue = [&](Column column, double Timing::* field) {
    const auto show = [&](const Row& row) {
      const double nanoseconds = *row.record->time.*field;
      return nanoseconds > 0 && row.record->timer != Timer::clock ? show_duration(nanoseconds) : "";
    };
    add(std::move(column), show, Tone::faint);
  };
  add({"median"}, [](const Row& row) { return show_duration(row.time->median_ns); }, Tone::strong);
  add({"95% CI"}, show_own_interval, Tone::faint);
  add({"spread"}, show_spread, Tone::faint);
  add_figure("GB/s", &Figures::gbps, show_number);
  add_figure("peak", &Figures::peak_share, show_percent);
  if (std::ranges::any_of(rows, is_in_teraflops)) {
    add_figure("TFLOP/s", &Figures::gflops, [](double rate) { return show_number(rate / 1e3); });
  } else {
    add_figure("GFLOP/s", &Figures::gflops, show_number);
  }
  if (std::ranges::any_of(rows, nearer_the_arithmetic_ceiling)) {
    add_figure("peak", &Figures::flop_peak_share, show_percent);
  }
  add({"items/s"}, show_item_rate);
  add_figure("speed-up", &Figures::speed_up, show_speed_up);
  const bool lessons = std::ranges::any_of(rows, &Row::lessons);
  if (lessons || std::ranges::any_of(rows, calls_matter)) {
    add(
        {"per call"},
        [](const Row& row) { return row.call_ns > 0 ? show_duration(row.call_ns) : ""; },
        Tone::strong);
    add_figure("speed-up per call", &Figures::call_speed_up, show_speed_up);
  }
  add({"own kernels"}, [](const Row& row) {
    const std::optional<Grade>& grade = row.record->grade;
    return grade && grade->own_share ? show_percent(*grade->own_share) : "";
  });
  if (std::ranges::any_of(rows, [](const Row& row) { return row.peak_bytes.value_or(0) > 0; }))
    add({"memory"},
        [](const Row& row) { return row.peak_bytes ? show_bytes(*row.peak_bytes) : ""; });
  add({"saved"}, [](const Row& row) {
    return row.record->saved_bytes ? show_bytes(*row.record->saved_bytes) : "";
  });
  add({"energy"}, [](const Row& row) {
    return row.record->energy ? show_joules(row.record->energy->joules) : "";
  });
  add({"power"}, [](const Row& row) {
    return row.record->energy ? show_number(row.record->energy->watts) + " W" : "";
  });
  add(
      {"of tol."},
      [](const Row& row) {
        return row.record->tolerance_used ? show_percent(*row.record->tolerance_used) : "";
      },
      Tone::faint);
  if (lessons || std::ranges::any_of(rows, enqueue_matters))
    add_enqueue({"enqueue"}, &Timing::enqueue_ns);
  if (lessons) add_enqueue({"1st enq.", Role::spare}, &Timing::first_enqueue_ns);
  add_metric_columns(table, rows, &Outcome::metrics);
  add_metric_columns(table, rows, &Outcome::counters);
  add_tuning_column(table, rows, Role::figure);
}

}  // namespace gpuhost::report
