// What a rank can check of its own fields. Each check throws UsageError, which names the field and the fix.
#pragma once

#include "comm/exchange/field_setup.hpp"

namespace halox::detail {

/// Checks the description, and finds where the elements of its arrays lie. The result has no plan yet.
PlannedField checked_arrays(const FieldSetup& setup, int rank, int ranks);

/// A view may be of any size, so only the plan tells whether it holds all ghosts that are exchanged.
void check_views_hold_ghosts(const FieldSetup& setup, const PlannedField& field, int rank);

/// This rank's. An index list has none.
std::vector<Box> blocks_of(const FieldSetup& setup, int rank);

}  // namespace halox::detail
