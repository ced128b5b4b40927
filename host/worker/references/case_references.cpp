#include "worker/references/case_references.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/case_id.hpp"
#include "core/units.hpp"
#include "device/failure.hpp"
#include "worker/plugin/configuration.hpp"
#include "worker/plugin/own_arrays.hpp"
#include "worker/references/reference_variant.hpp"

namespace gpuhost::worker {
namespace {

// A request lists its parameters in any order.
std::string point_of(const protocol::Request& request) {
  std::vector<Param> params = request.params;
  std::ranges::sort(params, {}, &Param::name);
  std::string point = fmt::format("{} ", request.seed);
  for (const Param& param : params) {
    const std::string value = show_value(param.value);
    point += fmt::format("{}:{} ", value.size(), value);
  }
  return point;
}

bool has_common_reference(const gpuhost_variant* variant) {
  return variant != nullptr && (variant->flags & GPUHOST_VARIANT_COMMON_REFERENCE) != 0;
}

// A reference is for one result, and lies in its memory.
std::string key_for(const Buffer& result, const std::string& key) {
  return fmt::format("array {}:{} {} {} {}", result.name.size(), result.name, result.handle.count,
                     result.space, key);
}

const ElementType& known_type(std::uint32_t code) {
  if (const ElementType* type = find_element_type(code)) return *type;
  throw device::CaseFailure(Status::error, "it asked for memory of no known type");
}

void require_result(const Buffer& buffer) {
  if (buffer.is_result()) return;
  throw device::CaseFailure(
      Status::error, fmt::format("{} is no output or in-out, so it has no reference", buffer.name));
}

void copy_as(device::Region to, const ElementType& type, const Buffer& from,
             const std::byte* data) {
  if (type.code == from.type.code) return from.memory->copy(to, data);
  if (!type.is_float) {
    throw device::CaseFailure(Status::error,
                              fmt::format("{} is of {}, and cannot be converted to {}", from.name,
                                          from.type.name, type.name));
  }
  from.memory->convert({to.data, data, from.handle.count, type, from.type});
}

void copy_between(const Buffer& to, const Buffer& from) {
  if (from.memory->on_host()) return to.memory->upload(to.region(), from.region().data);
  if (to.memory->on_host()) return from.memory->download(to.region().data, from.region());
  to.memory->copy(to.region(), from.region().data);
}

}  // namespace

CaseReferences::CaseReferences(Session& session, const CasePlan& plan, CaseMemory& memory,
                               Buffers& buffers)
    : session_(session),
      plan_(plan),
      request_(plan.request),
      memory_(memory),
      buffers_(buffers),
      are_common_(has_common_reference(find_variant(session.plugin, request_.variant))),
      maker_(request_.variant + configuration_name(request_.tuning)),
      point_(point_of(request_)),
      judge_(memory) {
  session_.references.remove_if(
      [this](const Reference& one) { return one.is_array() && one.point != point_; });
}

void CaseReferences::set_inputs(std::optional<std::uint64_t> digest) {
  scope_ = digest ? fmt::format("{} {}", *digest, point_) : "";
}

void CaseReferences::forget() {
  judge_.clear();
  session_.references.remove_if([this](const Reference& one) { return one.scope == scope_; });
}

bool CaseReferences::make_room() {
  // A variant that is another's reference has no scope of its own, and leaves the other's alone.
  const auto is_idle = [this](const Reference& one) {
    return one.is_array() && one.scope != scope_;
  };
  return !plan_.is_reference && session_.references.remove_if(is_idle) != 0;
}

bool CaseReferences::forget_borrowed() {
  judge_.clear();
  return session_.references.remove_if([this](const Reference& one) {
    return one.scope == scope_ && one.maker != maker_ &&
           (!are_common_ || one.digest != one.present_digest());
  }) != 0;
}

void CaseReferences::end_verify(bool completed) {
  const auto is_new = [](const Reference& one) { return !one.digest; };
  if (!temporaries_.empty() || !run_.empty() || std::ranges::any_of(session_.references, is_new))
    memory_.device().wait();
  temporaries_.clear();
  run_.clear();
  jittered_arrays_ = 0;
  if (!completed) session_.references.remove_if(is_new);
  for (Reference& one : session_.references) {
    if (!is_new(one)) continue;
    one.digest = one.present_digest();
    one.computed.emplace(*one.digest, request_.variant);
  }
}

// The newest, since a plugin may remember a key twice.
Reference* CaseReferences::find(ReferenceCache& cache, const std::string& key) {
  for (auto one = cache.rbegin(); one != cache.rend(); ++one) {
    if (one->scope != scope_ || one->key != key) continue;
    return !one->digest || are_common_ || may_borrow(cache, *one, request_.variant) ? &*one
                                                                                    : nullptr;
  }
  return nullptr;
}

// It takes the place of one that the variant may not borrow, and keeps the account of who has
// computed what.
Reference& CaseReferences::add(const std::string& key) {
  Reference added{point_, scope_, key, maker_};
  if (find(cache(), key) == nullptr) {
    cache().remove_if([&](Reference& one) {
      if (one.scope != scope_ || one.key != key) return false;
      added.computed.merge(one.computed);
      return true;
    });
  }
  return cache().emplace_back(std::move(added));
}

// Until setup ends the inputs are not known, so nothing is shared.
const std::vector<std::byte>* CaseReferences::recall(const std::string& key) {
  const Reference* found = find(cache(), "bytes " + key);
  return found == nullptr || scope_.empty() ? nullptr : &found->bytes;
}

void CaseReferences::remember(const std::string& key, const void* data, std::uint64_t size) {
  std::vector<std::byte> bytes;
  bytes.reserve(size + 1);  // so that an empty one has an address too
  bytes.assign(static_cast<const std::byte*>(data), static_cast<const std::byte*>(data) + size);
  add("bytes " + key).bytes = std::move(bytes);
}

Reference& CaseReferences::find(const gpuhost_buffer* handle) {
  for (Reference& one : cache()) {
    if (&one.buffer.handle == handle) return one;
  }
  throw device::CaseFailure(Status::error,
                            "it compared with a reference that the host did not lend");
}

Reference& CaseReferences::add(const Buffer& result, const std::string& key,
                               const ElementType& type) {
  // An interpreter's libraries take their own memory, and cannot ask for room.
  if (session_.interpreted && result.memory->available_bytes() < result.memory->total_bytes() / 2)
    make_room();
  // Noise that another variant's yardstick has had a part in is not this one's.
  for (Reference& one : cache()) {
    if (one.scope == scope_ && one.buffer.name == result.name && one.maker != maker_)
      one.noise.reset();
  }
  Reference& added = add(key_for(result, key));
  added.buffer = {.name = result.name, .type = type, .shape = result.shape};
  added.buffer.hold(memory_.allocate_apart(*result.memory, result.handle.count * type.bytes));
  added.buffer.memory = result.memory;
  return added;
}

const Buffer& CaseReferences::reference(const Buffer& result, const std::string& key,
                                        std::uint32_t type, bool& is_new) {
  require_result(result);
  const std::string typed_key = fmt::format("{} {}", type, key);
  const Reference* kept = find(cache(), key_for(result, typed_key));
  is_new = kept == nullptr;
  if (kept != nullptr) return kept->buffer;

  const Buffer& made = add(result, typed_key, known_type(type)).buffer;
  if (result.role == GPUHOST_IN_OUT) {
    copy_as(made.region(), made.type, result, result.original.region.data);
  } else {
    made.memory->set_pattern(made.region(), poison_pattern(made.type, 0));
  }
  memory_.device().wait();
  return made;
}

// All at once, so that one launch serves every result.
void CaseReferences::take_results(const Buffers& theirs, const std::string& key) {
  for (const Buffer& result : buffers_.all()) {
    const auto twin = std::ranges::find(theirs.all(), result.name, &Buffer::name);
    if (!result.is_result() || twin == theirs.all().end() || !twin->is_result() ||
        twin->handle.count != result.handle.count) {
      continue;
    }
    copy_between(add(result, key, twin->type).buffer, *twin);
  }
  memory_.device().wait();
}

const Buffer& CaseReferences::result_of(const Buffer& result, const std::string& variant) {
  require_result(result);
  is_own_reference_ = is_own_reference_ || variant == request_.variant;
  const std::string key = "variant " + variant;
  if (find(cache(), key_for(result, key)) == nullptr) {
    ReferenceVariant other(session_, plan_, memory_.device(), variant);
    take_results(other.launch(buffers_, judge_.probe()), key);
  }
  if (const Reference* kept = find(cache(), key_for(result, key))) return kept->buffer;
  throw device::CaseFailure(
      Status::error, fmt::format("its reference, the variant {}, has no result {} of {} elements",
                                 variant, result.name, result.handle.count));
}

const void* CaseReferences::convert(const Buffer& input, std::uint32_t type) {
  if (!input.is_input()) {
    throw device::CaseFailure(
        Status::error,
        fmt::format("{} is no input or in-out, so a reference cannot start from it", input.name));
  }
  const ElementType& wanted = known_type(type);
  const device::Region copy =
      temporaries_
          .emplace_back(memory_.allocate_apart(*input.memory, input.handle.count * wanted.bytes))
          .region;
  copy_as(copy, wanted, input, input.start().data);
  memory_.device().wait();
  return copy.data;
}

void* CaseReferences::workspace(std::uint64_t bytes) {
  device::Memory& memory = memory_.device().memory(GPUHOST_SPACE_DEVICE);
  const device::Region region =
      temporaries_.emplace_back(memory_.allocate_apart(memory, bytes)).region;
  memory.set_pattern(region, 0);
  memory_.device().wait();
  return region.data;
}

std::optional<Verdict> CaseReferences::compare(const gpuhost_comparison& comparison,
                                               const Arithmetic& arithmetic, bool verdict_only) {
  const Buffer& result = buffers_.find(comparison.result);
  const auto reference_at = [&](const gpuhost_buffer* handle) -> Reference& {
    Reference& found = find(handle);
    if (found.buffer.handle.count == result.handle.count && found.buffer.memory == result.memory)
      return found;
    throw device::CaseFailure(Status::error, fmt::format("it compared {} with the reference for {}",
                                                         result.name, found.buffer.name));
  };
  memory_.device().wait();
  Reference& truth = reference_at(comparison.truth);
  if (judge_.probe()) {
    if (const Reference* base = find(session_.references, truth.key))
      judge_.take_run(*base, truth.buffer);
    return {};
  }
  const ElementType& type = truth.buffer.type;
  if (result.type.is_float && (!narrowest_truth_ || type.bytes < narrowest_truth_->bytes))
    narrowest_truth_ = type;
  return judge_.compare(
      {result, truth,
       comparison.yardstick != nullptr ? &reference_at(comparison.yardstick) : nullptr, comparison,
       arithmetic, request_.trial != protocol::InputTrial::none, verdict_only});
}

void CaseReferences::jitter(const gpuhost_array& array, std::uint32_t type, std::uint64_t count) {
  if (!judge_.probe() || array.strides != nullptr) {
    throw device::CaseFailure(Status::error,
                              "an array is jittered only for a run, and only if it has no strides");
  }
  const ElementType& element = known_type(type);
  memory_.device().wait();
  judge_.note_jitter(jitter_array(memory_of(array, memory_.device()),
                                  {static_cast<std::byte*>(array.data), count * element.bytes},
                                  element, *judge_.probe(), jittered_arrays_++));
}

}  // namespace gpuhost::worker
