#include "comm/methods/method.hpp"

#include <sstream>

#include "kernels/portable.hpp"

namespace halox::detail {

void Traffic::add(int rank, Index bytes_to_send, Index bytes_to_receive) {
  const auto append = [](Index& total, Index bytes) {
    const Slot slot{total, kernels::round_up(bytes, kernels::cache_line_bytes)};
    total += slot.bytes;
    return slot;
  };
  links.push_back({rank, append(send_bytes, bytes_to_send), append(receive_bytes, bytes_to_receive)});
}

void complete(Method& method, const Patience& patience, int my_rank) {
  if (!patience.wait_until([&] { return method.done(); })) {
    const std::optional<int> neighbor = method.awaited();
    std::ostringstream message;
    message << "rank " << my_rank << " waited " << patience.seconds << " s for "
            << (neighbor ? "rank " + std::to_string(*neighbor) : "other ranks");
    throw TimeoutError(message.str());
  }
  method.close();
}

}  // namespace halox::detail
