// The schema and the reference page describe the format that the parser reads.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "scenario/fields.hpp"
#include "scenario/keys.hpp"
#include "scenario/planning.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::scenario;
using namespace testing;

namespace {

nlohmann::json read_schema() {
  return nlohmann::json::parse(read_file(source_dir() / "scenarios/scenario.schema.json"));
}

void check_table(const nlohmann::json& table, Keys keys) {
  const std::string page = read_file(source_dir() / "docs/reference/scenarios.md");
  Strings listed;
  for (const auto& property : table.at("properties").items()) {
    const std::string& key = property.key();
    CAPTURE(key);
    CHECK(property.value().contains("description"));
    CHECK(contains(page, "`" + key + "`"));
    listed.push_back(key);
  }
  Strings known = as_strings(keys);
  std::ranges::sort(known);
  CHECK(listed == known);
  CHECK(table.at("additionalProperties") == false);
}

}  // namespace

TEST_CASE("the schema has exactly the parser's keys, and the reference has them all") {
  const nlohmann::json schema = read_schema();
  check_table(schema, scenario_keys);
  check_table(schema["definitions"]["bench"], bench_keys);
  check_table(schema["definitions"]["measure"], measure_keys);
  check_table(schema["definitions"]["bounds"], bounds_keys);
  check_table(schema["definitions"]["report"], report_keys);
  check_table(schema["definitions"]["sweep"], sweep_keys);
}

TEST_CASE("the schema offers exactly the words that the parser accepts") {
  const nlohmann::json definitions = read_schema()["definitions"];
  const auto check_words = [&](const char* definition, const std::string& key, Keys words) {
    Strings accepted;
    for (const std::string_view word : words) {
      if (refusal_of(grid(fmt::format("{} = '{}'", key, word))) == "accepted") {
        accepted.emplace_back(word);
      }
    }
    CHECK(definitions[definition]["enum"].get<Strings>() == accepted);
  };
  check_words("cache", "measure.cache", names_of<Cache>);
  check_words("timer", "measure.timer", names_of<Timer>);
  check_words("status", "expect", names_of<Status>);
}
