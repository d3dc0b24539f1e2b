#include "comm/staggering.hpp"

#include "comm/plan/dimensions.hpp"

namespace halox::detail {
namespace {

/// What holds for one field along one axis, on all ranks that have a block.
struct Surplus {
  int is_none = 1;
  int fits_the_pattern = 1;
  int is_one = 1;
  int is_on_full_blocks = 1;
  int has_equal_ghosts = 1;  ///< The array reaches as far below the block as above it.
};

Surplus surplus_of(const FieldSetup& setup, int rank, int axis) {
  const Box block = setup.decomposition->block(rank);
  if (block.empty()) return {};
  const Box needed = setup.halo->around(block);
  const Box& box = setup.field.shape.box;
  const bool none = box.lo[axis] == needed.lo[axis] && box.hi[axis] == needed.hi[axis];
  const bool one = box.lo[axis] == needed.lo[axis] && box.hi[axis] == needed.hi[axis] + 1;
  const bool at_the_end = block.hi[axis] == setup.decomposition->grid().cells[axis];
  return {none, one || (none && !at_the_end), one,
          !one || block.extent(axis) >= setup.decomposition->block(0).extent(axis),
          block.lo[axis] - box.lo[axis] == box.hi[axis] - block.hi[axis]};
}

std::string description(std::size_t n, const FieldSetup& setup, int axis) {
  const Index3 cells = setup.decomposition->grid().cells;
  Index3 faces = cells;
  ++faces[axis];
  return field_title(n, setup.name) + " has the shape of " + dimensions(faces) + " faces, and its grid has " +
         dimensions(cells) + " cells, so its last faces get no ghosts; for faces, make it a DistributedField with " +
         "decomposition.staggered(" + std::to_string(axis) + "), and for padding, widen its pitch and not its box";
}

}  // namespace

std::string refuse_undeclared_staggering(MPI_Comm comm, std::span<const FieldSetup> setups) {
  std::string note;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<Surplus> all;
    for (const FieldSetup& setup : setups) all.push_back(surplus_of(setup, rank_in(comm), axis));
    const int flags = static_cast<int>(all.size() * sizeof(Surplus) / sizeof(int));
    check(MPI_Allreduce(MPI_IN_PLACE, all.data(), flags, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");

    const bool another_is_exact = std::ranges::any_of(all, &Surplus::is_none);
    for (std::size_t n = 0; n < all.size(); ++n) {
      if (!all[n].fits_the_pattern || all[n].has_equal_ghosts) continue;
      const std::string text = description(n, setups[n], axis);
      const bool only_at_the_end = !all[n].is_one && all[n].is_on_full_blocks;
      if (!setups[n].may_be_padded_by_one || another_is_exact || only_at_the_end) throw UsageError(text);
      if (note.empty()) note = "; " + text;
    }
  }
  return note;
}

}  // namespace halox::detail
