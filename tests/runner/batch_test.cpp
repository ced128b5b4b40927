#include "runner/grading/batch.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <map>
#include <random>
#include <set>

#include "core/input_error.hpp"
#include "support/places.hpp"

using namespace gpuhost;
using namespace gpuhost::runner;

namespace {

std::string batch_line(const std::string& problem, const std::string& solution) {
  return fmt::format(R"({{"problem": "{}", "solution": "{}"}})", problem, solution);
}

std::vector<Submission> all_of_batch(const std::string& path, Shard shard = {}) {
  const auto batch = open_batch(path, shard);
  std::vector<Submission> all;
  while (auto one = batch->next()) all.push_back(*std::move(one));
  return all;
}

std::string names_of_one(const Submission& one) {
  return one.problem.record.name + '/' + one.solution.record.name;
}

}  // namespace

TEST_CASE("Namesakes never gives a name twice") {
  std::mt19937 random(1);
  const std::vector<std::string> stems{"a", "a-2", "a-3", "a-2-2", "b", "b-10"};
  Namesakes names;
  std::set<std::string> given;
  for (int i = 0; i < 500; ++i) {
    const std::string group = random() % 2 == 0 ? "x" : "y", &stem = stems[random() % stems.size()];
    CHECK(given.insert(group + '/' + Namesakes::numbered(stem, names.claim(group, stem))).second);
  }
}

TEST_CASE("each line of a batch is in one shard, under one name, beside those of its problem") {
  const testing::TempDir folder;
  for (const char* name : {"p.py", "q.py", "other/p.py", "s.py", "model.py"})
    folder.write(name, name);
  const std::vector<std::string> problems{"p.py", "./p.py", "q.py", "other/p.py", "absent.py"};
  const std::vector<std::string> solutions{"s.py", "model.py", "absent.py"};
  const std::vector<std::string> junk{"{", "null", "\xff", std::string(70'000, 'x'),
                                      R"({"problem": 1})"};
  std::mt19937 random(2);
  const auto any_of = [&](const auto& list) { return list[random() % list.size()]; };
  for (int round = 0; round < 30; ++round) {
    std::string text = round % 3 == 0 ? "\ufeff" : "";
    std::map<std::int64_t, bool> is_junk;
    const auto lines = static_cast<std::int64_t>(random() % 40);
    for (std::int64_t line = 1; line <= lines; ++line) {
      const auto kind = random() % 8;
      if (kind != 0) is_junk[line] = kind == 1;
      text += kind == 0   ? " "
              : kind == 1 ? any_of(junk)
                          : batch_line(any_of(problems), any_of(solutions));
      if (line < lines || round % 2 == 0) text += round % 4 == 0 ? "\r\n" : "\n";
    }
    const std::string path = folder.write("batch.jsonl", text);

    std::map<std::int64_t, std::string> whole, dealt;
    std::set<std::string> names, benches;
    std::string last_bench;
    for (const Submission& one : all_of_batch(path)) {
      const std::string& bench = one.problem.record.name;
      CHECK((bench == "batch") == is_junk.at(one.line));
      CHECK(one.solution.record.name != "model");
      CHECK(names.insert(whole[one.line] = names_of_one(one)).second);
      CHECK(benches.insert(bench).second == (bench != std::exchange(last_bench, bench)));
    }
    CHECK(whole.size() == is_junk.size());
    const int count = 1 + static_cast<int>(random() % 6);
    for (int index = 0; index < count; ++index) {
      const std::vector<Submission> part = all_of_batch(path, {index, count});
      CHECK(part.size() <= 2 * ((whole.size() + count - 1) / count));
      for (const Submission& one : part) CHECK(dealt.emplace(one.line, names_of_one(one)).second);
    }
    CHECK(dealt == whole);
  }
}

TEST_CASE("a line that is far too long costs only itself") {
  const testing::TempDir folder;
  const std::string good = batch_line(folder.write("p.py", ""), folder.write("s.py", ""));
  const auto all =
      all_of_batch(folder.write("batch.jsonl", std::string(3'000'000, 'x') + '\n' + good));
  REQUIRE(all.size() == 2);
  CHECK(all[0].problem.fault.ends_with(":1: the line is over 1 MiB long"));
  CHECK(all[1].is_readable());
}

TEST_CASE("a batch in UTF-16 is refused by name") {
  const testing::TempDir folder;
  CHECK_THROWS_WITH_AS(all_of_batch(folder.write("batch.jsonl", "\xff\xfe{")),
                       doctest::Contains("UTF-16"), InputError);
}

TEST_CASE("a batch that is rewritten during its run names no other files") {
  const testing::TempDir folder;
  for (const char* name : {"p.py", "s.py", "t.py"}) folder.write(name, name);
  const auto batch = open_batch(folder.write("batch.jsonl", batch_line("p.py", "s.py")), {});
  folder.write("batch.jsonl", batch_line("p.py", "t.py"));
  CHECK(batch->next().value().problem.fault.ends_with("was changed during the run"));
}
