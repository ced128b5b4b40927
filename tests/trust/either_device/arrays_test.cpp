// Element types, fills, data files, and saving a wrong case.
#include <doctest/doctest.h>

#include "support/tensor_files.hpp"
#include "trust/trials.hpp"

using namespace testing;

TEST_CASE("every element type is filled, poisoned and compared") {
  std::vector<Trial> trials;
  for (const std::string type : {"f32", "bf16", "f16", "e4m3", "e5m2", "bool", "u8", "i64"}) {
    const std::string params = "type = '" + type + "'";
    trials.push_back({params});
    trials.push_back({params + ", missed = 1", "wrong", {"y[32, 300]"}});
    trials.push_back({params + ", missed = 1, sparse = true"});
    trials.push_back({params + ", missed = 2, sparse = true", "wrong", {"y[32, 299]"}});
  }
  // E4M3 has no infinity, so its largest exponent holds ordinary values.
  trials.push_back({"type = 'e4m3', fill = 'uniform', a = 256, b = 448"});
  trials.push_back({"missed = 3", "wrong", {"y[32, 298] was never written", "Allow::sparse"}});
  check_trials("arrays", trials, {.measure = few_launches(3)});
}

TEST_CASE("a normal fill has its mean and deviation, and booleans are half true") {
  const Ran ran = check_trials("arrays", {{"fill = 'normal', a = 0, b = 2"},
                                          {"fill = 'normal', a = 100, b = 1, type = 'f16'"},
                                          {"type = 'bool'"}});
  CHECK(std::abs(ran.cases[0].metric("mean")) < 0.1);
  CHECK(ran.cases[0].metric("rms") == doctest::Approx(2).epsilon(0.03));
  CHECK(ran.cases[1].metric("mean") == doctest::Approx(100).epsilon(0.001));
  CHECK(ran.cases[2].metric("mean") == doctest::Approx(0.5).epsilon(0.02));
  CHECK(ran.cases[0].text("/inputs") == "fresh");
}

TEST_CASE("a fill that its type cannot hold is an error") {
  check_trials(
      "arrays",
      {{"type = 'u8', fill = 'uniform', a = 0, b = 300", "error", {"u8 holds 0 to 255"}},
       {"type = 'u8', fill = 'uniform', a = -1, b = 5", "error", {"u8 holds 0 to 255"}},
       {"type = 'f16', fill = 'uniform', a = 0, b = 1e5", "error", {"f16 holds -65504 to 65504"}},
       {"type = 'e4m3', fill = 'ramp'", "error", {"from 0 to 9932, but e4m3 holds"}},
       {"type = 'e4m3', fill = 'normal', b = 200", "error", {"e4m3 holds"}},
       {"type = 'f16', fill = 'uniform', a = 1e-10, b = 2e-10", "error", {"one value in f16"}},
       {"type = 'bool', fill = 'uniform', b = 2", "error", {"bool holds 0 to 1"}},
       {"type = 'i64', fill = 'normal'", "error", {"cannot have a normal fill"}},
       {"fill = 'normal', b = -1", "error", {"negative"}},
       {"type = 'u8', fill = 'ramp'"}});
}

TEST_CASE("an input comes from a file, whose values are hashed in the record") {
  const TempDir folder;
  const std::string values = bytes_of<float>({1, 2, 3, 4, 5, 6});
  const std::string npy = folder.write("x.npy", npy_file("<f4", "(2, 3)", values));
  const std::string other = folder.write("other.npy", npy_file("<f4", "(2, 3)", values, true));
  const std::string model = folder.write(
      "model.safetensors",
      safetensors_file(R"({"w":{"dtype":"F32","shape":[6],"data_offsets":[0,24]}})", values));
  const std::string cut = folder.write("cut.npy", npy_file("<f4", "(2, 4)", values));
  const auto from = [](const std::string& path) { return "fill = 'file', file = '" + path + "'"; };
  const Ran ran = check_trials(
      "arrays",
      {{from(npy)},
       {from(model) + ", tensor = 'w'"},
       {from(other)},
       {"rows = 2, cols = 3, type = 'bf16', file = '" + npy + "'"},
       {from(npy) + ", missed = 1", "wrong", {"y[1, 2]"}},
       {"rows = 3, cols = 2, file = '" + npy + "'", "error", {"shape [3, 2], but", "has [2, 3]"}},
       {from(npy) + ", type = 'f16'", "error", {"x.npy: it holds f32, and the buffer is of f16"}},
       {from(cut), "error", {"cut.npy: it is cut short"}},
       {from(npy + ".absent"), "error", {"No such file"}},
       {from(""), "error", {"none is named"}}});
  CHECK(ran.cases[0].metric("mean") == 3.5);
  CHECK(ran.cases[0].text("/inputs") == "fixed");
  CHECK(ran.cases[0].text("/files/0/path") == npy);
  CHECK(ran.cases[0].text("/files/0/hash") == ran.cases[1].text("/files/0/hash"));
  CHECK(ran.cases[0].text("/files/0/hash") != ran.cases[2].text("/files/0/hash"));
  CHECK(ran.cases[2].metric("second") == 3);
}

