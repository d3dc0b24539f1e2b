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
      memory_ = on_device ? setup.device->allocate(bytes) : kernels::make_cpu_device(1)->allocate(bytes);
    });
    if (!on_device) pinning_ = setup.device->pin(memory_.get(), bytes);
  }

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::byte* at(const Slot& slot) const { return slot.bytes > 0 ? data() + slot.offset : data(); }

 private:
  kernels::Buffer memory_;
  kernels::Buffer pinning_;
};

}  // namespace halox::detail
