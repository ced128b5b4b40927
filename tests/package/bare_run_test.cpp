// gpuhost run on a plugin or its source, with no scenario.
#include <doctest/doctest.h>

#include "support/cases.hpp"
#include "user_folder.hpp"

using namespace testing;

namespace {

// y = x + STEP, where verify expects x + 1. NaN and the least half are there for -ffast-math.
constexpr const char* step_source = R"(
#include <gpuhost/plugin.hpp>
#include "my step.h"
struct __half { unsigned short bits; };
struct Step {
  gpuhost::Input<float> x;
  gpuhost::Output<float> y;
  explicit Step(gpuhost::Setup& s) : x(s, "x", s.size("n")), y(s, "y", x.size()) {}
  void launch() { for (size_t i = 0; i < x.size(); ++i) y.data()[i] = x.data()[i] + STEP; }
  void verify(gpuhost::Check& check) {
    check.each(y, [in = x.host()](size_t i) { return in[i] + 1; });
    const volatile unsigned short least = 1;
    check.that(gpuhost::to_double(__half{least}) > 0, "a subnormal half was flushed");
  }
};
GPUHOST_PLUGIN("step", "adds") {
  plugin.size("n", 100, "elements");
  plugin.integer("unused", 7, "nothing");
  plugin.cpu("cpu", "one core", &Step::launch);
}
)";

struct StepFolder : UserFolder {
  StepFolder() {
    write("step.cpp", step_source);
    write("my step.h", "#define STEP 1\n");
  }
  Finished gpuhost_run(std::vector<std::string> words,
                       std::vector<std::string> variables = {}) const {
    words.insert(words.begin(), {gpuhost_path(), "run", "--set", "budget=1ms"});
    variables.push_back("XDG_CACHE_HOME=" + (path() / "cache").string());
    return attempt(words, variables);
  }
};

}  // namespace

TEST_CASE("list and check build a source file too") {
  const StepFolder folder;
  const std::string cache = "XDG_CACHE_HOME=" + (folder.path() / "cache").string();
  const Finished listed = folder.attempt({gpuhost_path(), "list", "step.cpp"}, {cache});
  CHECK_MESSAGE(contains(listed.out, "one core"), listed.err);
  const Finished checked = folder.attempt({gpuhost_path(), "check", "./step.cpp"}, {cache});
  CHECK_MESSAGE(contains(checked.out, "1 passed, 0 failed"), checked.out, checked.err);
}

TEST_CASE("a source file is built on demand, and again only when it or a header changes") {
  const StepFolder folder;
  const Finished first = folder.gpuhost_run({"step.cpp", "--set", "n=3,5", "-o", "r.jsonl"});
  CHECK_MESSAGE(first.code == 0, first.err);
  CHECK(contains(first.err, "Building"));
  CHECK_FALSE(contains(first.out, "unused"));
  CHECK(read_result_lines(folder.path() / "r.jsonl").ids() ==
        std::vector<std::string>{"step/cpu/n=3", "step/cpu/n=5"});

  const std::vector<std::string> resuming{"step.cpp", "--set",   "n=3,5",
                                          "-o",       "r.jsonl", "--resume"};
  const Finished again = folder.gpuhost_run(resuming);
  CHECK(again.code == 0);
  CHECK_FALSE(contains(again.err, "Building"));
  CHECK(folder.gpuhost_run({"step.cpp", "-o", "step.cpp", "--force"}).code == 2);
  CHECK(read_file(folder.path() / "step.cpp") == step_source);

  std::filesystem::remove_all(folder.path() / "cache");
  CHECK(folder.gpuhost_run(resuming).code == 0);

  folder.write("my step.h", "#define STEP 2\n");
  CHECK(contains(folder.gpuhost_run(resuming).err, "my step.h has changed"));
  CHECK(folder.gpuhost_run({"step.cpp"}).code == 1);
  folder.write("my step.h", "#error unfinished\n");
  const Finished broken = folder.gpuhost_run({"step.cpp"});
  CHECK(broken.code == 2);
  CHECK(contains(broken.err, "did not build"));
}

TEST_CASE("a build follows its headers, wherever the compiler finds them") {
  const StepFolder folder;
  std::filesystem::remove(folder.path() / "my step.h");
  for (const char* name : {"first", "second"})
    std::filesystem::create_directory(folder.path() / name);
  const std::vector<std::string> paths{"CPATH=first", "CPLUS_INCLUDE_PATH=second"};
  folder.write("second/my step.h", "#define STEP 1\n");
  CHECK(folder.gpuhost_run({"step.cpp"}, paths).code == 0);
  folder.write("second/my step.h", "#define STEP 2\n");
  CHECK(folder.gpuhost_run({"step.cpp"}, paths).code == 1);
  folder.write("first/my step.h", "#define STEP 1\n");
  const Finished hidden = folder.gpuhost_run({"step.cpp", "-o", "-"}, paths);
  CHECK(hidden.code == 0);
  CHECK(contains(hidden.out, "/first/my step.h"));
}

TEST_CASE("a case does not inherit a static from the one before") {
  const StepFolder folder;
  folder.write("my step.h", R"(#define STEP (first_size(x.size()) == x.size())
    inline size_t first_size(size_t size) { static const size_t first = size; return first; }
  )");
  const Finished ran = folder.gpuhost_run({"step.cpp", "--set", "n=3,5"});
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
}

TEST_CASE("a run keeps its build, whatever becomes of the source and the cache") {
  const StepFolder folder;
  folder.write("my step.h", R"(#include <cstdlib>
    #define STEP 1
    const int spoiled = std::system("test -e r.jsonl && rm -rf cache && echo '#error' >>step.cpp");
  )");
  const Finished ran = folder.gpuhost_run({"step.cpp", "--repeat", "3", "-o", "r.jsonl"});
  CHECK_MESSAGE(ran.code == 0, ran.err);
  CHECK_FALSE(folder.holds("cache"));
}

TEST_CASE(
    "a plugin built with -ffast-math runs by itself, and can send its results to standard output") {
  const StepFolder folder;
  folder.run({gpuhost_path(), "build", "step.cpp", "-o", "step.so", "--", "-ffast-math"});
  const Finished ran = folder.gpuhost_run({"step.so", "-o", "-"});
  CHECK_MESSAGE(ran.code == 0, ran.err);
  CHECK(contains(ran.err, "All as expected"));
  CHECK_FALSE(folder.holds("-"));
  const ResultLines lines = read_result_lines(folder.write("piped.jsonl", ran.out));
  CHECK(lines["step/cpu"].status == "ok");
  CHECK(lines.ended);
}
