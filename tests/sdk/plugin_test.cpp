#include <doctest/doctest.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include <gpuhost/plugin.hpp>

#include "stand_in_host.hpp"

namespace {

// Runs what the test gives it, in setup and in verify.
struct Scripted {
  using OnSetup = std::function<void(gpuhost::Setup&)>;
  using OnVerify = std::function<void(gpuhost::Check&)>;
  OnVerify verify;
  Scripted(gpuhost::Setup& setup, const OnSetup& first, OnVerify then) : verify(std::move(then)) {
    first(setup);
  }
  void launch() {}
};

// The status of the first of setup and verify that fails.
gpuhost_status drive(const testing::StandInHost& host, const gpuhost::Factory& factory) {
  using gpuhost::detail::Callbacks;
  void* state = nullptr;
  gpuhost_status status = Callbacks::setup(host.abi(), &factory, &state);
  if (status != GPUHOST_OK) return status;
  status = Callbacks::verify(host.abi(), state);
  Callbacks::teardown(host.abi(), state);
  return status;
}

gpuhost_status set_up(const testing::StandInHost& host, const Scripted::OnSetup& setup) {
  const Scripted::OnVerify content = [](gpuhost::Check& check) { check.that(true, ""); };
  return drive(host, gpuhost::make<Scripted>(std::cref(setup), std::cref(content)));
}

gpuhost_status verify(const testing::StandInHost& host, const Scripted::OnVerify& check) {
  const Scripted::OnSetup nothing = [](gpuhost::Setup&) {};
  return drive(host, gpuhost::make<Scripted>(std::cref(nothing), std::cref(check)));
}

template <class T>
struct Typed {
  Typed(gpuhost::Setup& setup, size_t count) { const gpuhost::Output<T> y(setup, "y", count); }
  void launch() {}
  void verify(gpuhost::Check& check) { check.that(true, ""); }
};

// Spells out the calls that it gets, as the reason of its failed check.
struct Diary {
  std::string calls;
  explicit Diary(gpuhost::Setup&) {}
  void reset(gpuhost::Stream) { calls += "reset "; }
  void other_launch() { calls += "launch "; }
  void observe(gpuhost::Host&) { calls += "observe"; }
  void verify(gpuhost::Check& check) { check.that(false, calls); }
};

void fill_table(gpuhost::Plugin& plugin) {
  plugin.size("n", 10, "elements");
  plugin.choice("type", {"f32", "i32"}, "the type");
  plugin.cpu("diary", "", &Diary::other_launch).faulty();
  plugin.gpu("absent", "", GPUHOST_IF_CUDA(gpuhost::make<Undeclared>()));
  for (int i = 0; i < 500; ++i) plugin.cpu("v" + std::to_string(i), "", &Diary::other_launch);
}

void fill_badly(gpuhost::Plugin& plugin) { plugin.choice("type", {}, ""); }

}  // namespace

TEST_CASE("the descriptor holds what the table said, however long the table grew") {
  const gpuhost::Plugin plugin("p", "", fill_table);
  const gpuhost_plugin& abi = *plugin.abi();
  REQUIRE(abi.variant_count == 502);
  CHECK(std::string(abi.variants[0]->name) == "diary");
  CHECK(abi.variants[0]->flags == GPUHOST_VARIANT_FAULTY);
  CHECK(abi.variants[1]->flags == GPUHOST_VARIANT_NOT_BUILT);
  CHECK(std::string(abi.variants[501]->name) == "v499");
  CHECK(abi.params[0]->flags == GPUHOST_PARAM_SIZE);
  CHECK(abi.params[0]->integer_min == 1);
  CHECK(std::string(abi.params[1]->text_default) == "f32");
  CHECK(std::string(abi.params[1]->choices[1]) == "i32");
}

TEST_CASE("a table that throws describes nothing") {
  CHECK(gpuhost::detail::describe<fill_badly>("throws_on_purpose", "") == nullptr);
}

TEST_CASE("each callback reaches its member function") {
  const gpuhost::Plugin plugin("p", "", fill_table);
  const gpuhost_variant& variant = *plugin.abi()->variants[0];
  const testing::StandInHost host;
  void* state = nullptr;
  REQUIRE(variant.setup(host.abi(), variant.data, &state) == GPUHOST_OK);
  for (const auto step : {variant.reset, variant.launch, variant.observe}) step(host.abi(), state);
  CHECK(variant.verify(host.abi(), state) == GPUHOST_WRONG);
  CHECK(host.reason == "reset launch observe");
  variant.teardown(host.abi(), state);
}

