// References on the device, and the tolerances that go with them.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

namespace {

std::string product(const std::string& type, const std::string& check,
                    const std::string& rest = "k = 4096") {
  return "type = '" + type + "', check = '" + check + "', " + rest;
}

Setting briefly() { return {.measure = few_launches(3)}; }

// Runs the device's variant of `plugin`, and then its twin.
Ran run_with_twin(const std::string& plugin, const std::string& twin, const std::string& params) {
  const std::string variant = on_gpu() ? "gpu" : "cpu";
  return run_scenario("[measure]\n" + few_launches() + "[[bench]]\nplugin = '" + plugin +
                          "'\nvariants = ['" + variant + "', '" + twin + "']\nparams = { " +
                          params + " }",
                      {}, with_fixtures());
}

}  // namespace

TEST_CASE("a right product passes each kind of check, and says how much of its tolerance it used") {
  std::vector<Trial> trials;
  for (const char* type : {"bf16", "f16", "f32"}) {
    for (const char* check : {"against", "own_type", "measured", "sum"}) {
      trials.push_back({product(type, check, "k = 1024")});
      trials.push_back({product(type, check, "k = 1024, positive = true")});
    }
  }
  for (const CaseLine& line : check_trials("products", trials, briefly()).cases) {
    CAPTURE(line.id);
    CHECK(line.text("/same_bits") == "true");
    if (line.has("/tolerance_used")) CHECK(line.number("/tolerance_used") < 0.7);
    if (line.text("/params/type") == "f32") CHECK(line.has("/tolerance_used"));
  }
}

TEST_CASE("a dropped tile, a narrow accumulator and narrow operands fail each kind of check") {
  std::vector<Trial> trials;
  for (const char* check : {"against", "own_type", "measured", "variant", "sum"}) {
    for (const char* fault : {"dropped_tile", "bf16_accumulator"}) {
      for (const char* positive : {"false", "true"}) {
        const std::string rest =
            std::string("fault = '") + fault + "', k = 2048, positive = " + positive;
        trials.push_back({product("bf16", check, rest), "wrong", {"c[", " of 960 differ"}});
      }
    }
    trials.push_back({product("f32", check, "fault = 'f16_operands'"), "wrong"});
    trials.push_back({product("f32", check, "fault = 'tf32_operands'"), "wrong"});
    trials.push_back({product("f32", check, "fault = 'tf32_operands', positive = true"), "wrong"});
  }
  check_trials("products", trials, briefly());
}

TEST_CASE("TF32 passes where it is declared, and a tolerance can be set") {
  const std::string tf32 = "k = 512, fault = 'tf32_operands', ";
  const Ran ran =
      check_trials("products",
                   {{product("f32", "against", tf32 + "tf32 = true")},
                    {product("f32", "measured", tf32 + "tf32 = true, positive = true")},
                    {product("f32", "sum", tf32 + "tf32 = true")},
                    {product("f32", "sum", tf32 + "tf32 = true, positive = true")},
                    {product("f32", "against", "tf32 = true, fault = 'dropped_tile'"), "wrong"},
                    {product("f32", "against", tf32 + "multiple = 1e5")},
                    {product("f32", "against", "multiple = 0.1"), "wrong"},
                    {product("f32", "stated", "k = 512")},
                    {product("f32", "stated", tf32 + "tf32 = true"), "wrong"},
                    {product("bf16", "against", "k = 64")}},
                   briefly());
  CHECK(ran.cases[0].text("/flop_type") == "tf32");
  CHECK(ran.cases[5].text("/flop_type") == "f32");
  CHECK(ran.cases[5].has("/flop_type_assumed"));
  CHECK(ran.cases[9].text("/flop_type") == "bf16");
}

