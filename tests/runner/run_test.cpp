// run() with a source of the test's own. Its GPU cases are skipped, so that no worker is needed.
#include "runner/run.hpp"

#include <doctest/doctest.h>

#include "results/reader.hpp"
#include "runner/grid_source.hpp"
#include "support/places.hpp"

using namespace gpuhost;
using namespace gpuhost::runner;

namespace {

using Strings = std::vector<std::string>;

struct Bystander : RunObserver {
  void begin(const std::string&, Results, bool, CasesByBench) override {}
  void start(const Job&) override {}
  void add(CaseRecord) override {}
  void warn(const std::string&) override {}
  void finish(std::optional<int>) override {}
};

// Like a search, it picks each case by the results so far, and ends before the plan does.
struct Backwards : CaseSource {
  explicit Backwards(const scenario::Plan& whole) : plan(whole) {}

  CasesByBench cases_left() const override { return {{"b", plan.cases.size() - told.size()}}; }
  void resume(const std::vector<CaseRecord>& earlier) override {
    for (const CaseRecord& record : earlier) tell(record);
  }
  std::optional<Job> next(const std::optional<std::string>&) override {
    if (told.size() == 2) return std::nullopt;
    return Job{&plan.cases.at(plan.cases.size() - 1 - told.size()), "0", 0};
  }
  void tell(const CaseRecord& record) override { told.push_back(record.id + " " + record.message); }

  const scenario::Plan& plan;
  Strings told;
};

struct Planned {
  Planned() {
    scenario::Bench& bench = plan.benches.emplace_back();
    bench.record.name = "b";
    bench.plugin.path = folder.write("b.so", "");
    bench.plugin.variants = {{.name = "gpu", .device = DeviceKind::cuda},
                             {.name = "cpu", .device = DeviceKind::cpu}};
    bench.expect = {{Status::ok}, {Status::ok}};
    plan.cases = {{.id = "b/1"}, {.id = "b/2"}, {.id = "b/3"}};
  }

  testing::TempDir folder;
  scenario::Plan plan;
};

Strings drain(CaseSource& source, const std::optional<std::string>& device) {
  Strings jobs;
  while (const std::optional<Job> job = source.next(device)) {
    jobs.push_back(job->planned->id + " on " + job->device + " #" + std::to_string(job->repeat));
  }
  return jobs;
}

}  // namespace

TEST_CASE_FIXTURE(Planned, "a source is told each result before it is asked for the next case") {
  const std::string path = folder.path() / "r.jsonl";
  const auto told = [&] {
    Backwards source(plan);
    WorkerPool workers;
    Bystander observer;
    run(plan, {.why_no_gpu = "no GPU"}, {.file = {.path = path, .resume = true}}, source, workers,
        observer);
    return source.told;
  };
  CHECK(told() == Strings{"b/3 no GPU", "b/2 no GPU"});
  CHECK(told() == Strings{"b/3 no GPU", "b/2 no GPU"});  // this time from the file
  const Results results = results::read_results(path);
  CHECK(results.complete);
  CHECK(results.cases.size() == 2);
}

TEST_CASE_FIXTURE(Planned, "the grid repeats the whole plan, with CPU variants once") {
  plan.cases = {{.id = "b/gpu"}, {.id = "b/cpu", .variant = 1}};
  const Targets targets{.gpus = {{.id = "0"}, {.id = "1"}}};
  GridSource in_turn(plan, targets, 2);
  CaseRecord done;
  done.id = "b/gpu";
  done.device = "1";
  in_turn.resume({done});
  CHECK(total(in_turn.cases_left()) == 5);
  CHECK(drain(in_turn, std::nullopt) == Strings{"b/gpu on 0 #0", "b/cpu on cpu #0", "b/gpu on 0 #1",
                                                "b/cpu on cpu #1", "b/gpu on 1 #1"});

  GridSource together(plan, targets, 2);
  CHECK(drain(together, "1") == Strings{"b/gpu on 1 #0", "b/gpu on 1 #1"});
  CHECK(total(together.cases_left()) == 4);
}
