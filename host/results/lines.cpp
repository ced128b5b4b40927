#include "results/lines.hpp"

#include <charconv>

#include "results/fields.hpp"

namespace gpuhost {

template void encode_fields(Json&, const CaseRecord&);
template void encode_fields(Json&, const RunRecord&);
template void encode_fields(Json&, const DeviceRecord&);
template void encode_fields(Json&, const BestRecord&);
template BestRecord decode(const Json&, std::string_view);
template Json encode(const Timing&);
template Timing decode(const Json&, std::string_view);
template DeviceRecord decode(const Json&, std::string_view);

}  // namespace gpuhost

namespace gpuhost::results {
namespace {

constexpr std::size_t most_fields = 40;

const char* kind_of_run(bool first) { return first ? "run" : "part"; }

RunRecord parse_run(const Json& line) {
  // First, since the meaning of the rest depends on it.
  const int format = decode<int>(line.value("format", Json(results_format)), "format");
  if (format > results_format) {
    throw InputError(fmt::format(
        "the results are in format {}, and this gpuhost reads format {}; use a newer gpuhost",
        format, results_format));
  }
  auto run = decode<RunRecord>(line, "a line");
  if (run.shard.index < 0 || run.shard.index >= run.shard.count) {
    throw InputError(fmt::format("there is no shard {}/{}", run.shard.index, run.shard.count));
  }
  return run;
}

Value integer_or_text(const std::string& text) {
  std::int64_t integer = 0;
  std::from_chars(text.data(), text.data() + text.size(), integer);
  return std::to_string(integer) == text ? Value(integer) : Value(text);
}

// Format 1 lets a line say in its id alone which case it is. Nothing else takes an id apart.
void complete_from_id(CaseRecord& record, const Json& line) {
  const std::vector<std::string> parts = split(record.id, '/');
  if (record.bench.empty()) record.bench = parts[0];
  if (record.variant.empty() && parts.size() > 1) record.variant = parts[1];
  const bool lacks_params = record.params.empty() && record.tuning.empty();
  for (std::size_t i = 2; i < parts.size(); ++i) {
    const std::vector<std::string> setting = split(parts[i], '=');
    const std::string &key = setting.front(), &value = setting.back();
    if (key == "cache") {
      if (!line.contains("cache")) record.cache = OpenEnum<Cache>(value);
    } else if (key == "timer") {
      if (!line.contains("timer_asked")) record.timer_asked = OpenEnum<Timer>(value);
    } else if (lacks_params) {
      record.params.push_back({key, integer_or_text(value)});
    }
  }
}

// A line that another tool wrote or trimmed still gives a record that keeps the format's promises.
CaseRecord parse_case(const Json& line, Samples samples) {
  auto record = decode<CaseRecord>(line, "a line");
  complete_from_id(record, line);
  if (record.status != Status::ok || (record.time && record.time->median_ns <= 0)) {
    record.time.reset();
  }
  if (record.time) {
    Timing& time = *record.time;
    if (time.ci95_ns[1] == 0) time.ci95_ns = {time.median_ns, time.median_ns};
    if (samples == Samples::drop) time.drop_samples();
  }
  return record;
}

}  // namespace

std::string run_line(const RunRecord& run, bool first) {
  Json line = {{"kind", kind_of_run(first)}, {"format", results_format}};
  encode_fields(line, run);
  return one_line(line);
}

std::string copied_run_line(std::string_view text, bool first) {
  Json line = {{"kind", nullptr}};
  line.update(parse_json(text));
  line["kind"] = kind_of_run(first);
  return one_line(line);
}

std::string case_line(const CaseRecord& record, const RunRecord& run) {
  Json line = json_object(most_fields);
  line["kind"] = "case";
  encode_fields(line, record);
  encode_machine(line, record, run);
  return one_line(line);
}

std::string best_line(const BestRecord& best) {
  Json line = {{"kind", "best"}};
  encode_fields(line, best);
  return one_line(line);
}

Line parse_line(std::string_view text, Samples samples) {
  const Json line = parse_json(text);
  if (!line.is_object()) throw InputError("it should be an object");
  if (!line.contains("kind")) throw InputError("\"kind\" is missing");
  const auto kind = decode<std::string>(line["kind"], "kind");
  if (kind == "case") return parse_case(line, samples);
  if (kind == "best") return decode<BestRecord>(line, "a line");
  if (kind == "run" || kind == "part") return parse_run(line);
  if (kind == "end") return EndLine{line.value("gaps", Json()) == true};
  return UnknownLine{};
}

}  // namespace gpuhost::results
