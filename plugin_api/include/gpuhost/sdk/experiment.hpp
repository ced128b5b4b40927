// Turns a plain struct into the callbacks of a variant.
//
// An experiment is made for each case and destroyed after it, and may be made again after sampling.
// It has these members, none of them overloaded. An exception from any makes the case an error.
//
//   constructor(Setup&, ...)  reads parameters, borrows buffers and declares the work
//   launch(Stream), launch()  timed; enqueues on the stream, and does not wait
//   verify(Check&)            with the device idle: once before any launch, when it must fail; then
//                             for each new output, and on jittered inputs
//   reset(Stream), reset()    optional and untimed, before each launch: restores its own memory
//   observe(Host&)            optional and untimed, after each checked launch: reports metrics
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "gpuhost/abi.h"
#include "gpuhost/sdk/check.hpp"
#include "gpuhost/sdk/failure.hpp"
#include "gpuhost/sdk/host.hpp"

namespace gpuhost {

struct Experiment {
  std::shared_ptr<void> object;
  std::function<void(Stream)> launch, reset;
  std::function<void(Check&)> verify;
  std::function<void(Host&)> observe;
  uint32_t flop_type = 0;  // as its constructor declared
};

// Makes a variant's experiment for one case. An empty one means that the variant was not built.
using Factory = std::function<Experiment(Setup&)>;

namespace detail {

template <class T, class = void>
inline constexpr bool has_reset = false;
template <class T>
inline constexpr bool has_reset<T, std::void_t<decltype(&T::reset)>> = true;
template <class T, class = void>
inline constexpr bool has_observe = false;
template <class T>
inline constexpr bool has_observe<T, std::void_t<decltype(&T::observe)>> = true;

template <class T, class Step>
std::function<void(Stream)> bind_step(T* self, Step step) {
  if constexpr (std::is_invocable_v<Step, T&, Stream>) {
    return [self, step](Stream stream) { std::invoke(step, *self, stream); };
  } else {
    return [self, step](Stream) { std::invoke(step, *self); };
  }
}

template <class T, class Launch>
Experiment adopt(std::shared_ptr<T> object, Launch launch) {
  T* self = object.get();
  Experiment experiment;
  experiment.object = std::move(object);
  experiment.launch = bind_step(self, launch);
  experiment.verify = [self](Check& check) { self->verify(check); };
  if constexpr (has_reset<T>) experiment.reset = bind_step(self, &T::reset);
  if constexpr (has_observe<T>) experiment.observe = [self](Host& host) { self->observe(host); };
  return experiment;
}

// An error that a failed or skipped case left behind is not the next one's.
inline void forget_errors([[maybe_unused]] const Host& host) {
#ifdef GPUHOST_WITH_CUDA
  if (host.on_gpu()) cudaGetLastError();
#endif
}

struct Callbacks {
  static Experiment& of(void* state) { return *static_cast<Experiment*>(state); }

  static gpuhost_status setup(const gpuhost_host* abi, const void* factory, void** state) {
    return guarded(abi, [&] {
      Setup setup(abi);
      forget_errors(setup);
      auto made = std::make_unique<Experiment>((*static_cast<const Factory*>(factory))(setup));
      require_launched(setup, "a CUDA call");
      made->flop_type = setup.work().flop_type;
      *state = made.release();
    });
  }

  static gpuhost_status launch(const gpuhost_host* abi, void* state) {
    return guarded(abi, [&] {
      const Host host(abi);
      of(state).launch(host.stream());
      require_launched(host, "the launch");
    });
  }

  static gpuhost_status verify(const gpuhost_host* abi, void* state) {
    return guarded(abi, [&] {
      Check check(abi, of(state).flop_type);
      of(state).verify(check);
      require_launched(check, "a CUDA call");
      if (check.count() == 0) {
        throw Failure(GPUHOST_ERROR,
                      "it checks nothing; call check.each, check.against or check.that");
      }
    });
  }

  static gpuhost_status reset(const gpuhost_host* abi, void* state) {
    if (!of(state).reset) return GPUHOST_SKIP;
    return guarded(abi, [&] {
      const Host host(abi);
      of(state).reset(host.stream());
      require_launched(host, "a CUDA call");
    });
  }

  static gpuhost_status observe(const gpuhost_host* abi, void* state) {
    if (!of(state).observe) return GPUHOST_SKIP;
    return guarded(abi, [&] {
      Host host(abi);
      of(state).observe(host);
    });
  }

  static void teardown(const gpuhost_host*, void* state) { delete &of(state); }
};

}  // namespace detail

// A factory for T(setup, arguments...), launched through T::launch.
template <class T, class... Arguments>
Factory make(Arguments... arguments) {
  return [arguments...](Setup& setup) {
    return detail::adopt(std::make_shared<T>(setup, arguments...), &T::launch);
  };
}

// A factory for the Kind<Type> whose type the text parameter `param` names ("f32", "i32", ...).
// It skips the case if that is none of `Types`.
template <template <class> class Kind, class... Types, class... Arguments>
Factory by_type(const char* param, Arguments... arguments) {
  return [name = std::string(param), arguments...](Setup& setup) {
    const std::string wanted = setup.text(name.c_str());
    const std::pair<const char*, Factory> choices[] = {
        {type_name<Types>(), make<Kind<Types>>(arguments...)}...};
    for (const auto& [type, factory] : choices) {
      if (wanted == type) return factory(setup);
    }
    throw Failure(GPUHOST_SKIP, "this variant has no " + wanted + " form");
  };
}

}  // namespace gpuhost

// Wraps a GPU variant's factory in a plugin that also builds without nvcc. There, the variant is
// still declared, and is skipped as not built.
#ifdef GPUHOST_WITH_CUDA
#define GPUHOST_IF_CUDA(...) __VA_ARGS__
#else
#define GPUHOST_IF_CUDA(...) ::gpuhost::Factory()
#endif
