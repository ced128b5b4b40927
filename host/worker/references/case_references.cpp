#include "worker/references/case_references.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/case_id.hpp"
#include "core/units.hpp"
#include "device/failure.hpp"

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

CaseReferences::CaseReferences(Session& session, const protocol::Request& request, Buffers& buffers,
                               VariantLauncher launch_variant)
    : session_(session),
      request_(request),
      buffers_(buffers),
      launch_variant_(std::move(launch_variant)),
      maker_(request.variant + configuration_name(request.tuning)),
      point_(point_of(request)) {
  session_.references.remove_if([this](const Reference& one) { return one.point != point_; });
}

void CaseReferences::set_inputs(std::optional<std::uint64_t> digest) {
  scope_ = digest ? fmt::format("{} {}", *digest, point_) : "";
}

void CaseReferences::forget() {
  session_.remembered.forget(scope_);
  session_.references.remove_if([this](const Reference& one) { return one.scope == scope_; });
}

bool CaseReferences::make_room() {
  // A variant that is another's reference has no scope of its own, and leaves the other's alone.
  const auto is_idle = [this](const Reference& one) { return one.scope != scope_; };
  return launch_variant_ && session_.references.remove_if(is_idle) != 0;
}

bool CaseReferences::forget_borrowed() {
  return session_.references.remove_if([this](const Reference& one) {
    return one.scope == scope_ && one.variant != maker_;
  }) != 0;
}

void CaseReferences::end_verify(bool completed) {
  if (!temporaries_.empty()) buffers_.device().wait();
  temporaries_.clear();
  if (!completed) session_.references.remove_if([](const Reference& one) { return !one.filled; });
  for (Reference& one : session_.references) one.filled = true;
}

// Until setup ends the inputs are not known, so nothing is shared.
const std::vector<std::byte>* CaseReferences::recall(const std::string& key) const {
  const std::vector<std::byte>* found = session_.remembered.find(scope_ + key);
  return scope_.empty() ? nullptr : found;
}

void CaseReferences::remember(const std::string& key, const void* data, std::uint64_t bytes) {
  session_.remembered.add(scope_ + key, data, bytes);
}

Reference* CaseReferences::find(const Buffer& result, const std::string& key) {
  for (Reference& one : session_.references) {
    const Buffer& kept = one.buffer;
    if (one.scope == scope_ && one.key == key && kept.name == result.name &&
        kept.handle.count == result.handle.count && kept.memory == result.memory) {
      return &one;
    }
  }
  return nullptr;
}

Reference& CaseReferences::find(const gpuhost_buffer* handle) {
  for (Reference& one : session_.references) {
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
  device::Allocation storage =
      buffers_.allocate_apart(*result.memory, result.handle.count * type.bytes);
  Reference& added = session_.references.emplace_back(Reference{
      point_,
      scope_,
      key,
      maker_,
      {.name = result.name, .type = type, .shape = result.shape, .memory = result.memory}});
  added.buffer.hold(std::move(storage));
  return added;
}

const Buffer& CaseReferences::reference(const Buffer& result, const std::string& key,
                                        std::uint32_t type, bool& is_new) {
  require_result(result);
  const std::string typed_key = fmt::format("{} {}", type, key);
  const Reference* kept = find(result, typed_key);
  is_new = kept == nullptr;
  if (kept != nullptr) return kept->buffer;

  const Buffer& made = add(result, typed_key, known_type(type)).buffer;
  if (result.role == GPUHOST_IN_OUT) {
    copy_as(made.region(), made.type, result, result.original.region.data);
  } else {
    made.memory->set_pattern(made.region(), poison_pattern(made.type, 0));
  }
  buffers_.device().wait();
  return made;
}

// All at once, so that one launch serves every result.
void CaseReferences::take_results(Buffers& theirs, const std::string& key) {
  for (const Buffer& result : buffers_.all()) {
    const auto twin = std::ranges::find(theirs.all(), result.name, &Buffer::name);
    if (!result.is_result() || twin == theirs.all().end() || !twin->is_result() ||
        twin->handle.count != result.handle.count) {
      continue;
    }
    copy_between(add(result, key, twin->type).buffer, *twin);
  }
  buffers_.device().wait();
}

const Buffer& CaseReferences::result_of(const Buffer& result, const std::string& variant) {
  require_result(result);
  is_own_reference_ = is_own_reference_ || variant == request_.variant;
  const std::string key = "variant " + variant;
  if (find(result, key) == nullptr) {
    launch_variant_(variant, [&](Buffers& theirs) { take_results(theirs, key); });
  }
  if (const Reference* kept = find(result, key)) return kept->buffer;
  throw device::CaseFailure(
      Status::error, fmt::format("its reference, the variant {}, has no result {} of {} elements",
                                 variant, result.name, result.handle.count));
}

const void* CaseReferences::convert(const Buffer& input, std::uint32_t type) {
  if (input.role != GPUHOST_INPUT && input.role != GPUHOST_IN_OUT) {
    throw device::CaseFailure(
        Status::error,
        fmt::format("{} is no input or in-out, so a reference cannot start from it", input.name));
  }
  const ElementType& wanted = known_type(type);
  const std::byte* data =
      input.role == GPUHOST_IN_OUT ? input.original.region.data : input.region().data;
  const device::Region copy =
      temporaries_
          .emplace_back(buffers_.allocate_apart(*input.memory, input.handle.count * wanted.bytes))
          .region;
  copy_as(copy, wanted, input, data);
  buffers_.device().wait();
  return copy.data;
}

void* CaseReferences::workspace(std::uint64_t bytes) {
  device::Memory& memory = buffers_.device().memory(GPUHOST_SPACE_DEVICE);
  const device::Region region =
      temporaries_.emplace_back(buffers_.allocate_apart(memory, bytes)).region;
  memory.set_pattern(region, 0);
  buffers_.device().wait();
  return region.data;
}

Verdict CaseReferences::compare(const gpuhost_comparison& comparison, const Arithmetic& arithmetic,
                                bool verdict_only) {
  const Buffer& result = buffers_.find(comparison.result);
  const auto reference_at = [&](const gpuhost_buffer* handle) -> Reference& {
    Reference& found = find(handle);
    if (found.buffer.handle.count == result.handle.count && found.buffer.memory == result.memory)
      return found;
    throw device::CaseFailure(Status::error, fmt::format("it compared {} with the reference for {}",
                                                         result.name, found.buffer.name));
  };
  buffers_.device().wait();
  return compare_with_reference(
      {result, reference_at(comparison.truth),
       comparison.yardstick != nullptr ? &reference_at(comparison.yardstick) : nullptr, comparison,
       arithmetic, verdict_only});
}

}  // namespace gpuhost::worker
