#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "cli/command.hpp"
#include "cli/manual.hpp"
#include "cli/output.hpp"
#include "core/input_error.hpp"
#include "core/open_file.hpp"
#include "core/strings.hpp"
#include "device/device.hpp"
#include "protocol/status_page.hpp"
#include "runner/process/signals.hpp"
#include "worker/worker.hpp"

namespace gpuhost::cli {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "gpuhost times GPU kernels, and checks every launch that it times.\n\n"
      "Usage: gpuhost COMMAND [ARGUMENT...]\n\nCommands:\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:9}{}\n", command.name, command.summary);
  }
  return text +
         "\nOptions:\n"
         "  -h, --help  show this, or after a command, its options\n"
         "  --version   show the version\n"
         "\nExit codes:\n"
         "  0        all was as expected\n"
         "  1        a case was not as expected, or a command found a fault or a regression\n"
         "  2        bad usage or input, or a file could not be written\n"
         "  3        nothing could be run or compared, or a file changed during the run\n"
         "  128 + N  stopped by signal N; the results so far are kept\n"
         "\nExamples:\n"
         "  gpuhost run fermi\n"
         "  gpuhost new saxpy && gpuhost run saxpy/saxpy.cu\n"
         "  gpuhost new saxpy --python && gpuhost run saxpy/saxpy.py\n"
         "  gpuhost new saxpy --kernel && gpuhost tune saxpy/saxpy.kernel.toml\n"
         "  gpuhost compare old.jsonl new.jsonl\n";
}

std::string version_text() {
  const std::string toolkit = device::toolkit_version();
  return fmt::format("gpuhost {} (plugin ABI {}, results format {}, {})\n", GPUHOST_VERSION,
                     GPUHOST_ABI_VERSION, results_format,
                     toolkit.empty() ? "built without CUDA" : "built with CUDA " + toolkit);
}

bool is_help(const std::string& word) { return word == "--help" || word == "-h"; }

Exit dispatch(const std::vector<std::string>& line) {
  const std::vector<Command> commands = all_commands();
  std::vector<std::string> words(line.begin() + 1, line.end());
  if (words.empty()) {
    std::fputs(overview(commands).c_str(), stderr);
    return Exit::bad_input;
  }
  if (words[0] == manual_command && words.size() == 3) {
    write_output(words[2], fill_in_manual(read_file(words[1])));
    return Exit::ok;
  }
  if (words[0] == "help" && words.size() > 1) words = {words[1], "--help"};
  if (words[0] == "--version" || words[0] == "help" || is_help(words[0])) {
    print(words[0] == "--version" ? version_text() : overview(commands));
    return Exit::ok;
  }

  const auto command = std::ranges::find(commands, words[0], &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names(commands.size());
    std::ranges::transform(commands, names.begin(), &Command::name);
    throw InputError(
        fmt::format("there is no command \"{}\"{}", words[0], suggestion(words[0], names)));
  }
  words.erase(words.begin());
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), is_help)) {
    print(help_text(*command));
    return Exit::ok;
  }
  Arguments arguments = parse_arguments(*command, words);
  arguments.command_line = line;
  return command->run(arguments);
}

int complain(const char* prefix, const std::exception& error, Exit exit) {
  std::fputs((prefix + printable_lines(error.what()) + "\n").c_str(), stderr);
  return static_cast<int>(exit);
}

// If a standard stream is closed, the next file to be opened takes its descriptor, and would get
// all that is printed.
void open_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace
}  // namespace gpuhost::cli

// NOLINTNEXTLINE(bugprone-exception-escape): a plugin's exception is meant to end its worker
int main(int argc, char** argv) {
  using namespace gpuhost;
  using namespace gpuhost::cli;
  const std::vector<std::string> line(argv, argv + argc);
  open_standard_streams();
  if (argc == 4 && line[1] == protocol::worker_command) {
    worker::Worker worker(std::stoi(line[2]), std::stoi(line[3]), plugins::load_plugin);
    while (worker.serve_one()) {
    }
    _exit(0);  // a plugin's static destructors could only go wrong
  }
  std::signal(SIGXFSZ, SIG_IGN);  // so that a size limit is reported like a full disk
  std::signal(SIGCHLD, SIG_DFL);  // if it came ignored, no worker's end could be seen
  try {
    return static_cast<int>(dispatch(line));
  } catch (const runner::Stopped& stop) {
    return 128 + stop.signal;
  } catch (const LocatedError& error) {
    return complain("", error, Exit::bad_input);
  } catch (const InputError& error) {
    return complain("gpuhost: ", error, Exit::bad_input);
  } catch (const std::exception& error) {
    return complain("gpuhost: ", error, Exit::nothing_ran);
  }
}
