#pragma once

#include "comm/methods/method.hpp"

namespace halox::detail {

/// A buffer that MPI may be given: device memory, or host memory that is pinned for staging.
class Mailbox {
 public:
  Mailbox(const MethodSetup& setup, Index bytes) {
    if (setup.memory == Memory::device) {
      memory_ = setup.device->allocate(bytes);
    } else {
      memory_ = kernels::make_cpu_device(1)->allocate(bytes);
      pinning_ = setup.device->pin(memory_.get(), bytes);
    }
  }

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::byte* at(const Slot& slot) const { return slot.bytes > 0 ? data() + slot.offset : data(); }

 private:
  kernels::Buffer memory_;
  kernels::Buffer pinning_;
};

}  // namespace halox::detail
