// gpuhost.bench and gpuhost.verify: cases in the caller's process.
#include <unistd.h>

#include <map>

#include "analysis/findings/findings.hpp"
#include "analysis/rates.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "library/library.h"
#include "library/reply.hpp"
#include "protocol/fields.hpp"
#include "report/formats/html_table.hpp"
#include "report/formats/terminal.hpp"
#include "report/model/contents.hpp"
#include "report/model/kernels.hpp"
#include "worker/worker.hpp"

namespace gpuhost::library {
namespace {

// One for each device, kept so that a later call need not open it again. They are never destroyed,
// since the driver may have gone by then, and a child of fork has none of their threads.
worker::Session& session_on(const std::string& device) {
  static protocol::StatusPage page;
  static auto& sessions = *new std::map<std::pair<pid_t, std::string>, worker::Session*>;
  worker::Session*& session = sessions[{getpid(), device}];
  if (session == nullptr) session = new worker::Session{.status_page = page, .interpreted = true};
  return *session;
}

protocol::Reply run_here(worker::Session& session, const gpuhost_plugin* descriptor,
                         const protocol::Request& request, bool is_profiled) {
  const auto load = [&](const std::string&) { return plugins::read_descriptor(descriptor); };
  const protocol::Task task = session.device ? protocol::Task::describe : protocol::Task::open;
  protocol::Reply reply = worker::answer(session, {.task = task, .device = request.device}, load);
  if (reply.outcome.status != Status::ok) return reply;
  session.device->wait();  // which also makes its context current on this thread
  if (is_profiled) session.device->meter().leave_tracing_to_others();
  reply = worker::answer(session, request, load);
  if (reply.outcome.status != Status::crashed) session.device->meter().stop_tracing();
  return reply;
}

// What a caller should know beside the time, a line each.
std::vector<std::string> notes_on(const CaseRecord& record, const Timing& time) {
  std::vector<std::string> notes = report::timer_caveats(record);
  const bool host_limits = analysis::host_sets_pace(time.median_ns, time.call_ns);
  if (host_limits || !time.gated) {
    notes.push_back(fmt::format("{} per call in a loop{}", show_duration(time.call_ns),
                                host_limits ? ", where the host is the limit" : ""));
  }
  if (record.peak_bytes.value_or(0) > 0)
    notes.push_back(
        fmt::format("{} of memory at its peak", show_bytes(record.peak_bytes.value_or(0))));
  if (record.saved_bytes)
    notes.push_back(
        fmt::format("{} saved by the forward pass", show_bytes(record.saved_bytes.value_or(0))));
  return notes;
}

Json kernels_json(const Activity& activity) {
  Json kernels = Json::array();
  for (const KernelRecord& kernel : activity.kernels) {
    kernels.push_back({{"name", report::label_of(kernel)},
                       {"count", kernel.count},
                       {"time_ns", kernel.busy_ns},
                       {"share", report::share_of(kernel.busy_ns, activity)}});
  }
  return kernels;
}

Json reply_for(const CaseRecord& record, const worker::Session& session) {
  Json result = {{"record", encode(record)}, {"doubts", Json::array()}};
  if (!record.time) return result;
  for (const Finding& finding : record.findings) {
    if (analysis::bearing_of(finding, record) == analysis::Bearing::doubt &&
        finding.code != "host_bound")
      result["doubts"].push_back(finding.text);
  }
  result["notes"] = notes_on(record, *record.time);
  result["kernels"] = kernels_json(record.activity.value_or(Activity{}));
  result["kernel_table"] = report::terminal_table(report::kernel_table(record), {});
  result["time"] =
      fmt::format("{} ({} to {}), {} cache, on {}", show_duration(record.time->median_ns),
                  show_duration(record.time->ci95_ns[0]), show_duration(record.time->ci95_ns[1]),
                  name_of(record.cache), session.device->record().name);
  return result;
}

// The first is the baseline. With nothing to check them by, none is called ok.
report::Section table_of(Results results, const worker::Session& session, bool verified) {
  results.runs.push_back({.benches = {{.baseline = results.cases.front().variant}}});
  if (session.device) results.runs[0].devices = {session.device->record()};
  for (CaseRecord& record : results.cases) {
    record.id = record.variant;
    record.inputs.reset();
  }
  const report::BenchRows rows = report::rows_of_bench(results, "");
  report::Section section = report::bench_section(results, rows, rows.rows);
  if (session.device) section.facts += "; on " + session.device->record().name;
  section.table.columns.front().title = "function";
  for (report::Column& column : section.table.columns) {
    if (column.title == "of tol.") column.role = report::Role::spare;
  }
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    const CaseRecord& record = *rows.rows[i].record;
    report::TableRow& row = section.table.rows[i];
    std::string& status = row.cells[1].text;
    status = replace_all(status, " (unexpected)", "");
    if (!verified) status = replace_all(status, "ok", "unverified");
    if (record.status == Status::skipped) row.remarks.push_back({record.message});
  }
  return section;
}

Json bench(const gpuhost_plugin* descriptor, const Json& asked, bool is_profiled) {
  auto request = decode<protocol::Request>(asked.at("request"), "a request");
  worker::Session& session = session_on(request.device);
  Json result = {{"cases", Json::array()}, {"warnings", Json::array()}};
  Results results;
  bool has_crashed = false;
  for (const Json& function : asked.at("functions")) {
    request.variant = function.at("variant");
    session.has_more_variants = results.cases.size() + 1 < asked.at("functions").size();
    const protocol::Reply reply =
        has_crashed ? protocol::failed_reply(Status::skipped, "an earlier function has crashed")
                    : run_here(session, descriptor, request, is_profiled);
    has_crashed = has_crashed || reply.outcome.status == Status::crashed;
    CaseRecord& record = results.cases.emplace_back(CaseRecord{reply.outcome});
    record.variant = function.at("name");
    record.params = request.params;
    record.device = request.device;
    record.cache = request.cache;
    record.timer_asked = request.timer;
    record.as_expected = !failed(record);
    if (record.time)
      record.findings = analysis::Diagnoser().diagnose(record, session.device->record());
    result["cases"].push_back(reply_for(record, session));
    for (const std::string& warning : reply.warnings) result["warnings"].push_back(warning);
  }
  session.references.clear();  // the next call may have these inputs, and another reference
  const report::Section table = table_of(std::move(results), session, asked.at("verified"));
  result["text"] = report::terminal_section(table, {});
  result["html"] = report::html_table(table);
  return result;
}

}  // namespace
}  // namespace gpuhost::library

const char* gpuhost_bench(const gpuhost_plugin* plugin, const char* asked, int is_profiled) {
  using namespace gpuhost;
  return library::json_reply(
      [&] { return library::bench(plugin, parse_json(asked), is_profiled != 0); });
}
