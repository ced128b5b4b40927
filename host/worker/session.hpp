#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "device/cpu/thread_pool.hpp"
#include "device/device.hpp"
#include "plugins/loader.hpp"
#include "protocol/messages.hpp"
#include "protocol/status_page.hpp"
#include "worker/buffers/case_memory.hpp"
#include "worker/references/reference_cache.hpp"

namespace gpuhost::worker {

// What a worker keeps from one case to the next.
struct Session {
  protocol::StatusPage& status_page;
  std::chrono::system_clock::time_point began = std::chrono::system_clock::now();
  device::ThreadPool pool{};
  protocol::Request loading{};  // the last that named a plugin to load
  plugins::LoadedPlugin plugin{};
  std::unique_ptr<device::Device> device{};
  ReferenceCache references{};
  std::list<Spare> spares{};  // of the last configuration that a search screened
  std::map<std::uint64_t, std::uint64_t> unseen_draws{};  // how many each case has had, by its hash
  bool has_more_variants = false;  // to follow on the same values, which may share more references
  // The plugin runs in an interpreter, whose libraries keep threads and processes for good.
  bool interpreted = false;
  bool interpreter_changed = false;  // by its own account, in a way that a later case would inherit
};

}  // namespace gpuhost::worker
