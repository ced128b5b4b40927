// One buffer that a plugin has borrowed. It lies between unmapped pages, as near to the later one
// as its alignment allows. The bytes between it and those pages are its slack, and hold a known
// pattern.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/memory.hpp"
#include "gpuhost/abi.h"

namespace gpuhost::worker {

struct Buffer {
  gpuhost_buffer handle{};  // what the plugin holds
  std::string name;
  ElementType type{};
  std::vector<std::uint64_t> shape;  // empty if it was given none
  std::uint32_t role = 0, flags = 0, space = 0, fill = 0;
  device::Memory* memory = nullptr;
  device::Allocation storage;
  device::Allocation home, away;  // if it has been moved: its first storage, and its last other
  device::Allocation original;    // of an in-out, to restore it from
  std::optional<device::Fill> seeded;  // while the original contents are still this fill's
  std::uint64_t seeded_digest = 0;
  std::optional<std::uint64_t> first_key;  // of its fill, if it is drawn again
  bool drawn_by_plugin = false;            // until its draws prove to be all the same
  bool is_jittered = false;  // for a run of the reference, and so not as `seeded` says
  std::uint64_t slack_pattern = 0, misalignment = 0;

  // Copies in host memory of what the host cannot reach, made when the plugin asks to view it.
  device::Allocation current_copy, original_copy;
  bool current_copy_valid = false, original_copy_valid = false;

  device::Region region() const { return storage.region; }
  // Of an input or an in-out: what a launch starts from.
  device::Region start() const { return original.owner ? original.region : region(); }
  bool is_input() const { return role == GPUHOST_INPUT || role == GPUHOST_IN_OUT; }
  bool is_clobbered() const {
    return role == GPUHOST_IN_OUT && (flags & GPUHOST_BUFFER_CLOBBERED) != 0;
  }
  bool is_result() const {
    return role == GPUHOST_OUTPUT || (role == GPUHOST_IN_OUT && !is_clobbered());
  }
  bool is_redrawn() const { return first_key || drawn_by_plugin; }
  bool is_sparse() const { return role == GPUHOST_OUTPUT && (flags & GPUHOST_BUFFER_SPARSE) != 0; }
  std::uint64_t digest() const { return memory->digest({region()})[0]; }
  // "y[5]", or "c[17, 203]"
  std::string element(std::uint64_t index) const;
  // Takes its storage, and fills in the handle. It must not move afterwards.
  void hold(device::Allocation allocation);
  // The same for so many bytes of it, from its misalignment on. The rest is made slack.
  void hold_part(device::Allocation allocation, std::uint64_t bytes);

  // What it needs before each launch, but for a new draw. Without `poison`, only a sparse
  // output is poisoned.
  std::optional<device::Write> restoring(std::int64_t turn, bool poison) const;
  // Nothing unless the host draws it again.
  std::optional<device::Fill> fill_of_draw(std::uint64_t number) const;
  // The writes that give it, and an in-out's original, new contents.
  std::vector<device::Write> filling(const device::Fill& contents) const;
  // Once those have been made.
  void note_fill(const device::Fill& contents);
};

// Eight bytes of poison.
std::uint64_t poison_pattern(const ElementType& type, std::int64_t turn);

// Eight bytes for slack, but different for each buffer, so that copying one's to another's shows.
std::uint64_t slack_pattern(const ElementType& type, std::size_t buffer_index);

// Throws CaseFailure unless the plugin's request makes sense. Returns the type that it names.
const ElementType& validate(const gpuhost_buffer_spec& spec);
std::vector<std::uint64_t> shape_of(const gpuhost_buffer_spec& spec);
// Throws CaseFailure. `cause` follows the buffer's name.
[[noreturn]] void refuse(const gpuhost_buffer_spec& spec, const std::string& cause);

}  // namespace gpuhost::worker
