// Finds a field of faces that was given the decomposition of the cells. Its last faces would get no ghosts.
//
// An array may be larger than its block and ghosts, so this goes by a pattern: along one axis, it has exactly one index
// too many, at the high end, at least on the ranks at the grid's end. An array with equally many ghosts on both
// sides, of which a lopsided halo fills fewer, is no such case. Padding can look like that too, unless
//   - another field of the exchange has no surplus there, or
//   - other ranks have none, though their blocks are no longer.
#pragma once

#include "comm/field_set.hpp"

namespace halox::detail {

/// Collective. Throws UsageError on all ranks for such a field; or, where it may be padding, returns a note.
std::string refuse_undeclared_staggering(MPI_Comm comm, std::span<const FieldSetup> setups);

}  // namespace halox::detail
