// What the executable does on GPUs, and in modes, that only a mock can show here.
#include <doctest/doctest.h>

#include <algorithm>

#include "devices/mock_machine.hpp"

using namespace testing;

namespace {

void check_both_ok(const Ran& ran) {
  INFO(ran.err);
  CHECK(ran.code == 0);
  REQUIRE(ran.cases.size() >= 2);
  for (const CaseLine& line : ran.cases) CHECK_MESSAGE(line.status == "ok", line.message);
}

auto lines_with(const std::string& text, const std::string& part) {
  return std::ranges::count_if(lines_of(text),
                               [&](const std::string& line) { return contains(line, part); });
}

}  // namespace

TEST_SUITE_BEGIN("optional" * skip_without("a build with CUDA", has_mock));

TEST_CASE("an ordinary GPU raises none of the warnings") {
  const Ran ran = MockMachine("").run();
  check_both_ok(ran);
  for (const char* word : {"MPS", "NVML"}) CHECK_FALSE(contains(ran.out + ran.err, word));
  CHECK(ran.runs.at(0).text("/devices/0/uuid").starts_with("GPU-a0a0a0a0-"));
  CHECK(ran.runs.at(0).number("/devices/0/peak_bytes_per_second") == 64e9);
  CHECK_FALSE(contains(ran.cases[0].text("/conditions"), "unknown"));
}

TEST_CASE("a CUPTI that records nothing, or is taken, gives way to events and says so once") {
  for (const auto& [traits, cause] :
       {std::pair{"", "records no kernel"}, {"profiler", "already"}}) {
    MockMachine machine(traits);
    machine.set("CUDA_INJECTION64_PATH=/a/profiler.so");
    const Ran ran = machine.run();
    check_both_ok(ran);
    CHECK(ran.cases[0].text("/timer") == "events");
    CHECK(contains(ran.out, "events"));
    CHECK_MESSAGE(lines_with(ran.err, cause) == 1, ran.err);
  }
}

TEST_CASE("a CUPTI that the process has loaded is the one used, of either major version") {
  for (const std::string major : {"12", "13"}) {
    MockMachine machine("profiler");
    const std::filesystem::path mock = build_dir() / "tests/devices/mock/libcuda.so.1";
    std::filesystem::create_symlink(mock, machine.folder.path() / ("libcupti.so." + major));
    machine.set("GPUHOST_CUPTI=");
    machine.set("LD_LIBRARY_PATH=" + mock.parent_path().string() + ":" +
                machine.folder.path().string());
    const Ran ran = machine.run();
    check_both_ok(ran);
    CHECK_MESSAGE(contains(ran.err, "records no kernel"), ran.err);
  }
}

TEST_CASE("CUPTI is not started until NVML has") { check_both_ok(MockMachine("slow_start").run()); }

TEST_CASE("in exclusive-process mode each worker waits for the last to go") {
  const MockMachine machine("exclusive");
  const Ran ran = machine.run({"--repeat", "3"});
  check_both_ok(ran);
  CHECK(ran.runs.at(0).text("/devices/0/exclusive_process") == "true");
  check_both_ok(machine.run({"--sanitize"}));
  const Finished check = machine.gpuhost({"check", MockMachine::plugin()});
  CHECK_MESSAGE(check.code == 0, check.out);
}

TEST_CASE("MPS is recorded and warned of, and no faulty variant runs under it") {
  const Ran ran = MockMachine("mps").run();
  CHECK(ran.code == 0);
  CHECK(ran.runs.at(0).text("/devices/0/mps") == "true");
  CHECK(lines_with(ran.err, "shared through MPS") == 1);
  CHECK(contains(ran.out, "under MPS"));
  CHECK(ran["b/a"].number("/conditions/other_processes") == 2);
  CHECK(ran["b/c"].status == "skipped");
  CHECK(contains(ran["b/c"].message, "MPS"));
  CHECK(contains(MockMachine("mps").gpuhost({"check", MockMachine::plugin()}).err, "MPS"));
}

TEST_CASE("the daemon's pipe stands for MPS only where the driver cannot say") {
  const MockMachine old_driver("driver_535"), new_driver("");
  CHECK_FALSE(contains(old_driver.gpuhost({"devices"}).out, "MPS"));
  old_driver.folder.write("control", "");
  new_driver.folder.write("control", "");
  CHECK(contains(old_driver.gpuhost({"devices"}).out, "under MPS"));
  CHECK_FALSE(contains(new_driver.gpuhost({"devices"}).out, "MPS"));
}

