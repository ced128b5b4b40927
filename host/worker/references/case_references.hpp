// The references of one case: those in the device's memory, and the bytes that verify has the host
// remember. Both are shared only between cases with the same parameters and the same inputs, whose
// variants have agreed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "worker/buffers/buffers.hpp"
#include "worker/references/judge.hpp"
#include "worker/session.hpp"

namespace gpuhost::worker {

// Failures are thrown as CaseFailure.
class CaseReferences {
 public:
  // Drops the references of other parameters, so that they take no room from this case.
  CaseReferences(Session& session, const CasePlan& plan, CaseMemory& memory, Buffers& buffers);

  // Says which inputs the buffers hold; nothing, before another setup.
  void set_inputs(std::optional<std::uint64_t> digest);
  // Drops those of the present inputs, which will not come again.
  void forget();
  // Drops those of other inputs. False if there were none.
  bool make_room();
  // Drops those that another variant or configuration computed for the present inputs; or if they
  // are common, those that it has damaged. False if there were none.
  bool forget_borrowed();
  // After each call to verify. If it failed, it may have left a reference unfilled.
  void end_verify(bool completed);

  // The services of the ABI.
  const std::vector<std::byte>* recall(const std::string& key);
  void remember(const std::string& key, const void* data, std::uint64_t bytes);
  const Buffer& reference(const Buffer& result, const std::string& key, std::uint32_t type,
                          bool& is_new);
  const Buffer& result_of(const Buffer& result, const std::string& variant);
  const void* convert(const Buffer& input, std::uint32_t type);
  void* workspace(std::uint64_t bytes);
  // Nothing if there is no verdict yet, or if the truth is that of a run.
  std::optional<Verdict> compare(const gpuhost_comparison& comparison, const Arithmetic& arithmetic,
                                 bool verdict_only);
  void jitter(const gpuhost_array& array, std::uint32_t type, std::uint64_t count);

  Judge& judge() { return judge_; }

  Reference& find(const gpuhost_buffer* handle);
  // Whether the case's variant has been its own reference.
  bool is_own_reference() const { return is_own_reference_; }
  // The narrowest type of a truth that floats have been compared with; empty if none have.
  std::string truth_type() const { return narrowest_truth_ ? narrowest_truth_->name : ""; }

 private:
  ReferenceCache& cache() { return judge_.probe() ? run_ : session_.references; }
  Reference* find(ReferenceCache& cache, const std::string& key);
  Reference& add(const std::string& key);
  Reference& add(const Buffer& result, const std::string& key, const ElementType& type);
  void take_results(const Buffers& theirs, const std::string& key);

  Session& session_;
  const CasePlan& plan_;
  const protocol::Request& request_;
  CaseMemory& memory_;
  Buffers& buffers_;
  bool are_common_;  // GPUHOST_VARIANT_COMMON_REFERENCE
  std::string maker_, point_, scope_;
  Judge judge_;
  ReferenceCache run_;                 // what verify computes from jittered inputs
  std::uint64_t jittered_arrays_ = 0;  // in that run
  std::optional<ElementType> narrowest_truth_;
  std::vector<device::Allocation> temporaries_;
  bool is_own_reference_ = false;
};

}  // namespace gpuhost::worker
