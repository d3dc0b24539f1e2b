#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

/// The YAML that --write-reference writes.
std::string reference_of(const Run& run, const Results& results);

}  // namespace halox::app
