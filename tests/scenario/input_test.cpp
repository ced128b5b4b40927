#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <random>
#include <set>

#include "core/strings.hpp"
#include "scenario/planning.hpp"
#include "scenario/quantity.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::scenario;
using namespace testing;

TEST_CASE("sizes are computed exactly") {
  CHECK(parse_size("1_000_000") == 1'000'000);
  CHECK(parse_size("1e6") == 1'000'000);
  CHECK(parse_size(" 16 Mi ") == 16 << 20);
  CHECK(parse_size("1.5KiB") == 1536);
  CHECK(parse_size("1.1 GB") == 1'100'000'000);
  CHECK(parse_size("2^24+3") == (1 << 24) + 3);
  CHECK(parse_size("3 * 2^20 - 1Ki") == 3 * (1 << 20) - 1024);
  CHECK(parse_size("2^63-1") == INT64_MAX);
  CHECK(parse_size("9007199254740993") == 9007199254740993);
  CHECK(parse_size("1^99999999999999999999") == 1);
}

TEST_CASE("a size that is malformed, fractional or too large is refused") {
  for (const char* text : {"",
                           "Mi",
                           "16mi",
                           "16m",
                           "1,000",
                           "1 000",
                           "1__0",
                           "1_",
                           "010",
                           "1.",
                           "0.1Ki",
                           "1e-1",
                           "2^",
                           "2^-1",
                           "2^3^4",
                           "--1",
                           "1+",
                           "2^63",
                           "2^200",
                           "1e99999999999999999999",
                           "1e-99999999999",
                           "9000000Ti",
                           "0x10"}) {
    CAPTURE(std::string(text));
    CHECK_THROWS_AS(parse_size(text), InputError);
  }
}

TEST_CASE("random sizes read back as the number that they were made from") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 1000; ++round) {
    const auto any = static_cast<std::int64_t>(random());
    CHECK(parse_size(std::to_string(any)) == any);
    const auto a = static_cast<std::int64_t>(random() % 1000);
    const auto b = static_cast<std::int64_t>(random() % 50);
    CHECK(parse_size(fmt::format("{}*2^{}-{}.25Ki", a, b, a)) == (a << b) - (a * 1024 + 256));
  }
}

TEST_CASE("a duration needs a unit, and a share may be a percentage") {
  CHECK(parse_duration("250ns") == 250);
  CHECK(parse_duration("20 µs") == 20e3);
  CHECK(parse_duration("1.5ms") == 1.5e6);
  CHECK(parse_duration("1e2s") == 100e9);
  CHECK(parse_duration("2h") == 7200e9);
  for (const char* text : {"", "60", "s", "-1s", "infs", "nans", "1e308h", "1m30s", "1,5s"}) {
    CAPTURE(std::string(text));
    CHECK_THROWS_AS(parse_duration(text), InputError);
  }
  CHECK(parse_share("0.2 %") == 0.002);
  CHECK(parse_share("0.8") == 0.8);
  CHECK_THROWS_AS(parse_share("most"), InputError);
}

TEST_CASE("a byte-order mark and CRLF make no difference") {
  const char* bytes = "\ufefftitle = 'Größe 测 🚀'\r\n[[bench]]\r\nplugin = 'sum'";
  CHECK(plan_of(bytes).scenarios.at(0).name == "Größe 测 🚀");
}

TEST_CASE("a letter outside ASCII survives a line-ending backslash") {
  CHECK(plan_of(sum("note = \"\"\"a \\\n  été\"\"\"")).benches.at(0).record.note == "a été");
}

TEST_CASE("text from any part of Unicode reads back as it was written") {
  for (const std::string letter :
       {"\u00a1", "é", "я", "\u2c60", "。", "测", "\ufb2a", "\ufffd", "🚀", "\U00100000"}) {
    CAPTURE(letter);
    const std::string continued = "note = \"\"\"\\\n " + letter + "\\u00e9\"\"\"";
    CHECK(plan_of(sum(continued)).benches.at(0).record.note == letter + "é");
    CHECK(contains(refusal_of(sum('"' + letter + "\" = 1")), letter));
    CHECK(
        contains(refusal_of("title = \"\"\"\\" + letter + "\"\"\""), "s.toml:1:13: invalid TOML"));
  }
}

TEST_CASE("another encoding is located and named") {
  CHECK(refusal_of("# é\ntitle = 'é\xe9'") ==
        "s.toml:2:11: this is not UTF-8 text (found the byte 0xe9); save the scenario as UTF-8");
  for (const std::string& utf16 : {std::string("\xff\xfet\0", 4), std::string("t\0i\0", 4)})
    CHECK(contains(refusal_of(utf16), "save the scenario as UTF-8"));
}

TEST_CASE("a missing file, a folder and an endless file are each named") {
  const TempDir folder;
  const auto plan = [](const std::string& path) { make_plan({{path}}, fake_plugin); };
  CHECK_THROWS_WITH(plan(folder.path() / "no.toml"), doctest::Contains("no.toml: cannot read"));
  CHECK_THROWS_WITH(plan(folder.path()), doctest::Contains("this is a folder"));
  CHECK_THROWS_WITH(plan("/dev/zero"), doctest::Contains("larger than the limit"));
}

TEST_CASE("a scenario on a pipe takes its paths from the working folder") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const std::string text = "[[bench]]\nplugin = './sum.so'";
  REQUIRE(write(ends[1], text.data(), text.size()) == std::ssize(text));
  close(ends[1]);
  const Plan plan = make_plan({{fmt::format("/dev/fd/{}", ends[0])}}, fake_plugin);
  close(ends[0]);
  CHECK(plan.benches.at(0).plugin.path == (std::filesystem::current_path() / "sum.so").string());
}

TEST_CASE("a damaged scenario gives unique ids or located, printable mistakes") {
  const std::string original = "title = \"\"\"é\"\"\"\n[measure]\ncache = ['cold', \"warm\"]\n" +
                               sum("baseline = 'fast'\nexpect = {fast = ['ok']}\n"
                                   "params.n = [3, {from = '1Ki', to = 1e4, times = 2}]\n") +
                               grid("bounds.max_time = '1ms'\n[[bench.points]]\nalpha = 0.5\n");
  const std::string_view alphabet = "[]{}=,.'\"\\#\n -+^_e019\x1b\xff";
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string text = original;
    for (auto edits = random() % 3 + 1; edits > 0; --edits) {
      const std::size_t at = random() % text.size(), removed = random() % 3, added = random() % 2;
      text.replace(at, removed, added, alphabet[random() % alphabet.size()]);
    }
    CAPTURE(text);
    const std::string refusal = refusal_of(text);
    if (refusal == "accepted") {
      const Strings ids = ids_of(text);
      CHECK(std::set(ids.begin(), ids.end()).size() == ids.size());
      ++accepted;
    } else {
      CHECK(refusal.starts_with("s.toml:"));
      CHECK(refusal.find_first_of("123456789") == 7);
      CHECK(printable_lines(refusal) == refusal);
    }
  }
  CHECK(accepted > 50);
}
