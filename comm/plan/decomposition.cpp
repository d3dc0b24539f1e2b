#include "halox/decomposition.hpp"

#include <limits>
#include <string>

#include "comm/plan/dimensions.hpp"
#include "comm/plan/placement.hpp"
#include "comm/plan/process_grid.hpp"
#include "comm/platform/cart.hpp"
#include "comm/platform/mpi.hpp"
#include "halox/view.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox {
namespace {

using detail::check_grid;
using detail::dimensions;

Index3 choose_process_grid(const Grid& grid, int ranks) {
  if (ranks < 1) throw UsageError("a decomposition needs at least one rank");
  if (const auto parts = detail::cheapest_process_grid(grid, ranks)) return *parts;

  // Near the size of the grid few counts fit, so the search for a suggestion is cut short.
  constexpr int counts_to_try = 1000;
  const int most = static_cast<int>(std::min<Index>(ranks, grid.box().volume()));
  int fewer = most;
  while (!detail::cheapest_process_grid(grid, fewer)) {
    fewer = fewer > most - counts_to_try ? fewer - 1 : fewer / 2;
  }
  throw UsageError(std::to_string(ranks) + " ranks cannot each have a block of a " + dimensions(grid.cells) +
                   " grid; use " + std::to_string(fewer) + " ranks or more cells");
}

Box block_at(const Index3& place, const Index3& parts, const Index3& cells) {
  Box block;
  for (int axis = 0; axis < 3; ++axis) {
    block.lo[axis] = kernels::even_cut(cells[axis], parts[axis], place[axis]);
    block.hi[axis] = kernels::even_cut(cells[axis], parts[axis], place[axis] + 1);
  }
  return block;
}

/// The inverse of even_cut: the part that holds `item`.
Index part_of(Index count, Index parts, Index item) {
  const Index small = count / parts;
  const Index in_large_parts = count % parts * (small + 1);
  return item < in_large_parts ? item / (small + 1) : count % parts + (item - in_large_parts) / small;
}

}  // namespace

Decomposition::Decomposition(const Grid& grid, int ranks)
    : Decomposition(grid, choose_process_grid(check_grid(grid), ranks)) {}

Decomposition::Decomposition(const Grid& grid, const Index3& process_grid)
    : grid_(check_grid(grid)), process_grid_(process_grid) {
  for (int axis = 0; axis < 3; ++axis) {
    if (process_grid[axis] < 1 || process_grid[axis] > grid.cells[axis]) {
      throw UsageError("a process grid of " + dimensions(process_grid) + " does not fit a " + dimensions(grid.cells) +
                       " grid; each axis takes from one rank to one rank a cell");
    }
  }
  if (Box{{}, process_grid}.volume() > std::numeric_limits<int>::max()) {
    throw UsageError("a process grid of " + dimensions(process_grid) + " has more ranks than MPI can number");
  }
}

Decomposition::Decomposition(const Grid& grid, std::vector<Box> blocks) : grid_(grid), blocks_(std::move(blocks)) {}

Decomposition Decomposition::gather(MPI_Comm comm, const Grid& grid, const Box& my_block) {
  detail::require_running_mpi(comm);
  Decomposition gathered(check_grid(grid), detail::gather_all(comm, my_block));

  std::string fault;
  Index volume = 0;
  for (const Box& block : gathered.blocks_) volume += block.volume();
  const std::string rank = std::to_string(detail::rank_in(comm));
  if (!grid.box().contains(my_block)) {
    fault = "the block of rank " + rank + " reaches outside the grid; give it without its ghosts";
  } else if (gathered.owners(my_block).size() > 1) {
    fault = "the block of rank " + rank + " overlaps another; give blocks without their ghosts";
  }
  fault = detail::first_nonempty(comm, fault);
  if (fault.empty() && volume < grid.box().volume()) {
    fault = "the blocks leave " + std::to_string(grid.box().volume() - volume) + " of the grid's " +
            std::to_string(grid.box().volume()) + " cells without an owner";
  }
  if (!fault.empty()) throw UsageError(fault);
  return gathered;
}

Decomposition Decomposition::from_cart(MPI_Comm cart, const Index3& cells) {
  const detail::Cart topology(cart, 3);
  std::vector<Box> blocks;
  for (int rank = 0; rank < detail::size_of(cart); ++rank) {
    blocks.push_back(block_at(topology.place_of(rank), topology.parts, cells));
  }
  return {check_grid({cells, topology.periodic}), std::move(blocks)};
}

Decomposition Decomposition::staggered(int axis) const {
  if (axis < 0 || axis > 2) throw UsageError("an axis is 0, 1 or 2, not " + std::to_string(axis));
  const Index more = grid_.periodic[axis] ? 0 : 1;
  Decomposition faces(grid_, std::vector<Box>{});
  faces.grid_.cells[axis] += more;
  for (int rank = 0; rank < ranks(); ++rank) {
    Box& box = faces.blocks_.emplace_back(block(rank));
    if (!box.empty() && box.hi[axis] == grid_.cells[axis]) box.hi[axis] += more;
  }
  return faces;
}

Decomposition Decomposition::placed(std::span<const int> node_of_rank) const {
  if (std::ssize(node_of_rank) != ranks()) {
    throw UsageError("the decomposition has " + std::to_string(ranks()) + " ranks, and nodes are given for " +
                     std::to_string(node_of_rank.size()));
  }
  if (!process_grid_) return *this;
  Decomposition compact(grid_, *process_grid_);
  compact.place_of_rank_ = detail::compact_places(grid_, *process_grid_, node_of_rank);
  compact.rank_at_place_.resize(node_of_rank.size());
  for (int rank = 0; rank < ranks(); ++rank) compact.rank_at_place_[compact.place_of_rank_[rank]] = rank;
  return compact;
}

Decomposition Decomposition::placed(MPI_Comm comm) const {
  detail::require_running_mpi(comm);
  return placed(detail::first_ranks_of_nodes(comm));
}

int Decomposition::ranks() const {
  return static_cast<int>(process_grid_ ? Box{{}, *process_grid_}.volume() : std::ssize(blocks_));
}

Box Decomposition::block(int rank) const {
  if (rank < 0 || rank >= ranks()) {
    throw UsageError("there is no rank " + std::to_string(rank) + " among " + std::to_string(ranks()));
  }
  if (!process_grid_) return blocks_[rank];
  const Index3& parts = *process_grid_;
  const Index number = place_of_rank_.empty() ? rank : place_of_rank_[rank];
  return block_at({number % parts[0], number / parts[0] % parts[1], number / parts[0] / parts[1]}, parts, grid_.cells);
}

std::vector<int> Decomposition::owners(const Box& box) const {
  std::vector<int> found;
  const Box cells = box.intersect(grid_.box());
  if (cells.empty()) return found;
  if (!process_grid_) {
    for (int rank = 0; rank < ranks(); ++rank) {
      if (!blocks_[rank].intersect(cells).empty()) found.push_back(rank);
    }
    return found;
  }
  const Index3& parts = *process_grid_;
  Box places;
  for (int axis = 0; axis < 3; ++axis) {
    places.lo[axis] = part_of(grid_.cells[axis], parts[axis], cells.lo[axis]);
    places.hi[axis] = part_of(grid_.cells[axis], parts[axis], cells.hi[axis] - 1) + 1;
  }
  for_each_cell(places, [&](const Index3& place) {
    const Index number = ArrayShape::dense({{}, parts}).offset(place);
    found.push_back(rank_at_place_.empty() ? static_cast<int>(number) : rank_at_place_[number]);
  });
  std::ranges::sort(found);
  return found;
}

}  // namespace halox
