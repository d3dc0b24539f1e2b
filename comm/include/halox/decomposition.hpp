// Which rank owns which cells.
#pragma once

#include <mpi.h>

#include <optional>
#include <span>
#include <vector>

#include "halox/box.hpp"

namespace halox {

struct Grid {
  Index3 cells{1, 1, 1};
  std::array<bool, 3> periodic{};

  [[nodiscard]] Box box() const { return {{}, cells}; }
};

class Decomposition {
 public:
  /// Splits the grid over `ranks` ranks so that an exchange is cheapest. Throws UsageError if they do not fit.
  Decomposition(const Grid& grid, int ranks);

  /// Splits each axis into as many parts as `process_grid` says, as evenly as possible. Ranks count x fastest.
  Decomposition(const Grid& grid, const Index3& process_grid);

  /// A decomposition that the caller has already: any boxes that tile the grid, one a rank. A box may be empty.
  /// Collective.
  static Decomposition gather(MPI_Comm comm, const Grid& grid, const Box& my_block);

  /// Splits the grid as evenly as possible over a communicator from MPI_Cart_create, whose first dimension is x, and
  /// whose periods are the grid's. Where an axis has more ranks than cells, the last blocks are empty.
  static Decomposition from_cart(MPI_Comm cart, const Index3& cells);

  /// The same split for the faces across `axis`. A cell's low face has the cell's index, and the blocks at the grid's
  /// end get one index more, unless the axis is periodic. For edges and nodes, call it for two or three axes.
  [[nodiscard]] Decomposition staggered(int axis) const;

  /// The same blocks, dealt out so that each node has a compact box of them. `node_of_rank` holds any one number for
  /// the ranks of a node. Rank order stays where nothing is better, and where there is no process_grid().
  [[nodiscard]] Decomposition placed(std::span<const int> node_of_rank) const;
  /// For the nodes of `comm`. Collective.
  [[nodiscard]] Decomposition placed(MPI_Comm comm) const;

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] int ranks() const;
  [[nodiscard]] Box block(int rank) const;
  /// The ranks that own any cell of `box`, in ascending order.
  [[nodiscard]] std::vector<int> owners(const Box& box) const;
  /// Empty for a decomposition from gather(), from_cart() or staggered().
  [[nodiscard]] const std::optional<Index3>& process_grid() const { return process_grid_; }

 private:
  Decomposition(const Grid& grid, std::vector<Box> blocks);

  Grid grid_;
  std::optional<Index3> process_grid_;
  std::vector<Box> blocks_;         // Only where there is no process grid to compute them from.
  std::vector<int> place_of_rank_;  // In the process grid. Both are empty for rank order.
  std::vector<int> rank_at_place_;
};

}  // namespace halox
