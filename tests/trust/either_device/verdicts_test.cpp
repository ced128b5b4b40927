// Each element is allowed what rounding does to it, and no more.
#include <doctest/doctest.h>

#include <random>

#include "trust/trials.hpp"

using namespace testing;

namespace {

const std::vector<std::string> device_checks{"own_type", "double", "measured", "variant"};

Setting with_seed(unsigned seed = 1) {
  return {.measure = few_launches(1), .options = {"--seed", std::to_string(seed)}};
}

std::string key(const std::string& name, const std::string& text) {
  return name + " = '" + text + "', ";
}
std::string key(const std::string& name, long number) {
  return name + " = " + std::to_string(number) + ", ";
}

// Problems for the fixture `scores`, less their fault.
class RandomScores {
 public:
  explicit RandomScores(unsigned seed) : random_(seed) {}

  long between(long low, long high) { return std::uniform_int_distribution(low, high)(random_); }
  std::string one_of(const std::vector<std::string>& words) {
    return words[between(0, std::ssize(words) - 1)];
  }
  std::string problem(const std::string& type, long rows, long least_cols) {
    const long cols = between(least_cols, 90), k = between(1, 70);
    const std::string check = one_of(device_checks);
    return key("type", type) + key("rows", rows) + key("cols", cols) + key("k", k) +
           key("check", check);
  }

 private:
  std::mt19937 random_;
};

}  // namespace

TEST_CASE("a mask hides no fault, however the reference is given") {
  std::vector<Trial> trials;
  for (const std::string check : {"own_type", "double", "measured", "variant", "after_each"}) {
    for (const char* type : {"f32", "bf16"}) {
      const std::string problem =
          key("check", check) + key("type", type) + "masked = true, victim = 3, ";
      trials.push_back({problem + "fault = 'none'"});
      trials.push_back({problem + "fault = 'zeros'", "wrong", {"y[0, ", "the reference's own"}});
      trials.push_back({problem + "fault = 'slightly_large'", "wrong"});
      trials.push_back({problem + "fault = 'element'", "wrong", {"y[3, 0]", "1 of 7680 differ"}});
    }
  }
  check_trials("scores", trials, with_seed());
}

TEST_CASE("a correctly rounded result passes, whatever the problem") {
  for (const unsigned seed : {1, 2, 3}) {
    RandomScores random(seed);
    std::vector<Trial> trials;
    for (int i = 0; i < 30; ++i) {
      const std::string type = random.one_of({"f32", "bf16", "f16"});
      std::string params = random.problem(type, random.between(1, 40), 1);
      params += key("exponent", type == "f16" ? random.between(-20, 6) : random.between(-140, 60));
      const bool masked = type != "f16" && random.between(0, 1) == 1;
      trials.push_back(
          {params + "fault = 'rounded_once', masked = " + (masked ? "true" : "false")});
    }
    check_trials("scores", trials, with_seed(seed));
  }
}

TEST_CASE("scaling one row by a power of two changes no verdict") {
  for (const unsigned seed : {4, 5, 6}) {
    RandomScores random(seed);
    std::vector<Trial> trials;
    for (int i = 0; i < 16; ++i) {
      const long rows = random.between(30, 60), victim = random.between(0, rows - 1);
      const std::string fault = random.one_of({"none", "row", "element", "slightly_large"});
      std::string params = random.problem(random.one_of({"f32", "bf16"}), rows, 8);
      params += key("fault", fault) + key("victim", victim);
      params += key("scaled", random.between(0, 1) == 1 ? victim : random.between(0, rows - 1));
      for (const long exponent : {0L, random.between(1, 60), random.between(-60, -1)}) {
        trials.push_back(
            {params + "exponent = " + std::to_string(exponent), fault == "none" ? "ok" : "wrong"});
      }
    }
    check_trials("scores", trials, with_seed(seed));
  }
}

TEST_CASE("a tie may go either way, but no index may be given twice") {
  check_trials("verdicts",
               {{"job = 'top_two'"},
                {"job = 'top_two', how = 'wrong'", "wrong", {"places["}},
                {"job = 'top_two', how = 'index_twice'", "wrong", {", 1]: got"}}},
               with_seed());
}

TEST_CASE("a better answer than a reference that adds in turn passes, and the truth is recorded") {
  const Ran ran = check_trials("verdicts",
                               {{"job = 'squares'"},
                                {"job = 'squares', how = 'wrong'", "wrong"},
                                {"job = 'bf16_squares'"},
                                {"job = 'bf16_squares', how = 'wrong'", "wrong"}},
                               with_seed());
  CHECK(ran.cases[0].text("/truth") == "f32");
  CHECK(ran.cases[2].text("/truth") == "bf16");
}

TEST_CASE("a reference that is all NaN is an error, and one that zeros would match marks its row") {
  const Ran ran = check_trials("verdicts", {{"job = 'twice'"},
                                            {"job = 'tiny'"},
                                            {"job = 'zeros'"},
                                            {"job = 'tiny', how = 'each'"},
                                            {"job = 'nan'", "error", {"y is all NaN"}},
                                            {"job = 'nan', how = 'each'", "error", {"poisoned"}}});
  for (int i = 0; i < 4; ++i) CHECK(ran.cases[i].has_finding("trivial_answer") == (i >= 2));
  check_says(ran.out, {"] trivial_answer"});
}

TEST_CASE("no variant passes or fails on a reference that only another has computed") {
  const std::string device = on_gpu() ? "gpu" : "cpu";
  const std::string scenario = "[measure]\n" + few_launches() +
                               "[[bench]]\nplugin = 'verdicts'\nvariants = ['" + device + "', '" +
                               device + "_doubles', '" + device + "_triples']\n";
  for (const char* how : {"params.how = 'right'", "params.how = 'each'"}) {
    const Ran ran = run_scenario(scenario + how, {}, with_fixtures());
    REQUIRE_MESSAGE(ran.cases.size() == 3, ran.err);
    CHECK(ran.cases[0].status == "ok");
    CHECK(ran.cases[1].status == "wrong");
    CHECK(ran.cases[2].status == "ok");
  }
}
