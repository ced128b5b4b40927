// Stopping the host while a plugin hangs, and carrying on afterwards.
#include <doctest/doctest.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "trust/trials.hpp"

using namespace testing;

namespace {

template <class Condition>
bool eventually(const Condition& holds) {
  for (int tries = 0; tries < 3000 && !holds(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return holds();
}

}  // namespace

TEST_CASE("Ctrl-C, SIGTERM and SIGKILL leave readable results and no worker") {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    CAPTURE(signal);
    const TempDir folder;
    const std::string pid_file = folder.path() / "pid";
    Trials run("faults", between_twins({{"fault = 'hang', pid_file = '" + pid_file + "'"}}));
    REQUIRE(eventually([&] { return std::filesystem::exists(pid_file); }));
    const int worker = std::stoi(read_file(pid_file));
    REQUIRE(is_alive(worker));
    REQUIRE(eventually([&] { return contains(read_file(run.results_path()), "\"ok\""); }));

    kill(run.pid(), signal);
    const Ran ran = run.wait();
    CHECK(ran.code == 128 + signal);
    CHECK(eventually([&] { return !is_alive(worker); }));
    REQUIRE_MESSAGE(ran.cases.size() == 1, "the interrupted case has no result");
    CHECK(ran.cases[0].status == "ok");
    CHECK(!ran.ended);
    if (signal != SIGKILL) check_says(ran.err, {"--resume"});

    const Finished reported = run_gpuhost({"report", run.results_path()});
    CHECK(reported.code == 0);
    check_says(reported.out, {"trial0"});
  }
}

TEST_CASE("time spent suspended is no timeout" * ALONE) {
  const TempDir folder;
  Trials run("habits",
             {{"signal_folder = '" + folder.path().string() + "'", "ok", {}, "timeout = '1.5s'"}});
  REQUIRE(eventually([&] { return std::filesystem::exists(folder.path() / "waiting"); }));
  const int worker = std::stoi(read_file(folder.path() / "waiting"));
  for (const int process : {run.pid(), worker}) kill(process, SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(2));
  kill(run.pid(), SIGCONT);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  folder.write("go", "");
  kill(worker, SIGCONT);
  run.check();
}

TEST_CASE("a plugin that is rebuilt stops the run, and one that is only copied again does not") {
  const std::string build = read_file(fixtures_dir() / "habits.so");
  for (const std::string change : {"", "rebuilt"}) {
    const TempDir folder;
    const std::string plugin = folder.write("habits.so", build);
    Trials run(plugin, between_twins({{"signal_folder = '" + folder.path().string() + "'"}}));
    REQUIRE(eventually([&] { return std::filesystem::exists(folder.path() / "waiting"); }));
    std::filesystem::rename(folder.write("new", build + change), plugin);
    folder.write("go", "");
    if (change.empty()) {
      run.check();
      continue;
    }
    const Ran ran = run.wait();
    CHECK(ran.code == 3);
    CHECK(ran.cases.size() == 1);
    CHECK_FALSE(ran.ended);
    check_says(ran.err, {"habits.so was changed during the run"});
  }
}
