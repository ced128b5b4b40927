// A case's parameters and tuned values, as its plugin asks for them by name, from any thread.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "protocol/messages.hpp"

namespace gpuhost::worker {

class CaseParams {
 public:
  // `request` must outlive this.
  explicit CaseParams(const protocol::Request& request)
      : params_(request.params), tuning_(request.tuning), read_(params_.size()) {}

  // Each throws CaseFailure if the name is not declared, or has another type.
  std::int64_t integer(const char* name);  // also of a boolean
  double real(const char* name);
  const std::string& text(const char* name);

  // The parameters that were never asked for.
  std::vector<std::string> unread() const;

 private:
  const Value& find(const char* name);
  template <class Type>
  const Type& typed(const char* name, const char* wanted);

  const std::vector<Param>& params_;
  const std::vector<Param>& tuning_;
  std::vector<std::atomic<bool>> read_;
};

}  // namespace gpuhost::worker
