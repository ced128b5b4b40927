// Which processes load a plugin or a CUDA library, as the dynamic loader tells it.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

namespace {

struct Loaded {
  std::string by_parent, by_workers;
};

// The loader's logs, which name each library that a process looked for.
Loaded libraries_of(std::vector<std::string> words) {
  const TempDir logs;
  words.insert(words.begin(), gpuhost_path());
  Program program(words, with_fixtures({"LD_DEBUG=files",
                                        "LD_DEBUG_OUTPUT=" + (logs.path() / "log").string()}));
  const std::string parent = "log." + std::to_string(program.pid());
  const Finished finished = program.wait();
  REQUIRE_MESSAGE(finished.code == 0, finished.err);
  Loaded loaded;
  for (const auto& log : std::filesystem::directory_iterator(logs.path())) {
    (log.path().filename() == parent ? loaded.by_parent : loaded.by_workers) += read_file(log);
  }
  REQUIRE(contains(loaded.by_parent, "libc.so"));
  return loaded;
}

bool names_cuda(const std::string& log) {
  return contains(log, "libcuda") || contains(log, "libcupti") || contains(log, "libcublas") ||
         contains(log, "libnvidia");
}

}  // namespace

TEST_CASE("--version, --help and list load no CUDA library") {
  for (const std::string word : {"--version", "--help", "list"}) {
    CAPTURE(word);
    const Loaded loaded = libraries_of({word});
    CHECK(!names_cuda(loaded.by_parent + loaded.by_workers));
    CHECK(contains(loaded.by_workers, "wrong.so") == (word == "list"));
    CHECK(!contains(loaded.by_parent, "wrong.so"));
  }
}

TEST_CASE("devices and run leave plugins and CUDA to their workers") {
  CHECK(!names_cuda(libraries_of({"devices"}).by_parent));

  const TempDir folder;
  const Loaded loaded = libraries_of({"run", folder.write("s.toml", scenario_of("wrong", {{}}))});
  CHECK(!names_cuda(loaded.by_parent));
  CHECK(!contains(loaded.by_parent, "wrong.so"));
  CHECK(contains(loaded.by_workers, "wrong.so"));
  if (on_gpu()) CHECK(names_cuda(loaded.by_workers));
}
