// search SPACE.csv: replays the search over a recorded space, for 200 seeds. Each row gives the
// tunables' values, and then a time or the name of a failure. The last line printed has the median
// numbers of evaluations to come within 5% and within 1% of the optimum.
#include "tuning/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <boost/tokenizer.hpp>
#include <cmath>
#include <deque>
#include <map>

#include "core/open_file.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "core/strings.hpp"

namespace {
using namespace gpuhost;
using tuning::Configuration;

constexpr std::size_t seeds = 200;

struct Recording {
  std::vector<Tunable> tunables;
  std::map<Configuration, std::optional<double>> times;
  double optimum = INFINITY;
};

Value read_value(const std::string& cell) {
  if (std::int64_t integer = 0; boost::conversion::try_lexical_convert(cell, integer))
    return integer;
  if (double real = 0; boost::conversion::try_lexical_convert(cell, real)) return real;
  return cell;
}

void add_row(const std::vector<std::string>& cells, Recording& recording) {
  Configuration configuration;
  for (Tunable& tunable : recording.tunables) {
    const Value value = read_value(cells[configuration.size()]);
    configuration.push_back(std::ranges::find(tunable.values, value) - tunable.values.begin());
    if (configuration.back() == tunable.values.size()) tunable.values.push_back(value);
  }
  double time = 0;
  const bool timed = boost::conversion::try_lexical_convert(cells.back(), time) && time > 0;
  recording.times[configuration] = timed ? std::optional(time) : std::nullopt;
  if (timed) recording.optimum = std::min(recording.optimum, time);
}

Recording read_recording(const std::string& path) {
  Recording recording;
  for (const std::string& line : split(replace_all(read_file(path), "\r", ""), '\n')) {
    if (line.empty()) continue;
    const boost::tokenizer<boost::escaped_list_separator<char>> fields(line);
    const std::vector<std::string> cells(fields.begin(), fields.end());
    if (recording.tunables.empty()) {
      for (std::size_t i = 0; i + 1 < cells.size(); ++i) recording.tunables.push_back({cells[i]});
    } else if (cells.size() == recording.tunables.size() + 1) {
      add_row(cells, recording);
    } else {
      throw InputError(fmt::format("{}: this row does not fit the heading: {}", path, line));
    }
  }
  if (std::isinf(recording.optimum)) throw InputError(path + ": no row ends with a time");
  return recording;
}

// What was not recorded is taken to be excluded by a rule.
tuning::Space space_of(const Recording& recording) {
  return {recording.tunables, [&](const Configuration& whole, std::size_t length) {
            const Configuration start(whole.data(), whole.data() + length);
            const auto next = recording.times.lower_bound(start);
            return next != recording.times.end() &&
                   std::equal(start.begin(), start.end(), next->first.begin());
          }};
}

// It goes on past the search's own stop, as under --budget.
void replay(const Recording& recording, std::uint64_t seed, double& to_5, double& to_1) {
  const tuning::Space space = space_of(recording);
  tuning::Search search(space, seed);
  std::deque<Configuration> compiling;
  for (std::size_t evaluations = 1; to_1 == 0; ++evaluations) {
    while (compiling.size() < tuning::compiled_ahead) {
      const std::optional<Configuration> next = search.propose();
      if (!next) break;
      compiling.push_back(*next);
    }
    const std::optional<double> time = recording.times.at(compiling.at(0));
    search.tell(compiling.front(), time);
    compiling.pop_front();
    const double ratio = time.value_or(INFINITY) / recording.optimum;
    if (to_5 == 0 && ratio <= 1.05) to_5 = static_cast<double>(evaluations);
    if (ratio <= 1.01) to_1 = static_cast<double>(evaluations);
  }
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) throw InputError("usage: search SPACE.csv");
  const Recording recording = read_recording(words[1]);
  std::vector<double> to_5(seeds), to_1(seeds);
  for_each_index(seeds, [&](std::size_t i) { replay(recording, i + 1, to_5[i], to_1[i]); });
  fmt::print("{} configurations, {} seeds, {} compiled ahead\n", recording.times.size(), seeds,
             tuning::compiled_ahead);
  fmt::print("nine seeds in ten: {:.0f} to 5%, {:.0f} to 1%\n", quantile(to_5, 0.9),
             quantile(to_1, 0.9));
  fmt::print("{} {}\n", std::ceil(median(to_5)), std::ceil(median(to_1)));
} catch (const std::exception& error) {
  std::fputs((printable(error.what()) + '\n').c_str(), stderr);
  return 2;
}
