// The blocks that a rank must know to plan its exchange: its own, and those within the halo's reach.
#pragma once

#include <string>

#include "halox/decomposition.hpp"

namespace halox::detail {

struct Block {
  int rank = 0;
  int number = 0;  ///< Among the blocks of that rank.
  Box box;
};

std::vector<Box> boxes_of(std::span<const Block> blocks);

struct Neighborhood {
  Grid grid;
  int rank = 0;
  std::vector<Block> blocks;  ///< In order of rank and number. None is empty.
};

/// Makes no MPI call, and takes time in proportion to the number of neighbours.
Neighborhood neighborhood_in(const Decomposition& decomposition, const Halo& halo, int rank);

/// How messages name a field, and number its blocks and entries.
struct FieldTitle {
  std::string text;
  int first_index = 0;

  [[nodiscard]] std::string of_block(Index number, int rank) const {
    return "block " + std::to_string(number + first_index) + " of " + text + " on rank " + std::to_string(rank);
  }
};

/// For blocks that only their own ranks know. Collective. Throws UsageError on all ranks if a block leaves the grid or
/// overlaps another, or if cells have no owner and `holes` is false.
Neighborhood find_neighborhood(MPI_Comm comm, const Grid& grid, std::span<const Box> own, const Halo& halo, bool holes,
                               const FieldTitle& title);

}  // namespace halox::detail
