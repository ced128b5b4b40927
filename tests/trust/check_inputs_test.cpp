// `gpuhost check` on kernels that are right only for their plugin's own inputs.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

TEST_CASE("check says what a plugin's own inputs cannot see, and fails what the plugin allows") {
  const Finished checked = run_gpuhost({"check", fixtures_dir() / "blind.so"}, with_fixtures());
  CHECK(checked.code == 1);
  check_says(
      checked.out,
      {"ok      maximum", "warning maximum: two draws of its inputs have the same answer",
       "FAILED  head: wrong at the defaults when the extreme values come last",
       "FAILED  tail: wrong at the defaults when the extreme values come first",
       "warning from_zero: wrong at the defaults when all values are at the low end",
       "ok      moments", "warning moments: its fixed inputs cannot see a remembered answer",
       "warning positive: wrong at the defaults when values are signed",
       "FAILED  one_pass: wrong at the defaults when values are offset",
       "FAILED  saturates: wrong at the defaults when values range widely", "4 passed, 4 failed"});
  for (const char* sound : {"maximum: wrong", "moments: wrong"})
    CHECK_FALSE(contains(checked.out, sound));
}

TEST_CASE("check says that positive inputs cannot see f16 operands in a long f32 product") {
  std::vector<std::string> words = {"check", fixtures_dir() / "products.so"};
  for (const char* setting :
       {"type=f32", "check=against", "fault=f16_operands", "positive=true", "k=8Ki"}) {
    words.insert(words.end(), {"--set", setting});
  }
  check_says(run_gpuhost(words, with_fixtures()).out,
             {"warning cpu: wrong at the defaults when values are signed"});

  words.insert(words.end(), {"--set", "multiple=1,2"});
  const Finished swept = run_gpuhost(words, with_fixtures());
  CHECK(swept.code == 2);
  check_says(swept.err, {"one value in each --set"});
}
