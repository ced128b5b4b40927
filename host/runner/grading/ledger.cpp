#include "runner/grading/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "analysis/identity.hpp"
#include "analysis/score.hpp"
#include "core/hash.hpp"

namespace gpuhost::runner {
namespace {

std::uint64_t key_of(const std::string& id, const std::string& device, int repeat) {
  return hash_bytes(fmt::format("{}\n{}\n{}", id, device, repeat));
}

}  // namespace

Baseline& Ledger::baseline(const std::string& id, const RunRecord& run, const std::string& device) {
  return baselines_[id + '\n' + analysis::device_identity(run, device)];
}

void Ledger::add_baseline(const CaseRecord& record, const RunRecord& run) {
  Baseline& known = baseline(record.id, run, record.device);
  ++known.repeats;
  known.sources = record.sources;
  if (record.time)
    known.scored_ns.push_back(analysis::scored_ns(record.time->median_ns, record.time->call_ns));
  if (record.status != Status::ok && !record.grade->stage) {
    const char* preface = failed(record) ? "the problem's own model failed: " : "";
    known.fault = {.status = record.status, .message = preface + record.message};
  }
}

// A case's sources begin with its problem, and then its solution.
void Ledger::add_earlier(const CaseRecord& record, const RunRecord& run) {
  if (!record.grade) return;
  ++earlier_cases_;
  const bool is_model = record.variant == model_variant;
  if (is_model) add_baseline(record, run);
  done_.insert(key_of(record.id, record.device, record.repeat));
  const std::size_t own = is_model ? 0 : 1;
  if (record.sources.size() <= own) return;
  earlier_files_[hash_bytes(record.id)] = hash_bytes(record.sources[own].hash);
  for (std::size_t i = own + 1; i < record.sources.size(); ++i) {
    const FileRecord& source = record.sources[i];
    const std::string sentence = fmt::format("the file {} has changed", source.path);
    std::error_code ignored;
    if (std::filesystem::exists(source.path, ignored) && has_changed(source) &&
        std::ranges::count(changed_sources_, sentence) == 0)
      changed_sources_.push_back(sentence);
  }
}

bool Ledger::is_done(const std::string& id, const std::string& device, int repeat) const {
  return done_.contains(key_of(id, device, repeat));
}

bool Ledger::was_of_another(const std::string& id, const FileRecord& file) const {
  const auto found = earlier_files_.find(hash_bytes(id));
  return found != earlier_files_.end() && !file.hash.empty() &&
         found->second != hash_bytes(file.hash);
}

}  // namespace gpuhost::runner
