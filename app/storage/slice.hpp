#pragma once

#include "app/solver/solver.hpp"
#include "app/storage/picture.hpp"

namespace halox::app {

/// The middle z slice of a field, with x to the right and y up, in about its true proportions. Each pixel shows
/// the cell at its centre, so no rank holds more than the picture. Collective.
Raster slice_of(const Run& run, Solver& solver, std::size_t field);

}  // namespace halox::app