TEST_CASE("a MIG slice has its own UUID, which NVML, --device and merge all go by") {
  const MockMachine machine("mig");
  const Ran ran = machine.run({"--device", "MIG-a1a1"});
  check_both_ok(ran);
  CHECK(ran.cases[0].text("/uuid") == "MIG-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1");
  CHECK(ran.cases[0].number("/conditions/temperature_c") == 40);
  CHECK_FALSE(contains(ran.err, "NVML"));

  const std::string scenario =
      machine.folder.write("s.toml", "[[bench]]\nplugin = '" + MockMachine::plugin() + "'");
  const std::string both = machine.folder.path() / "both.jsonl";
  const std::string merged = machine.folder.path() / "merged.jsonl";
  REQUIRE(machine.gpuhost({"run", scenario, "--device", "all", "-o", both}).code == 0);
  REQUIRE(machine.gpuhost({"merge", both, "-o", merged}).code == 0);
  CHECK(read_result_lines(merged).cases.size() == 4);
}

TEST_CASE("an integrated GPU has no peak bandwidth") {
  const MockMachine machine("integrated");
  CHECK(contains(machine.gpuhost({"devices"}).out, "peak bandwidth unknown"));
  const Ran ran = machine.run();
  check_both_ok(ran);
  CHECK_FALSE(ran.runs.at(0).has("/devices/0/peak_bytes_per_second"));
}

TEST_CASE("pinned buffers are not registered pages where kernels cannot use their address") {
  check_both_ok(MockMachine("two_addresses").run());
}

TEST_CASE("what NVML cannot see is unknown, and not absent") {
  for (const std::string traits : {"no_nvml", "nvml_refuses", "container"}) {
    CAPTURE(traits);
    const Ran ran = MockMachine(traits).run();
    check_both_ok(ran);
    CHECK(ran.cases[0].has("/conditions/other_processes_unknown"));
    CHECK(ran.cases[0].has("/conditions/throttles_unknown") == (traits != "container"));
    CHECK(lines_with(ran.err, "other processes") == 1);
  }
}

TEST_CASE("a GPU from before Turing is skipped, with the reason") {
  const Ran ran = MockMachine("volta").run();
  CHECK(ran.code == 3);
  CHECK(contains(ran["b/a"].message, "needs compute capability 7.5"));
}

TEST_CASE("--sanitize and check fail unless the sanitizer says that it found nothing") {
  const MockMachine machine("");
  check_both_ok(machine.run({"--sanitize"}));
  for (const auto& [log, cause] :
       {std::pair{"Error: GPU debugging features are disabled.\nERROR SUMMARY: 1 error\n",
                  "debugging features are disabled"},
        {"Warning: it is off\nERROR SUMMARY: 0 errors\n", "it is off"},
        {"ERROR SUMMARY: 10 errors\n", "no summary of zero errors"},
        {"", "no summary of zero errors"}}) {
    machine.sanitizer_says(log);
    const Ran ran = machine.run({"--sanitize"});
    CHECK(ran.code == 1);
    CHECK(ran["b/a"].status == "error");
    CHECK_MESSAGE(contains(ran["b/a"].message, cause), ran["b/a"].message);
    const Finished check = machine.gpuhost({"check", MockMachine::plugin()});
    CHECK(check.code == 1);
    CHECK_MESSAGE(contains(check.out, cause), check.out);
  }
}

TEST_CASE("a process that dies under the sanitizer has crashed, and is no kernel's fault") {
  const MockMachine machine("");
  machine.sanitizer_says(
      "Error: process didn't terminate successfully\n    The application may have hit an error\n"
      "Target application returned an error\nERROR SUMMARY: 0 errors\n",
      "exit 11");
  const Ran ran = machine.run({"--sanitize"});
  CHECK(ran["b/a"].status == "crashed");
  CHECK_MESSAGE(contains(ran["b/a"].message, "a signal"), ran["b/a"].message);
}

TEST_CASE("build compiles for the GPUs present, unless it is told to be portable") {
  const MockMachine machine("");
  machine.install("nvcc",
                  "[ \"$1\" = --list-gpu-code ] && printf 'sm_%s\\n' 75 80 90 100 || echo \"$@\"");
  const std::string source = machine.folder.write("a.cu", "");
  const auto flags = [&](const std::vector<std::string>& options) {
    std::vector<std::string> words{"build", source};
    words.insert(words.end(), options.begin(), options.end());
    return machine.gpuhost(words).err;
  };
  CHECK(contains(flags({}), "code=sm_90a "));
  CHECK_FALSE(contains(flags({}), "sm_80"));
  CHECK(contains(flags({"--portable"}), "code=sm_100 "));
  CHECK_FALSE(contains(flags({"--portable"}), "sm_120"));
  CHECK(contains(flags({"--portable", "--", "-arch=sm_80"}), "give nvcc none of your own"));
}

TEST_SUITE_END();
