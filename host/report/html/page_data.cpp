#include "report/html/page_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/findings/findings.hpp"
#include "analysis/identity.hpp"
#include "core/json.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/html/histogram.hpp"
#include "report/model/columns.hpp"
#include "report/model/configurations.hpp"
#include "report/model/contents.hpp"
#include "report/model/kernels.hpp"
#include "report/model/labels.hpp"
#include "report/model/search_section.hpp"

namespace gpuhost::report {
namespace {

std::string show_time_spent(double busy_ns, const Activity& activity) {
  if (activity.operations < 2) return show_duration(busy_ns);
  return show_duration(busy_ns) + ", " + show_percent(share_of(busy_ns, activity));
}

std::string describe(const KernelRecord& kernel, const Activity& activity) {
  return fmt::format("{}grid {}, block {}, {} registers, {} shared; {}",
                     kernel.count > 1 ? fmt::format("{} times, ", kernel.count) : "",
                     show_extents(kernel.grid), show_extents(kernel.block), kernel.registers,
                     show_bytes(kernel.shared_bytes), show_time_spent(kernel.busy_ns, activity));
}

// What a row shows when it is opened.
std::vector<Item> details(const Row& row) {
  std::vector<Item> items;
  for (const auto& [finding, record] : row.findings) {
    const Text title{analysis::finding_title(finding->code), Tone::warning};
    items.push_back({title, {{finding->text}, {finding->remedy, Tone::faint}}});
  }
  if (row.record->activity && row.time) {
    const Activity& activity = *row.record->activity;
    for (const KernelRecord& kernel : activity.kernels)
      items.push_back({{label_of(kernel)}, {{describe(kernel, activity), Tone::faint}}});
    if (activity.copies_ns > 0) {
      items.push_back(
          {{"copies and memsets"}, {{show_time_spent(activity.copies_ns, activity), Tone::faint}}});
    }
  }
  return items;
}

// A row of many devices is drawn by their medians, and any other by its samples.
std::vector<double> population(const Row& row) {
  std::vector<double> values;
  for (const CaseRecord* record : row.repeats) {
    if (!record->time) continue;
    const Timing& time = *record->time;
    if (row.devices > 1) {
      values.push_back(time.median_ns);
    } else {
      values.insert(values.end(), time.samples_ns.begin(), time.samples_ns.end());
    }
  }
  return values;
}

Json columns_json(const Table& table) {
  Json columns = Json::array();
  for (const Column& column : table.columns) {
    columns.push_back({{"title", printable(column.title)},
                       {"key", column.role == Role::key},
                       {"right", column.right_aligned}});
  }
  return columns;
}

// Searches on different devices may have the same id.
std::string place_of(const Results& results, const CaseRecord& record) {
  const DeviceRecord* device = device_of(results, record);
  return device_label("", record.device, false) + (device != nullptr ? ", " + device->name : "");
}

class PageWriter {
 public:
  explicit PageWriter(const Results& results) : results_(results) {}

  std::string write(const std::vector<BenchRows>& benches) {
    constexpr std::size_t most_listed = 1000;
    Json data = json_object(8);
    data["heading"] = sections_json({heading_section(results_)});
    data["verdict"] = index_of(verdict(results_, benches));
    data["benches"] = Json::array();
    for (const BenchRows& bench : benches) data["benches"].push_back(bench_json(bench));
    for (const analysis::SearchSummary& search : shown_searches(results_))
      data["searches"].push_back(search_json(benches, search));
    data["summary"] = sections_json(summary_sections(
        results_, benches,
        {.most_listed = most_listed, .with_messages = true, .with_searches = false}));
    data["machine"] = sections_json(machine_sections(results_));
    data["models"] = std::move(models_);
    if (!messages_.empty()) data["messages"] = std::move(messages_);
    data["texts"] = std::move(texts_);
    return one_line(data);
  }

