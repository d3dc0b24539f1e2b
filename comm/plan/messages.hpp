// Where the messages of an exchange lie in its two buffers, the outbox and the inbox.
#pragma once

#include <vector>

#include "halox/index.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {

/// One message's place in a buffer. Both numbers are multiples of 64: some MPIs misplace data in a window otherwise.
struct Slot {
  Index offset = 0;
  Index bytes = 0;

  [[nodiscard]] Slot partition(int number, int of) const { return {offset + number * (bytes / of), bytes / of}; }
};

/// The messages to and from one neighbour. Either may be empty, but both ranks have the link.
struct Link {
  int rank = 0;
  Slot send;
  Slot receive;
};

struct MessageLayout {
  std::vector<Link> links;
  Index send_bytes = 0;
  Index receive_bytes = 0;

  /// Adds a link behind the others, rounding its sizes up.
  void add(int rank, Index bytes_to_send, Index bytes_to_receive) {
    const auto append = [](Index& total, Index bytes) {
      const Slot slot{total, kernels::round_up(bytes, kernels::cache_line_bytes)};
      total += slot.bytes;
      return slot;
    };
    links.push_back({rank, append(send_bytes, bytes_to_send), append(receive_bytes, bytes_to_receive)});
  }
};

}  // namespace halox::detail
