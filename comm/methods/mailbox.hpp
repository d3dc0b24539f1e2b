#pragma once

#include "comm/methods/method.hpp"

namespace halox::detail {

/// A buffer that MPI may be given: device memory, or host memory that is pinned for staging.
class Mailbox {
 public:
  /// Collective.
  Mailbox(const MethodSetup& setup, Index bytes) {
    const bool on_device = setup.memory == Memory::device;
    allocate_together(setup.comm, [&] {
      memory_ = on_device ? allocate_for_mpi(*setup.device, bytes) : kernels::make_cpu_device(1)->allocate(bytes);
    });
    if (!on_device) pinning_ = setup.device->pin(memory_.get(), bytes);
  }

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::byte* at(const Slot& slot) const { return slot.bytes > 0 ? data() + slot.offset : data(); }

 private:
  kernels::Buffer memory_;
  kernels::Buffer pinning_;
};

/// An inbox whose receives can be posted before packing. Where the last exchange may still be being unpacked then, it
/// has two parts that exchanges use in turn.
class Inbox {
 public:
  /// Collective.
  explicit Inbox(const MethodSetup& setup)
      : parts_(setup.unpacks_late ? 2 : 1),
        part_bytes_(setup.messages.receive_bytes),
        memory_(setup, parts_ * part_bytes_) {}

  [[nodiscard]] int parts() const { return parts_; }
  /// The part for the exchange at hand.
  [[nodiscard]] int part() const { return part_; }
  [[nodiscard]] std::byte* at(const Slot& slot, int part) const { return memory_.at(slot) + part * part_bytes_; }
  [[nodiscard]] std::byte* at(const Slot& slot) const { return at(slot, part_); }

  void turn() { part_ = (part_ + 1) % parts_; }
  /// The part that the last exchange has filled.
  [[nodiscard]] std::byte* previous() const { return at({}, (part_ + 1) % parts_); }

 private:
  int parts_;
  Index part_bytes_;
  Mailbox memory_;
  int part_ = 0;
};

}  // namespace halox::detail
