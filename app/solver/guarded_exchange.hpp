#pragma once

#include "app/common/failure.hpp"
#include "app/job/watchdog.hpp"
#include "halox/exchange.hpp"

namespace halox::app {

/// The machine lacks the method, which is no fault of either.
struct MethodNotOffered : Failure {
  using Failure::Failure;
};

/// An exchange whose errors are the program's, and whose first device transfer cannot crash or hang without a word.
Exchange guarded_exchange(const Job& job, Watchdog& watchdog, const Decomposition& decomposition, const Halo& halo,
                          std::span<const Field> fields, const Options& options);
/// The same, with a halo for each field.
Exchange guarded_exchange(const Job& job, Watchdog& watchdog, const Decomposition& decomposition,
                          std::span<const Halo> halos, std::span<const Field> fields, const Options& options);

}  // namespace halox::app
