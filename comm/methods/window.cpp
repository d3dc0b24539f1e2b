#include "comm/methods/window.hpp"

#include "comm/methods/backlog.hpp"
#include "comm/methods/requests.hpp"
#include "comm/methods/window_lock.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

/// Open MPI names a window after the component that serves it.
std::string name_of_window(MPI_Win window) {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  check(MPI_Win_get_name(window, name.data(), &length), "MPI_Win_get_name");
  return name.data();
}

/// osc/ucx answers other ranks only while this process has a window. But their flushes, for windows that this rank has
/// no part in, wait for an answer over every TCP connection that an earlier window has used. So one window stays,
/// until MPI_Finalize frees it.
void keep_a_window_until_the_end() {
  static MPI_Win kept = MPI_WIN_NULL;
  static std::int64_t memory = 0;
  if (kept != MPI_WIN_NULL) return;
  const Communicator self = Communicator::duplicate(MPI_COMM_SELF);
  if (MPI_Win_create(&memory, sizeof memory, 1, MPI_INFO_NULL, self, &kept) != MPI_SUCCESS) kept = MPI_WIN_NULL;
}

}  // namespace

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
    : device_(*setup.device),
      half_bytes_(std::max(exposes == Exposes::inbox ? setup.messages.receive_bytes : setup.messages.send_bytes,
                           kernels::cache_line_bytes)) {
  const MPI_Aint bytes = 2 * half_bytes_;
  MPI_Win window = MPI_WIN_NULL;
  if (setup.memory == Memory::device) {
    // MPI cannot allocate device memory, so it is given ours. That it accepts proves nothing about transfers.
    allocate_together(comm, [&] { device_memory_ = allocate_for_mpi(device_, bytes); });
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
  is_over_ucx_ = name_of_window(handle_).starts_with("ucx");
  if (is_over_ucx_) keep_a_window_until_the_end();

  remote_ = tell_neighbors<std::array<MPI_Aint, 2>>(comm, setup.messages.links, [&](const Link& link) {
    const Index offset = exposes == Exposes::inbox ? link.receive.offset : link.send.offset;
    return std::array<MPI_Aint, 2>{offset, half_bytes_ + offset};
  });
}

void Window::finish_device_copies() const {
  if (!is_over_ucx_ || !device_memory_) return;
  Backlog::wait_for_every_one();  // Those wait for neighbours, so they need a deadline, and MPI kept going.
  device_.synchronize();
}

}  // namespace halox::detail
