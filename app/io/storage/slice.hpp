#pragma once

#include "app/common/field_view.hpp"
#include "app/io/storage/picture.hpp"
#include "app/job/job.hpp"
#include "app/model/problem.hpp"

namespace halox::app {

/// A plane of a field, by default the middle one along z, in about its true proportions. Of its two axes the first
/// runs to the right and the second up. Each pixel shows the cell at its centre, so no rank holds more than the
/// picture. Collective.
Raster slice_of(const Job& job, const Problem& problem, const FieldView& field, const std::optional<Plane>& wanted);

}  // namespace halox::app
