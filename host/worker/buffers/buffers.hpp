// The buffers of one setup of a case: lending them, and getting them ready for a launch.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <vector>

#include "device/device.hpp"
#include "protocol/messages.hpp"
#include "protocol/status_page.hpp"
#include "worker/buffers/buffer.hpp"

namespace gpuhost::worker {

// Failures are thrown as CaseFailure.
class Buffers {
 public:
  // `make_room` frees memory that is only cached, and says whether there was any. The storage of
  // `spares` is taken where it fits, and the rest is freed once setup ends.
  Buffers(device::Device& device, protocol::StatusPage& status_page,
          const protocol::Request& request, std::list<Buffer>& spares,
          std::function<bool()> make_room);

  const gpuhost_buffer* lend(const gpuhost_buffer_spec& spec);
  // These two are for the buffers that the plugin draws itself. The second stops their redrawing.
  std::uint64_t digest_of_plugins_draw();
  void fix_plugins_draw();
  // Ends setup: what inputs and in-outs hold now is draw 0. With `fresh`, those that can be will be
  // drawn again.
  void seal(bool fresh);
  bool sealed() const { return sealed_; }
  // Gives all back, for another setup. With `other_inputs`, that setup sees values in the inputs
  // that are drawn again which no launch will have.
  void clear(bool other_inputs = false);
  // Gives their storage to the spares, since mapping it takes longer than a search's launches.
  void keep_as_spares();

  // Restores in-outs, and poisons outputs and measurements. Without `poison`, only sparse outputs.
  void prepare(std::int64_t turn, bool poison);
  std::int64_t turn() const { return turn_; }
  // Poisons in-outs too, for the verify that must fail.
  void poison_results(std::int64_t turn);
  // Fills the buffers that the host draws again.
  void draw(std::uint64_t number);
  // What prepare() and draw() would write, for a turnover; and the news that it has been made.
  std::vector<device::Write> writes_for(std::int64_t turn, std::uint64_t draw) const;
  void note_writes(std::int64_t turn, std::uint64_t draw);
  // Gives those of the same names the draw that `other` holds.
  void draw_like(Buffers& other);
  // Says that the buffers have changed since they were last viewed.
  void forget_views();

  Buffer& find(const gpuhost_buffer* handle);
  std::deque<Buffer>& all() { return buffers_; }
  device::Device& device() const { return device_; }
  // That any were filled from.
  const std::vector<FileRecord>& files() const { return files_; }
  // Those in the device's own memory.
  std::vector<device::Region> on_device() const;

  // Memory that counts as the case's, which is skipped if there is no room.
  device::Allocation allocate(device::Memory& memory, std::uint64_t bytes,
                              device::Placement placement = device::Placement::guarded);
  // The same, for memory that is soon given back or outlives the case.
  device::Allocation allocate_apart(device::Memory& memory, std::uint64_t bytes,
                                    device::Placement placement = device::Placement::guarded);

 private:
  device::Allocation take_spare(const device::Memory& memory, std::uint64_t bytes);
  void fill_first(Buffer& buffer, const gpuhost_buffer_spec& spec);
  static void refill(Buffer& buffer, const device::Fill& fill);
  void publish(const Buffer& buffer);

  device::Device& device_;
  protocol::StatusPage& status_page_;
  const protocol::Request& request_;
  std::list<Buffer>& spares_;
  std::function<bool()> make_room_;
  std::deque<Buffer> buffers_;
  std::vector<FileRecord> files_;
  std::map<std::string, std::uint64_t> withheld_keys_;  // of the fills that setup is not to see
  std::uint64_t host_bytes_ = 0, device_bytes_ = 0;
  std::int64_t turn_ = 0;
  bool sealed_ = false;
};

}  // namespace gpuhost::worker
