// Whether the files being merged hold all that their runs set out to do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::analysis {

class Coverage {
 public:
  void add(const std::string& file, const Results& results);

  // A sentence for each plan with missing shards, and for each shard or run that lacks cases.
  std::vector<std::string> gaps() const;

 private:
  // A run, together with those that resumed it.
  struct Attempt {
    std::string file;
    std::string host;
    std::string plan;
    Shard shard;
    std::int64_t planned = 0;
    std::int64_t found = 0;
    bool cut_short = false;  // a tuning, whose cases are not planned, that did not reach its end

    bool finished() const { return found >= planned && !cut_short; }
  };

  std::vector<Attempt> attempts_;
};

}  // namespace gpuhost::analysis