 private:
  // Most texts recur, so each is stored once, after a digit for its tone.
  std::size_t index_of(const Text& text) {
    const char tone = static_cast<char>('0' + static_cast<int>(text.tone));
    const auto [entry, is_new] = text_places_.try_emplace(tone + text.text, texts_.size());
    if (is_new) texts_.push_back(printable_lines(entry->first));
    return entry->second;
  }

  Json indices_of(const std::vector<Text>& texts) {
    Json indices = Json::array();
    for (const Text& text : texts) indices.push_back(index_of(text));
    return indices;
  }

  // Thousands of configurations may fail with one long message, or with the same but for a line.
  std::size_t message_index(const std::vector<Text>& lines) {
    Json indices = indices_of(lines);
    const auto [entry, is_new] = message_places_.try_emplace(indices.dump(), messages_.size());
    if (is_new) messages_.push_back(std::move(indices));
    return entry->second;
  }

  Json value_json(const std::optional<std::string>& value) {
    return value ? Json(index_of({*value})) : Json();
  }

  void add_items(Json& json, const std::vector<Item>& items) {
    for (const Item& item : items) {
      Json indices = Json::array({index_of(item.title)});
      for (const Text& line : item.lines) indices.push_back(index_of(line));
      json["items"].push_back(std::move(indices));
    }
  }

  // `cases` is empty, or has one for each row of the table.
  Json section_json(const Section& section, const std::vector<Row>& cases = {}) {
    Json json = json_object(8);
    json["title"] = printable(section.title);
    json["facts"] = printable(section.facts);
    json["note"] = printable(section.note);
    add_items(json, section.items);
    for (const Item& item : section.items) {
      Json& link = json["links"].emplace_back();
      if (!item.case_id.empty()) link["case"] = printable(item.case_id);
      if (!item.finding_code.empty()) link["finding"] = printable(item.finding_code);
    }
    Json& footnotes = json["footnotes"] = Json::array();
    for (const std::string& text : section.footnotes) footnotes.push_back(index_of({text}));
    json["columns"] = columns_json(section.table);
    Json& rows = json["rows"] = Json::array();
    for (const TableRow& row : section.table.rows) {
      Json shown = json_object(16);
      shown["cells"] = indices_of(row.cells);
      if (!row.remarks.empty()) shown["remarks"] = indices_of(row.remarks);
      if (row.starts_group) shown["starts"] = true;
      if (!cases.empty()) add_case(shown, cases[rows.size()], section.table.columns);
      rows.push_back(std::move(shown));
    }
    return json;
  }

  Json sections_json(const std::vector<Section>& sections) {
    Json json = Json::array();
    for (const Section& section : sections) json.push_back(section_json(section));
    return json;
  }

  Json bench_json(const BenchRows& bench) {
    const std::vector<Row> rows = table_rows(results_, bench);
    Json json = section_json(bench_section(results_, bench, rows), rows);
    json["plugin"] = printable(bench.bench.plugin);
    for (const Row& row : rows) {
      for (const Metric& metric : row.record->metrics)
        json["units"][printable(metric.name)] = printable(metric.unit);
    }
    return json;
  }

