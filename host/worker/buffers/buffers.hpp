// The buffers of one setup of a case: lending them, and saying what each launch needs written. The
// host lends them, which is what lets it poison, restore, guard and digest them with no code from
// the plugin.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "worker/buffers/buffer.hpp"
#include "worker/buffers/case_memory.hpp"
#include "worker/buffers/draws.hpp"
#include "worker/case_plan.hpp"

namespace gpuhost::worker {

struct BufferWrite {
  device::Memory* memory;
  device::Write write;
};

// Failures are thrown as CaseFailure.
class Buffers {
 public:
  Buffers(CaseMemory& memory, const CasePlan& plan) : memory_(memory), plan_(plan) {}

  const CasePlan& plan() const { return plan_; }

  const Buffer& lend(const gpuhost_buffer_spec& spec);
  // These three are for the buffers that the plugin draws itself.
  std::uint64_t digest_of_plugins_draw();
  // They are not drawn again.
  void fix_plugins_draw();
  // They get a new address for each `place`, if there is room; and for 0, their first.
  void move_plugins_draw(std::uint64_t place);
  // Ends setup: what inputs and in-outs hold now is draw 0. With `fresh`, those that can be will be
  // drawn again.
  void seal(bool fresh);
  bool sealed() const { return sealed_; }
  // Gives all back, for another setup. With `other_inputs`, that setup is shown input values that
  // no launch will have, which exposes an answer that it keeps.
  void clear(bool other_inputs);
  // Leaves their storage mapped for the next case.
  void keep_as_spares();

  // All that a launch on `draw` needs. First come those that restore in-outs and poison outputs,
  // and then the seeded ones, which draw the inputs. The host makes them, or a turnover does.
  std::vector<BufferWrite> writes(const Draw& draw) const;
  void note_written(const Draw& draw);
  // Of the poison that the outputs were last given.
  std::int64_t turn() const { return turn_; }

  // Poisons in-outs too, for the verify that must fail.
  void poison_results(std::int64_t turn);
  // Gives those of the same names the draw that `other` holds.
  void draw_like(const Buffers& other);
  // Says that the buffers have changed since they were last viewed.
  void forget_views();

  Buffer& find(const gpuhost_buffer* handle);
  std::deque<Buffer>& all() { return buffers_; }
  const std::deque<Buffer>& all() const { return buffers_; }
  // Those that buffers were filled from.
  const std::vector<FileRecord>& files() const { return files_; }
  // Of those in the device's own memory; of those that are drawn again; of outputs and in-outs.
  std::vector<device::Region> on_device() const;
  std::vector<device::Region> redrawn() const;
  std::vector<device::MemoryRegion> results() const;

 private:
  void fill_first(Buffer& buffer, const gpuhost_buffer_spec& spec);
  static void refill(Buffer& buffer, const device::Fill& fill);

  CaseMemory& memory_;
  const CasePlan& plan_;
  std::deque<Buffer> buffers_;
  std::vector<FileRecord> files_;
  std::map<std::string, std::uint64_t> withheld_keys_;  // of the fills that setup is not to see
  std::int64_t turn_ = 0;
  std::uint64_t last_place_ = 0;
  bool sealed_ = false;
};

}  // namespace gpuhost::worker
