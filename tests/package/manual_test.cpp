// The man page, the completion and the examples keep up with the program.
#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "support/cases.hpp"
#include "user_folder.hpp"

namespace {

using namespace testing;
namespace fs = std::filesystem;
using Names = std::set<std::string>;

// The commands are the first words of the indented lines under "Commands:".
Names commands() {
  Names names;
  bool listing = false;
  for (const std::string& line : lines_of(run_gpuhost({"--help"}).out)) {
    listing = line == "Commands:" || (listing && line.starts_with("  "));
    if (listing && line.size() > 2 && line.starts_with("  ") && line[2] != ' ') {
      names.insert(line.substr(2, line.find(' ', 2) - 2));
    }
  }
  REQUIRE(names.contains("run"));
  return names;
}

// The long options that start a line of `text`, or follow a short one that does.
Names options_in(const std::string& text) {
  Names names;
  for (const std::string& line : lines_of(text)) {
    std::istringstream words(line);
    std::string word;
    words >> word;
    const bool is_short = word.size() <= 3 && word.starts_with('-');
    while (is_short && !word.starts_with("--") && words >> word) {  // "-o, --out" or "-o [ --out ]"
    }
    if (word.starts_with("--") && word.size() > 2 && line.find('-') < 8) names.insert(word);
  }
  names.erase("--help");
  return names;
}

Names options_of(const std::string& command) {
  return options_in(run_gpuhost({command, "--help"}).out);
}

// What bash offers for the last of `words`.
Names completions(const UserFolder& folder, const std::vector<std::string>& words) {
  const std::string script = R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                                _gpuhost; for word in "${COMPREPLY[@]}"; do echo "$word"; done)";
  std::vector<std::string> whole = {"bash", "-c", script, build_dir() / "packaging/completion.bash",
                                    gpuhost_path()};
  whole.insert(whole.end(), words.begin(), words.end());
  const std::vector<std::string> lines = lines_of(folder.run(whole));
  return {lines.begin(), lines.end()};
}

std::string joined(const Names& names) {
  std::string text;
  for (const std::string& name : names) text += name + " ";
  return text;
}

}  // namespace

TEST_CASE("the man page has each command, with just the options that its help has" *
          NEEDS_PROGRAM("man")) {
  const Finished man =
      UserFolder().attempt({"man", "--warnings", "-l", build_dir() / "packaging/gpuhost.1"},
                           {"LC_ALL=C", "MANWIDTH=500"});
  CHECK(man.err == "");
  for (const std::string& command : commands()) {
    CAPTURE(command);
    const auto start = man.out.find("\n   gpuhost " + command);
    REQUIRE(start != std::string::npos);
    const auto end = std::min(man.out.find("\n   gpuhost ", start + 1), man.out.find("\nEXIT"));
    CHECK(joined(options_in(man.out.substr(start, end - start))) == joined(options_of(command)));
  }
}

TEST_CASE("bash completes each command, with just the options that its help has") {
  const UserFolder folder;
  CHECK(joined(completions(folder, {""})) == joined(commands()));
  CHECK(options_of("run").contains("--dry-run"));
  for (const std::string& command : commands()) {
    CAPTURE(command);
    Names offered = completions(folder, {command, "--"});
    offered.erase("--help");
    CHECK(joined(offered) == joined(options_of(command)));
  }
}

TEST_CASE("bash completes shipped scenarios, files of the right kind, and formats") {
  const UserFolder folder;
  for (const char* name : {"few words.toml", "fence.cu"}) folder.write(name, "");
  CHECK(joined(completions(folder, {"run", "fe"})) == "fence.cu fermi few words.toml ");
  CHECK(joined(completions(folder, {"build", "fe"})) == "fence.cu ");
  CHECK(joined(completions(folder, {"list", "red"})) == "reduction ");
  CHECK(joined(completions(folder, {"report", "--format", "j"})) == "json junit ");
}

TEST_CASE("each example passes check, and its scenario runs") {
  int tried = 0;
  for (const auto& entry : fs::recursive_directory_iterator(source_dir() / "examples")) {
    const fs::path& source = entry.path();
    if (source.extension() != ".c" && !(source.extension() == ".cu" && has_nvcc())) continue;
    if (source.filename() == "kernels.cu") continue;  // of a kernel file
    CAPTURE(source);
    const fs::path plugins = build_dir() / "tests/package/examples";
    const Ran ran =
        run_cases({fs::path(source).replace_extension(".toml"), "--plugin-dir", plugins});
    const auto skipped = [](const CaseLine& line) { return line.status == "skipped"; };
    REQUIRE_MESSAGE(!ran.cases.empty(), ran.err);
    if (!has_gpu() && std::ranges::all_of(ran.cases, skipped)) continue;
    CHECK_MESSAGE(ran.code == 0, ran.out);
    UserFolder().run({gpuhost_path(), "check", plugins / source.stem().concat(".so")});
    ++tried;
  }
  CHECK(tried > 0);
}