  void add_case(Json& json, const Row& row, const std::vector<Column>& columns) {
    const CaseRecord& record = *row.record;
    json["id"] = printable(record.id);
    if (!row.as_expected) json["unexpected"] = true;
    if (failed(record)) json["failed"] = true;
    for (const ShownFinding& shown : row.findings)
      json["findings"].push_back(index_of({shown.finding->code}));
    add_items(json, details(row));
    if (!row.time) return;

    Json& numbers = json["numbers"] = Json::object();
    for (const Column& column : columns) {
      const Value* value = column.role == Role::key ? value_of(record, column.title) : nullptr;
      if (const auto* whole = std::get_if<std::int64_t>(value)) numbers[column.title] = *whole;
      if (const auto* real = std::get_if<double>(value)) numbers[column.title] = *real;
    }
    for (const Metric& metric : record.metrics)
      json["metrics"][printable(metric.name)] = metric.value;
    json["time"] = {json_number(row.time->median_ns), json_number(row.time->low_ns),
                    json_number(row.time->high_ns)};
    if (record.bytes > 0) json["bytes"] = record.bytes;
    if (record.flops > 0) json["flops"] = record.flops;
    if (!record.flop_type.empty()) json["flopType"] = record.flop_type;
    if (row.model != nullptr && !record.host_memory) json["model"] = model_index(row);
    if (const std::vector<double> values = population(row); !values.empty()) {
      const Histogram histogram = histogram_of(values, record.time->tick_ns);
      json["bins"] = {json_number(histogram.start), json_number(histogram.step), histogram.heights,
                      index_of({counted(values.size(), row.devices > 1 ? "median" : "sample")})};
    }
  }

  Json search_json(const std::vector<BenchRows>& benches, const analysis::SearchSummary& search) {
    const std::vector<Tried> configurations = configurations_of(search);
    Json json = section_json(search_section(results_, benches, search));
    json["id"] = printable(search.id);
    json["variant"] = printable(search.first().bench + '/' + search.first().variant);
    json["device"] = printable(place_of(results_, search.first()));
    add_trials(json, configurations, search.winner());
    add_failures(json, configurations);
    return json;
  }

  void add_trials(Json& json, const std::vector<Tried>& configurations,
                  const analysis::Finalist* winner) {
    const std::vector<std::string> tunables = tunables_of(configurations);
    Json names = Json::array(), trials = Json::array();
    for (const std::string& name : tunables) names.push_back(printable(name));
    for (const Tried& one : configurations) {
      if (one.trial == 0) continue;
      Json& row = trials.emplace_back(
          Json::array({one.passed() ? json_number(one.record->time->median_ns) : Json()}));
      for (const std::string& name : tunables) row.push_back(value_json(one.setting(name)));
      if (winner != nullptr && one.record->id == winner->record->id)
        json.emplace("winner", one.trial);
    }
    json["tunables"] = std::move(names);
    json["trials"] = std::move(trials);
  }

  void add_failures(Json& json, const std::vector<Tried>& configurations) {
    const Table table = failures_table(configurations);
    Json rows = Json::array(), values = Json::array();
    for (const TableRow& row : table.rows)
      rows.push_back({{"cells", indices_of(row.cells)}, {"message", message_index(row.remarks)}});
    for (const auto& [tunable, value, failures] : values_that_always_failed(configurations))
      values.push_back(Json::array({printable(tunable), value_json(value), failures}));
    json["failures"] = {{"columns", columns_json(table)}, {"rows", std::move(rows)}};
    json["wrong"] = std::ranges::any_of(configurations, &Tried::wrong);
    json["alwaysFailed"] = std::move(values);
  }

  std::size_t model_index(const Row& row) {
    const auto [entry, is_new] =
        model_places_.try_emplace(analysis::model_identity(results_, *row.record), models_.size());
    if (is_new) {
      Json model = {{"name", printable(row.model->name)},
                    {"gbps", row.model->peak_bytes_per_second / 1e9}};
      for (const FlopPeak& peak : flop_peaks) {
        if (row.model->*peak.flops > 0) model[peak.type] = row.model->*peak.flops / 1e9;
      }
      models_.push_back(std::move(model));
    }
    return entry->second;
  }

  const Results& results_;
  std::unordered_map<std::string, std::size_t> text_places_, message_places_;
  std::map<std::string, std::size_t> model_places_;
  Json texts_ = Json::array(), messages_ = Json::array(), models_ = Json::array();
};

}  // namespace

std::string page_data(const Results& results, const std::vector<BenchRows>& benches) {
  return PageWriter(results).write(benches);
}

}  // namespace gpuhost::report
