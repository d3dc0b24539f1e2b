#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

/// The YAML that --write-reference writes. `run` is what the results depend on.
std::string reference_of(const Description& run, const Problem& problem, const Results& results);

}  // namespace halox::app
