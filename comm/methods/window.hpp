// The RMA window that the one-sided methods share.
#pragma once

#include "comm/methods/method.hpp"

namespace halox::detail {

/// Owns an MPI_Win.
class WindowHandle {
 public:
  WindowHandle() = default;
  WindowHandle(const WindowHandle&) = delete;
  WindowHandle& operator=(const WindowHandle&) = delete;
  ~WindowHandle();

  /// Takes the result of a call that makes a window. Throws UnavailableError on all ranks if it failed on any.
  void adopt(MPI_Comm comm, int status, MPI_Win window, const char* call);

  operator MPI_Win() const { return window_; }

 private:
  MPI_Win window_ = MPI_WIN_NULL;
  CleanExit clean_exit_;
};

/// A window over two copies of the inbox or the outbox, which exchanges use in turn.
///
/// Two halves keep a fast rank from touching what a slow one still uses. A rank comes back to a half two
/// exchanges later. To get there it must have heard from each neighbour in the exchange between, and a neighbour
/// opens that exchange only when it is finished with the half.
class Window {
 public:
  enum class Exposes { inbox, outbox };

  Window(const MethodSetup& setup, MPI_Comm comm, Exposes exposes);

  operator MPI_Win() const { return handle_; }

  /// This rank's half for the exchange at hand, and for the one before.
  [[nodiscard]] std::byte* current() const { return base_ + turn_ * half_bytes_; }
  [[nodiscard]] std::byte* previous() const { return base_ + (1 - turn_) * half_bytes_; }

  /// Where, in its window, the neighbour of a link keeps the message at hand.
  [[nodiscard]] MPI_Aint displacement(std::size_t link) const { return remote_[link][turn_]; }

  /// Starts to write the message of link number `n` into the neighbour's half.
  void put(const std::byte* message, const Link& link, std::size_t n) const {
    const int count = words(link.send.bytes);
    if (count > 0) {
      check(MPI_Put(message, count, word_type(), link.rank, displacement(n), count, word_type(), handle_), "MPI_Put");
    }
  }

  /// In a passive epoch, completes the puts to `rank` and the gets from it.
  void flush(int rank) const {
    check(MPI_Win_flush(rank, handle_), "MPI_Win_flush");
    finish_device_copies();
  }

  /// Whether Open MPI's osc/ucx serves the window. Its calls that end an epoch can return while a transfer still waits
  /// for room in the target's queue, so the methods have more to do there.
  [[nodiscard]] bool is_over_ucx() const { return is_over_ucx_; }

  /// Before version 1.21, no flush in UCX waits for the copies that it has started on the GPU. They are in streams of
  /// its own, so only a wait for the whole GPU reaches them.
  void finish_device_copies() const;

  void turn() { turn_ = 1 - turn_; }

 private:
  kernels::Device& device_;
  Index half_bytes_;
  kernels::Buffer device_memory_;  // Outlives the window, which outlives the pinning.
  WindowHandle handle_;
  kernels::Buffer pinning_;
  std::byte* base_ = nullptr;
  std::vector<std::array<MPI_Aint, 2>> remote_;
  bool is_over_ucx_ = false;
  int turn_ = 0;
};

}  // namespace halox::detail
