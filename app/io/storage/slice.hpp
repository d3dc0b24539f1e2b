#pragma once

#include "app/common/field_view.hpp"
#include "app/io/storage/picture.hpp"
#include "app/job/job.hpp"
#include "app/model/problem.hpp"

namespace halox::app {

/// The middle z slice of a field, with x to the right and y up, in about its true proportions. Each pixel shows
/// the cell at its centre, so no rank holds more than the picture. Collective.
Raster slice_of(const Job& job, const Problem& problem, const FieldView& field);

}  // namespace halox::app
