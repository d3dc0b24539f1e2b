#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

/// Reads `boundary`: one condition for all, or one per axis, or one per side.
Boundaries read_boundary(const Value& boundary, const Scope& scope);

std::string name_of(kernels::BoundaryKind kind);

}  // namespace halox::app
