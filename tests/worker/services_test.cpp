#include "worker/plugin/services.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <new>

using namespace gpuhost;
using namespace gpuhost::worker;

namespace {

thread_local bool out_of_memory = false;

template <class Call>
auto with_no_memory(const Call& call) {
  struct Restore {
    ~Restore() { out_of_memory = false; }
  } const restore;
  out_of_memory = true;
  return call();
}

}  // namespace

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return out_of_memory ? nullptr : std::malloc(bytes + 1);
}

void* operator new(std::size_t bytes) {
  if (void* start = operator new(bytes, std::nothrow)) return start;
  throw std::bad_alloc();
}

void operator delete(void* start) noexcept { std::free(start); }
void operator delete(void* start, std::size_t /*bytes*/) noexcept { std::free(start); }

namespace {

struct ServedCase {
  static device::Device& open_cpu(Session& session) {
    return *(session.device = device::open_device("cpu", session.pool));
  }

  protocol::StatusPage page{};
  Session session{page};
  CasePlan plan;
  CaseProgress progress{&page};
  CaseMemory memory{open_cpu(session), session.spares, [] { return false; }};
  Buffers buffers{memory, plan};
  BufferReader reader{memory, buffers};
  CaseReferences references{session, plan, memory, buffers};
  Services services{session.pool, plan, progress, memory, buffers, reader, references};
  const gpuhost_host* host = services.host();
};

}  // namespace

TEST_CASE_FIXTURE(ServedCase, "only a reason that is given to fail is split at its semicolon") {
  host->wrong(host, "a; b", "c; d");
  host->fail(host, GPUHOST_WRONG, "");
  const Reason whole = services.take_reason();
  CHECK(whole.what == "a; b");
  CHECK(whole.extent == "c; d");

  host->fail(host, GPUHOST_WRONG, "a; b; c");
  const Reason split = services.take_reason();
  CHECK(split.what == "a; b");
  CHECK(split.extent == "c");
}

TEST_CASE_FIXTURE(ServedCase,
                  "a service that runs out of memory throws nothing into the plugin, and fails "
                  "the case") {
  const char* text = "too long to be kept inside a std::string";

  CHECK(with_no_memory([&] { return host->recall(host, text, nullptr); }) == nullptr);
  CHECK_THROWS_AS(services.rethrow_failure(), device::CaseFailure);
  CHECK(with_no_memory([&] { return host->fail(host, GPUHOST_WRONG, text); }) == GPUHOST_WRONG);
  CHECK_THROWS_AS(services.rethrow_failure(), device::CaseFailure);
  CHECK_NOTHROW(services.rethrow_failure());
}
