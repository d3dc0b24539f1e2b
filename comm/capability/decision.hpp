// Decides, with all ranks in agreement, which method runs and whether MPI is given device memory.
//
//   1. Ask the library (query.hpp).
//   2. Unless it says no, consult the trial that ran in a child process (trial.hpp).
//   3. Check a first exchange between the real neighbours (transfer_check.hpp).
#pragma once

#include "comm/methods/registry.hpp"
#include "halox/options.hpp"

namespace halox::detail {

/// Collective. Describes the choice in `path`. Throws UnavailableError if what `options` demand cannot work.
OwnedMethod choose_method(const MethodSetup& setup, const Options& options, Path& path);

/// The same for a method in a stream, which gives MPI nothing and so takes step 3 alone.
OwnedStreamMethod choose_stream_method(const MethodSetup& setup, const Options& options, Path& path);

}  // namespace halox::detail
