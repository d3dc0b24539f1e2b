#pragma once

#include "comm/methods/registry.hpp"

namespace halox::detail {

/// Sends known bytes over every link, and returns whether this rank received the right ones. It takes two
/// rounds, since methods alternate between two buffers. Collective; throws what the method throws.
bool transfers_are_right(OwnedMethod& method, const MethodSetup& setup);

}  // namespace halox::detail
