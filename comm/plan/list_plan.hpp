// What moves in the exchange of an index list, as plain data.
#pragma once

#include "comm/plan/neighborhood.hpp"
#include "halox/fields.hpp"
#include "kernels/runtime/copies.hpp"

namespace halox::detail {

/// Entries that are copied from one rank to one rank, all with the same sign. A rank has only the positions in its own
/// array: `owned` for what it sends, `ghosts` for what it receives, and both for a copy to itself.
struct EntryList {
  int other_rank = 0;
  bool negates = false;
  std::vector<kernels::RowNumber> owned{};
  std::vector<kernels::RowNumber> ghosts{};
};

/// Both ends of a message have its lists, and their entries, in the same order.
using ListPlan = std::vector<EntryList>;

/// Collective. Throws UsageError on all ranks for an id with no owner, or with two.
ListPlan make_list_plan(MPI_Comm comm, const IndexedField& field, const FieldTitle& title);

}  // namespace halox::detail
