// How NCCL's stand-in moves bytes from one process to another. Nothing is sent before the receive has begun, so a
// program that relies on buffering hangs, as it may on a card.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "tests/emulator/device_memory.hpp"
#include "tests/emulator/stop.hpp"

namespace emulator {

/// The call that a message comes from. A graph's messages keep that of their capture.
struct Origin {
  std::uint64_t number;  ///< Among this side's calls for the channel.
  bool is_captured;

  bool operator==(const Origin&) const = default;
};

/// From one rank to another, in shared memory that starts as zeros.
struct Channel {
  enum class State { idle, wanted, filled };

  std::atomic<State> state;
  std::size_t bytes_wanted;
  Origin origin_wanted;
  std::array<std::byte, std::size_t{1} << 18U> piece;
};

/// One side of a message.
struct Transfer {
  enum class Side { send, receive };

  Side side;
  Channel* channel;
  std::byte* next;
  std::size_t bytes_left;
  Origin origin;

  /// Moves a piece if the other side is ready. Returns false if the two disagree on the size.
  bool advance() {
    using enum Channel::State;
    const Channel::State state = channel->state;
    const std::size_t bytes = std::min(bytes_left, channel->piece.size());
    if (side == Side::receive && state == idle) {
      channel->bytes_wanted = bytes_left;
      channel->origin_wanted = origin;
      channel->state = wanted;
      return true;
    }
    if (state != (side == Side::send ? wanted : filled)) return true;
    if (side == Side::send) {
      if (channel->origin_wanted != origin) {
        stop("NCCL forbids this: a send and its receive must both be uncaptured, or both come from one capture");
      }
      if (channel->bytes_wanted != bytes_left) return false;
      std::memcpy(channel->piece.data(), behind(next), bytes);
    } else {
      std::memcpy(behind(next), channel->piece.data(), bytes);
    }
    channel->state = side == Side::send ? filled : idle;
    next += bytes;
    bytes_left -= bytes;
    return true;
  }
};

}  // namespace emulator