TEST_CASE("a data file is found beside its scenario or in the working folder, but not in both") {
  const TempDir beside, working;
  const std::string contents = npy_file("<f4", "(2,)", bytes_of<float>({1, 2}));
  for (const char* name : {"a.npy", "both.npy"}) beside.write(name, contents);
  for (const char* name : {"b.npy", "both.npy"}) working.write(name, contents);
  const std::string scenario = beside.write(
      "s.toml", scenario_of("arrays", {{"fill = 'file', file = 'a.npy'"},
                                       {"fill = 'file', file = 'b.npy'"},
                                       {"fill = 'file', file = 'both.npy'", "error"}}));
  Surroundings surroundings = with_fixtures();
  surroundings.folder = working.path();
  const Ran ran = run_cases({scenario}, surroundings);
  CHECK(ran.code == 0);
  CHECK(contains(ran.cases.at(2).message, "give its whole path"));
}

TEST_CASE("a data file that is too large for memory says so") {
  const TempDir folder;
  const std::string file = folder.write("x.npy", npy_file("<f4", "(1099511627776,)", ""));
  std::filesystem::resize_file(file, std::filesystem::file_size(file) + (std::uint64_t{4} << 40));
  check_trials("arrays",
               {{"fill = 'file', file = '" + file + "'", "error", {"4.00 TiB, it is too large"}}});
}

TEST_CASE("a run is not resumed on other data") {
  const TempDir folder;
  const std::string file = folder.write("x.npy", npy_file("<f4", "(2,)", bytes_of<float>({1, 2})));
  const std::vector<std::string> words{
      "run", folder.write("s.toml", scenario_of("arrays", {{"fill = 'file', file = 'x.npy'"}})),
      "--resume", "-o", folder.path() / "out.jsonl"};
  REQUIRE(run_gpuhost(words, with_fixtures()).code == 0);
  CHECK(run_gpuhost(words, with_fixtures()).code == 0);
  folder.write("x.npy", npy_file("<f4", "(2,)", bytes_of<float>({1, 3})));
  const Finished refused = run_gpuhost(words, with_fixtures());
  CHECK(refused.code == 2);
  check_says(refused.err, {file + " has changed"});
}

TEST_CASE("--save-wrong saves the inputs, results and references of wrong cases alone") {
  const TempDir folder;
  const Setting saving{.options = {"--save-wrong", folder.path()}};
  const std::string variant = saving.variant;
  check_trials("arrays",
               {{"fill = 'ramp', missed = 1", "wrong", {"saved in"}},
                {"job = 'quantize', truncates = true", "wrong"},
                {"job = 'quantize', truncates = true, reference = 'each'", "wrong"},
                {"job = 'accumulate', a = 0.5", "wrong"},
                {}},
               saving);
  const auto saved = [&](const std::string& trial, const std::string& params,
                         const std::string& name) {
    return read_file(folder.path() /
                     (trial + "," + variant + "," + params + (on_gpu() ? "" : ",cache=warm")) /
                     name);
  };
  const std::string ramp = "fill=ramp,missed=1", last = bytes_of<float>({9931, 9932});
  CHECK(contains(saved("trial0", ramp, "x.npy"),
                 "'descr': '<f4', 'fortran_order': False, 'shape': (33, 301, )"));
  CHECK(saved("trial0", ramp, "x.npy").ends_with(last));
  CHECK(saved("trial0", ramp, "y.expected.npy").ends_with(bytes_of<double>({9931, 9932})));
  CHECK_FALSE(saved("trial0", ramp, "y.npy").ends_with(last));
  CHECK(contains(saved("trial1", "job=quantize,truncates=true", "q.npy"), "<f4"));
  CHECK(contains(saved("trial1", "job=quantize,truncates=true", "scale.expected.npy"), "(1, )"));
  CHECK(contains(saved("trial2", "job=quantize,truncates=true,reference=each", "q.expected.npy"),
                 "<f8"));
  CHECK(saved("trial3", "job=accumulate,a=0.5", "y.before.npy") !=
        saved("trial3", "job=accumulate,a=0.5", "y.npy"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 4);

  const std::string file = folder.write("plain", "");
  const Ran ran =
      check_trials("arrays", {{"missed = 1", "wrong"}}, {.options = {"--save-wrong", file}});
  CHECK(contains(ran.err, "not wholly saved"));
}