TEST_CASE("no exception reaches the host, even from another thread's share of the work") {
  const testing::StandInHost host;
  CHECK(set_up(host, [](gpuhost::Setup&) { throw 1; }) == GPUHOST_ERROR);
  CHECK(host.reason == "exception of an unknown type");
  CHECK(verify(host, [](gpuhost::Check& check) {
          check.parallel_for(9, 2, [](size_t, size_t) { throw std::runtime_error("boom"); });
        }) == GPUHOST_ERROR);
  CHECK(host.reason == "exception: boom");
}

TEST_CASE("a verify that checks nothing is an error") {
  const testing::StandInHost host;
  CHECK(verify(host, [](gpuhost::Check&) {}) == GPUHOST_ERROR);
  CHECK(host.reason.starts_with("it checks nothing"));
}

TEST_CASE("a buffer's options reach the host in any order") {
  const testing::StandInHost host;
  REQUIRE(set_up(host, [](gpuhost::Setup& s) {
            const gpuhost::InOut<uint16_t> y(s, "y", 7, gpuhost::Allow::sparse, gpuhost::ramp(3, 2),
                                             gpuhost::Space::pinned, gpuhost::Allow::non_finite);
            s.bytes(y.bytes());
            s.flops<double>(5);
          }) == GPUHOST_OK);
  const gpuhost_buffer_spec& spec = host.specs.at(0);
  CHECK(spec.role == GPUHOST_IN_OUT);
  CHECK(spec.type == GPUHOST_U16);
  CHECK(spec.space == GPUHOST_SPACE_PINNED);
  CHECK(spec.flags == (GPUHOST_BUFFER_SPARSE | GPUHOST_BUFFER_NON_FINITE));
  CHECK((spec.fill == GPUHOST_FILL_RAMP && spec.a == 3 && spec.b == 2));
  CHECK((host.work.bytes == 14 && host.work.flops == 5 && host.work.flop_type == GPUHOST_F64));
}

TEST_CASE("what the host refuses ends setup at once") {
  const testing::StandInHost host;
  CHECK(set_up(host, [](gpuhost::Setup& s) { gpuhost::Input<int>(s, "x", 1 << 30).data(); }) ==
        GPUHOST_ERROR);
  CHECK(host.reason == "cannot borrow x");
  CHECK(set_up(host, [](gpuhost::Setup& s) { s.text("mode"); }) == GPUHOST_ERROR);
  CHECK(host.reason == "no text parameter mode");
}

TEST_CASE("too few values for a buffer are refused before the host reads past them") {
  const testing::StandInHost host;
  CHECK(set_up(host, [](gpuhost::Setup& s) {
          const gpuhost::Input<int> x(s, "x", 3, std::vector{1, 2});
        }) == GPUHOST_ERROR);
  CHECK(host.reason == "x has 3 elements, but was given 2");
}

TEST_CASE("by_type makes the type that the parameter names, and skips one that it lacks") {
  const gpuhost::Factory factory = gpuhost::by_type<Typed, float, int64_t>("type", size_t{4});
  testing::StandInHost host;
  host.params["type"] = "i64";
  CHECK(drive(host, factory) == GPUHOST_OK);
  CHECK(host.specs.at(0).type == GPUHOST_I64);
  host.params["type"] = "f16";
  CHECK(drive(host, factory) == GPUHOST_SKIP);
}

TEST_CASE("sizes never wrap") {
  CHECK(gpuhost::product(size_t{1} << 31, size_t{1} << 31) == size_t{1} << 62);
  CHECK_THROWS_AS(gpuhost::product(size_t{1} << 32, size_t{1} << 32), gpuhost::Failure);
  CHECK(gpuhost::blocks(257) == 2);
  CHECK_THROWS_AS(gpuhost::blocks(SIZE_MAX), gpuhost::Failure);
  CHECK_THROWS_AS(gpuhost::blocks(1, 0), gpuhost::Failure);
}

TEST_CASE("a library's status is required to be zero") {
  enum Status { success, not_initialized };
  CHECK_NOTHROW(gpuhost::require(success));
  CHECK_THROWS_WITH(gpuhost::require(not_initialized, "gemm"), "gemm failed with status 1");
}
