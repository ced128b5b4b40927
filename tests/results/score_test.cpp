#include "analysis/score.hpp"

#include <doctest/doctest.h>

#include <random>

#include "results/lines.hpp"

using namespace gpuhost;
using namespace gpuhost::analysis;

namespace {

CaseRecord graded_case(const std::string& problem, const std::string& solution, double speed_up) {
  CaseRecord record{{}, problem + '/' + solution, problem, problem, solution};
  record.grade = {.speed_up = speed_up};
  if (speed_up > 0) return record;
  record.status = Status::wrong;
  record.grade->stage = GradingStage::check;
  return record;
}

}  // namespace

TEST_CASE("fast_p is over the problems, and a model or an ungraded line is no solution") {
  Scorer scorer;
  for (const auto& [name, speed_up] : {std::pair("a", 2.5), {"b", 1.0}, {"c", 1.5}, {"d", 0.0}})
    scorer.add(graded_case("many", name, speed_up), 1);
  scorer.add(graded_case("one", "a", 0), 1);
  scorer.add(graded_case("one", "model", 9), 1);
  CaseRecord skipped = graded_case("random", "a", 9);
  skipped.status = Status::skipped;
  scorer.add(skipped, 1);

  const Score score = scorer.score();
  CHECK(std::tuple(score.solutions, score.correct, score.problems, score.ungraded) ==
        std::tuple(5U, 3U, 2U, 1U));
  CHECK(score.failures.at("check") == 2);
  CHECK(std::pair(score.fast[0].best, score.fast[0].typical) == std::pair(0.5, 0.25));
  CHECK(std::pair(score.fast[1].best, score.fast[1].typical) == std::pair(0.5, 0.125));
}

TEST_CASE("a solution's repeats are one verdict, in any order") {
  std::mt19937 random(3);
  std::vector<CaseRecord> records;
  const std::pair<const char*, std::array<double, 3>> solutions[] = {
      {"once_fast", {0.5, 0.9, 3}}, {"once_slow", {0.5, 1.1, 3}}, {"once_wrong", {3, 0, 3}}};
  for (const auto& [name, speed_ups] : solutions) {
    for (const double speed_up : speed_ups) records.push_back(graded_case(name, name, speed_up));
  }
  for (int round = 0; round < 20; ++round) {
    std::ranges::shuffle(records, random);
    Scorer scorer;
    for (const CaseRecord& record : records) scorer.add(record, 3 + round % 2);
    const Score score = scorer.score();
    CHECK(std::pair(score.solutions, score.correct) == std::pair<std::size_t, std::size_t>(3, 2));
    CHECK(score.fast[0].best == doctest::Approx(1.0 / 3));
    CHECK(score.fast[1].best == 0);
  }
}

TEST_CASE("a grade is stored under its names") {
  const std::string grade =
      R"("grade":{"problem":"p.py","solution":"s.py","line":3,"stage":"compile","speed_up":1.5,)"
      R"("own_share":0,"changed_weights":true,"carried_state":true,"untested_weights":["w"],"overflows":true})";
  const results::Line line =
      results::parse_line(R"({"kind":"case","id":"p/s","status":"ok",)" + grade + "}");
  CHECK(results::case_line(std::get<CaseRecord>(line), {}).find(grade) != std::string::npos);
}
