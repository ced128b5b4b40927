// gpuhost.bench: one case, in the caller's process.
#include <unistd.h>

#include <map>

#include "analysis/findings/findings.hpp"
#include "analysis/rates.hpp"
#include "core/units.hpp"
#include "library/library.h"
#include "library/reply.hpp"
#include "protocol/fields.hpp"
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
  session.references.clear();  // the next call may have these inputs, and another reference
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

Json bench(const gpuhost_plugin* descriptor, const protocol::Request& request, bool is_profiled) {
  worker::Session& session = session_on(request.device);
  const protocol::Reply reply = run_here(session, descriptor, request, is_profiled);
  CaseRecord record{reply.outcome};
  record.device = request.device;
  record.cache = request.cache;
  record.timer_asked = request.timer;
  Json result = {{"warnings", reply.warnings}, {"doubts", Json::array()}};
  if (record.time) {
    record.findings = analysis::Diagnoser().diagnose(record, session.device->record());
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
                    name_of(request.cache), session.device->record().name);
  }
  result["record"] = encode(record);
  return result;
}

}  // namespace
}  // namespace gpuhost::library

const char* gpuhost_bench(const gpuhost_plugin* plugin, const char* request, int is_profiled) {
  using namespace gpuhost;
  return library::json_reply([&] {
    return library::bench(plugin, decode<protocol::Request>(parse_json(request), "a request"),
                          is_profiled != 0);
  });
}
