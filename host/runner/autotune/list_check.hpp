// For `gpuhost check`: whether each entry that Triton could pick for a variant is right.
#pragma once

#include <map>
#include <set>
#include <string>

#include "runner/autotune/survey.hpp"
#include "runner/conformance.hpp"

namespace gpuhost::runner {

class ListCheck {
 public:
  ListCheck(WorkerPool& workers, const DeviceRecord& device, Conformance& result)
      : workers_(workers), device_(device), result_(result) {}

  // Tries every entry at the request's parameters, unless it has before. `point` names those.
  // Returns whether there are any. Throws Stopped.
  bool try_entries(const protocol::Request& request, const std::string& point);
  // `request`, with an entry of each list that was right at that point.
  protocol::Request pinned(protocol::Request request, const std::string& point) const;

 private:
  void try_list(const protocol::Request& request, const protocol::AutotuneList& list,
                const std::string& point, Survey& survey);
  void try_tritons_own(const protocol::Request& request, const std::string& point);
  void tell(const ListEntry& entry, const Outcome& outcome, const std::string& when);

  WorkerPool& workers_;
  const DeviceRecord& device_;
  Conformance& result_;
  std::map<std::string, std::vector<ListEntry>> pins_;  // by point
  std::set<std::string> told_;                          // entries, each at its first failure
};

}  // namespace gpuhost::runner
