#pragma once

#include "app/job/watchdog.hpp"
#include "halox/exchange.hpp"

namespace halox::app {

/// An exchange whose errors are the program's, and whose first device transfer cannot crash or hang without a word.
Exchange guarded_exchange(const Job& job, Watchdog& watchdog, const Decomposition& decomposition, const Halo& halo,
                          std::span<const Field> fields, Options options);

}  // namespace halox::app