TEST_CASE("a mismatch gives the element by its shape, the share that differ and the worst") {
  const std::string fault = "k = 256, fault = 'one_element'";
  check_trials(
      "products",
      {{product("bf16", "against", fault),
        "wrong",
        {"c[17, 23]: got ", "1 of 960 differ (0.104%)"}},
       {product("f32", "sum", fault), "wrong", {"c[17, 23]: got ", "on launch 1; 1 of 960 differ"}},
       {product("f32", "measured", "fault = 'dropped_tile'"),
        "wrong",
        {"c[0, 0]", "the worst is c[", "RMS error"}},
       {product("f32", "sum", "fault = 'dropped_tile'"), "wrong", {"c[0, 0]", "the worst is c["}}});
}

TEST_CASE("a reference that can prove nothing is an error") {
  check_trials(
      "products",
      {{product("f32", "unwritten"), "error", {"the reference for c never wrote c[0, 0]"}},
       {product("bf16", "coarse", "positive = true"),
        "error",
        {"over 6% off", "let it add in float"}},
       {product("bf16", "narrow"), "error", {"is of e4m3, and must be of bf16 or a wider"}},
       {product("f32", "against", "multiple = -1"), "error", {"has a tolerance of -1"}},
       {product("f32", "variant", "variant = 'absent'"),
        "error",
        {"the variant absent, is not in"}}});
}

TEST_CASE("a reference is shared once it has agreed on one draw, and is no part of the footprint") {
  const Ran ran = run_with_twin("products", on_gpu() ? "sound_gpu" : "sound", "k = 64");
  REQUIRE(ran.code == 0);
  CHECK(ran.cases[0].metric("computed") == 2);
  CHECK(ran.cases[1].metric("computed") == 1);
  CHECK(ran.cases[0].number("/footprint_bytes") == 2 * (24 * 64 + 40 * 64 + 24 * 40));
}

TEST_CASE("no case is wrong for a reference that another variant made for its own problem") {
  CHECK(run_with_twin("arrays", on_gpu() ? "gpu_twin" : "cpu_twin", "job = 'scale'").code == 0);
}

TEST_CASE("another variant can be the reference, and is marked when it is its own") {
  const std::string sound = on_gpu() ? "sound_gpu" : "sound";
  const Ran ran =
      run_with_twin("products", sound, "k = 64, check = 'variant', variant = '" + sound + "'");
  REQUIRE(ran.code == 0);
  CHECK_FALSE(ran.cases[0].has("/own_reference"));
  CHECK(ran.cases[1].has("/own_reference"));
  CHECK(contains(ran.out, "compared only with itself"));
  check_trials("products", {{product("f32", "variant", "k = 64, variant = 'sound'")},
                            {product("f32", "variant", "k = 64, variant = 'sound_gpu'"),
                             on_gpu() ? "ok" : "skipped"}});
}

TEST_CASE("an 8-bit quantizer may saturate and round a tie either way, but not truncate") {
  std::vector<Trial> trials;
  for (const std::string reference : {"f32", "e4m3", "each"}) {
    const std::string params = "job = 'quantize', reference = '" + reference + "'";
    trials.push_back({params});
    trials.push_back({params + ", truncates = true", "wrong", {"q[0, "}});
  }
  check_trials("arrays", trials);
}

TEST_CASE("an in-out's reference starts as the launch found it, and differing bits are recorded") {
  const Ran ran =
      check_trials("arrays", {{"job = 'accumulate'"},
                              {"job = 'accumulate', a = 1e-7", "ok", {}, "min_launches = 200"},
                              {"job = 'accumulate', a = 1e-3", "wrong", {"y[0, "}}});
  CHECK(ran.cases[0].text("/same_bits") == "true");
  CHECK(ran.cases[1].text("/same_bits") == "false");
  CHECK(contains(ran.out, "its results differ between launches"));
}

TEST_CASE("check finds no damage that a reference on the device lets through") {
  const Finished checked = run_gpuhost({"check", fixtures_dir() / "products.so", "--set", "k=40",
                                        "--set", "fault=none", "--set", "check=measured"},
                                       with_fixtures());
  INFO(checked.out, checked.err);
  CHECK(checked.code == 0);
}
