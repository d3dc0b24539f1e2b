#pragma once

#include "comm/methods/registry.hpp"

namespace halox::detail {

/// Sends known bytes over every link, and returns whether this rank received the right ones. It takes two
/// rounds, since methods alternate between two buffers. Collective; throws what the method throws.
bool transfers_are_right(OwnedMethod& method, const MethodSetup& setup);
bool transfers_are_right(OwnedStreamMethod& method, const MethodSetup& setup);

// How a failure of that check is worded: between neighbours, and by the trial program.
constexpr std::string_view delivered_wrong_bytes = "delivered wrong bytes";
constexpr std::string_view gave_wrong_data = "gave wrong data";
constexpr std::string_view not_offered = "is not offered: ";

inline bool tells_of_wrong_data(std::string_view reason) {
  return reason.find(delivered_wrong_bytes) != std::string::npos || reason.find(gave_wrong_data) != std::string::npos;
}

}  // namespace halox::detail
