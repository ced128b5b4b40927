#include "report/model/grades.hpp"

#include <fmt/core.h>

#include "analysis/findings/findings.hpp"
#include "analysis/identity.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {

std::string graded_status(const CaseRecord& record) {
  const std::string status = name_of(record.status);
  const bool has_stage = record.grade && record.grade->stage;
  return has_stage ? fmt::format("{} ({})", status, name_of(*record.grade->stage)) : status;
}

Item verdict_item(const CaseRecord& record, const Display& display) {
  const Grade grade = record.grade.value_or(Grade{});
  std::vector<std::string> facts{graded_status(record)};
  if (record.time)
    facts.push_back(
        show_duration(analysis::scored_ns(record.time->median_ns, record.time->call_ns)));
  if (grade.speed_up > 0) facts.push_back(show_number(grade.speed_up) + "×");
  if (grade.own_share) facts.push_back(show_percent(*grade.own_share) + " in its own kernels");
  for (const Finding& finding : record.findings) {
    if (analysis::bearing_of(finding, record) == analysis::Bearing::doubt &&
        std::ranges::count(display.muted, finding.code) == 0)
      facts.push_back(finding.code);
  }
  const std::string file = record.variant == model_variant ? grade.problem : grade.solution;
  const std::string name = file.empty() ? record.id : printable(file) + analysis::point_of(record);
  Item item{{name + ": " + join(facts, ", "), failed(record) ? Tone::bad : Tone::plain}};
  if (!record.message.empty()) item.lines.push_back({record.message, Tone::faint});
  return item;
}

Section score_section(const analysis::Score& score) {
  Section section{.title = "Score"};
  const auto say = [&](std::string sentence) { section.items.push_back({{std::move(sentence)}}); };
  if (score.solutions > 0) {
    const double share = static_cast<double>(score.correct) / static_cast<double>(score.solutions);
    say(fmt::format("Correct: {} of {} to {} ({}).", score.correct,
                    counted(score.solutions, "solution"), counted(score.problems, "problem"),
                    show_percent(share)));
  }
  std::vector<std::string> failures;
  for (const std::string_view stage : names_of<GradingStage>) {
    const auto found = score.failures.find(std::string(stage));
    if (found != score.failures.end())
      failures.push_back(fmt::format("{} at {}", found->second, stage));
  }
  if (!failures.empty()) say("Failed: " + join(failures, ", ") + ".");
  for (const auto& [p, best, typical] : score.fast) {
    say(score.solutions == score.problems
            ? fmt::format("fast_{}: {} of the problems.", p, show_percent(best))
            : fmt::format("fast_{}: {} of the problems by their best solution, and {} by one "
                          "picked at random.",
                          p, show_percent(best), show_percent(typical)));
  }
  if (score.ungraded > 0)
    say(fmt::format("Not counted: {} that could not be graded.", score.ungraded));
  return section;
}

}  // namespace gpuhost::report
