#include "comm/methods/window.hpp"

#include "comm/methods/requests.hpp"
#include "comm/methods/window_lock.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {

WindowHandle::~WindowHandle() {
  if (window_ != MPI_WIN_NULL && clean_exit_()) MPI_Win_free(&window_);
}

void WindowHandle::adopt(MPI_Comm comm, int status, MPI_Win window, const char* call) {
  const std::string failure =
      first_nonempty(comm, status == MPI_SUCCESS ? "" : std::string(call) + " failed (" + error_text(status) + ")");
  if (!failure.empty()) throw UnavailableError(failure);  // Freeing is collective, so ranks that have one leak it.
  window_ = window;
  // A window starts with the fatal error handler, whatever its communicator has.
  check(MPI_Win_set_errhandler(window_, MPI_ERRORS_RETURN), "MPI_Win_set_errhandler");
}

// Never empty: Open MPI picks its one-sided component from each rank's base pointer, and all must pick the same.
Window::Window(const MethodSetup& setup, MPI_Comm comm, Exposes exposes)
    : half_bytes_(std::max(exposes == Exposes::inbox ? setup.traffic.receive_bytes : setup.traffic.send_bytes,
                           kernels::cache_line_bytes)) {
  const MPI_Aint bytes = 2 * half_bytes_;
  MPI_Win window = MPI_WIN_NULL;
  if (setup.memory == Memory::device) {
    // MPI cannot allocate device memory, so it is given ours. That it accepts proves nothing about transfers.
    allocate_together(comm, [&] { device_memory_ = setup.device->allocate(bytes); });
    base_ = device_memory_.get();
    const WindowLock lock(comm, setup.poller);
    const int status = MPI_Win_create(base_, bytes, 1, MPI_INFO_NULL, comm, &window);
    handle_.adopt(comm, status, window, "MPI_Win_create");
  } else {
    // Memory that MPI allocates can be shared within a node, and works in set-ups where MPI_Win_create does not.
    const WindowLock lock(comm, setup.poller);
    const int status = MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, comm, static_cast<void*>(&base_), &window);
    handle_.adopt(comm, status, window, "MPI_Win_allocate");
    pinning_ = setup.device->pin(base_, bytes);
  }

  remote_ = tell_neighbors<std::array<MPI_Aint, 2>>(comm, setup.traffic.links, [&](const Link& link) {
    const Index offset = exposes == Exposes::inbox ? link.receive.offset : link.send.offset;
    return std::array<MPI_Aint, 2>{offset, half_bytes_ + offset};
  });
}

}  // namespace halox::detail
