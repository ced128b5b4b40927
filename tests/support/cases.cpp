#include "support/cases.hpp"

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace testing {
namespace {

using Pointer = nlohmann::json::json_pointer;

}  // namespace

Line::Line(const std::string& text)
    : json_(std::make_shared<const nlohmann::json>(nlohmann::json::parse(text))) {}

bool Line::has(const std::string& pointer) const { return json_->contains(Pointer(pointer)); }

const nlohmann::json& Line::at(const std::string& pointer) const {
  if (!has(pointer)) {
    throw std::runtime_error("no " + pointer + " in " + json_->dump().substr(0, 2000));
  }
  return json_->at(Pointer(pointer));
}

double Line::number(const std::string& pointer) const { return at(pointer).get<double>(); }

std::string Line::text(const std::string& pointer) const {
  const nlohmann::json& value = at(pointer);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::size_t Line::count(const std::string& pointer) const {
  return has(pointer) ? at(pointer).size() : 0;
}

CaseLine::CaseLine(const Line& line)
    : Line(line),
      id(text("/id")),
      status(text("/status")),
      message(text("/message")),
      as_expected(text("/as_expected") == "true") {}

bool CaseLine::has_finding(const std::string& code) const {
  for (std::size_t i = 0; i < count("/findings"); ++i) {
    if (text("/findings/" + std::to_string(i) + "/code") == code) return true;
  }
  return false;
}

double CaseLine::metric(const std::string& name) const {
  for (std::size_t i = 0; i < count("/metrics"); ++i) {
    const std::string entry = "/metrics/" + std::to_string(i);
    if (text(entry + "/name") == name) return number(entry + "/value");
  }
  throw std::runtime_error(id + " has no metric " + name);
}

const CaseLine& ResultLines::operator[](const std::string& id) const {
  std::string known;
  for (const CaseLine& line : cases) {
    if (line.id == id) return line;
    known += "\n  " + line.id;
  }
  throw std::runtime_error("no case " + id + " among " + std::to_string(cases.size()) + known);
}

std::vector<std::string> ResultLines::ids() const {
  std::vector<std::string> all;
  all.reserve(cases.size());
  for (const CaseLine& line : cases) all.push_back(line.id);
  return all;
}

ResultLines read_result_lines(const std::filesystem::path& path) {
  const std::string contents = read_file(path);
  if (!contents.empty() && contents.back() != '\n') {
    throw std::runtime_error(path.string() + " ends in mid-line");
  }
  ResultLines lines;
  for (const std::string& text : lines_of(contents)) {
    const Line line(text);
    const std::string kind = line.text("/kind");
    if (kind == "run") lines.runs.push_back(line);
    if (kind == "case") lines.cases.emplace_back(line);
    if (kind == "best") lines.winners.push_back(line);
    lines.ended = kind == "end";
  }
  return lines;
}

static Ran cases_of(const char* verb, const std::vector<std::string>& words,
                    const Surroundings& surroundings) {
  const TempDir folder;
  const std::filesystem::path out = folder.path() / "results.jsonl";
  std::vector<std::string> command{verb, "--out", out};
  command.insert(command.end(), words.begin(), words.end());
  const Finished finished = run_gpuhost(command, surroundings);
  return {finished, std::filesystem::exists(out) ? read_result_lines(out) : ResultLines{}};
}

Ran run_cases(const std::vector<std::string>& words, const Surroundings& surroundings) {
  return cases_of("run", words, surroundings);
}

Ran tune_cases(const std::vector<std::string>& words, const Surroundings& surroundings) {
  return cases_of("tune", words, surroundings);
}

Ran run_scenario(const std::string& toml, const std::vector<std::string>& options,
                 const Surroundings& surroundings) {
  const TempDir folder;
  std::vector<std::string> words{folder.write("scenario.toml", toml)};
  words.insert(words.end(), options.begin(), options.end());
  return run_cases(words, surroundings);
}

double gpu_attribute(const std::string& name) {
  static const Ran ran = run_scenario("[[bench]]\nplugin = 'spin'\nvariants = 'cpu'");
  return ran.runs.at(0).number("/devices/0/" + name);
}

std::filesystem::path fixtures_dir() { return build_dir() / "tests" / "fixtures"; }

}  // namespace testing
