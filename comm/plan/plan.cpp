#include "comm/plan/plan.hpp"

#include <set>

#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

/// Calls visit(shift) for each periodic image of the grid that `box` reaches into, the grid itself included.
template <class Visit>
void for_each_image(const Grid& grid, const Box& box, Visit visit) {
  Box periods = Box::around({});
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.periodic[axis]) continue;
    const Index period = grid.cells[axis];
    const auto period_of = [&](Index cell) { return (cell - kernels::wrap(cell, period)) / period; };
    periods = periods.with_range(axis, period_of(box.lo[axis]), period_of(box.hi[axis] - 1) + 1);
  }
  for_each_cell(periods, [&](const Index3& n) {
    visit(Index3{n[0] * grid.cells[0], n[1] * grid.cells[1], n[2] * grid.cells[2]});
  });
}

Box unshifted(const Box& box, const Index3& shift) { return box.shifted({-shift[0], -shift[1], -shift[2]}); }

std::vector<Box> ghost_boxes(const Box& block, const Halo& halo) {
  const Box outer = halo.around(block);
  if (halo.corners) return shell(outer, block);
  std::vector<Box> faces;
  for (int axis = 2; axis >= 0; --axis) {
    for (const Box& face : shell(block.with_range(axis, outer.lo[axis], outer.hi[axis]), block)) faces.push_back(face);
  }
  return faces;
}

std::vector<Region> regions(const Grid& grid, const Halo& halo, const Box& owner, const Box& receiver) {
  std::vector<Region> found;
  for (const Box& wanted : ghost_boxes(receiver, halo)) {
    for_each_image(grid, wanted, [&](const Index3& shift) {
      const Box ghosts = wanted.intersect(owner.shifted(shift));
      if (!ghosts.empty()) found.push_back({unshifted(ghosts, shift), ghosts});
    });
  }
  return found;
}

/// Every rank that may be a neighbour. Those that read from this block lie the other way from those it reads.
std::set<int> ranks_in_reach(const Decomposition& decomposition, const Halo& halo, const Box& block) {
  std::set<int> ranks;
  for (const Halo& reach : {halo, Halo{halo.high, halo.low, halo.corners}}) {
    for (const Box& box : ghost_boxes(block, reach)) {
      for_each_image(decomposition.grid(), box, [&](const Index3& shift) {
        for (const int rank : decomposition.owners(unshifted(box, shift))) ranks.insert(rank);
      });
    }
  }
  return ranks;
}

Box interior_of(const Grid& grid, const Halo& halo, const Box& block) {
  Box interior = block;
  for (int axis = 0; axis < 3; ++axis) {
    const bool wraps_to_another = grid.periodic[axis] && block.extent(axis) < grid.cells[axis];
    if (block.lo[axis] > 0 || wraps_to_another) interior.lo[axis] += halo.low[axis];
    if (block.hi[axis] < grid.cells[axis] || wraps_to_another) interior.hi[axis] -= halo.high[axis];
  }
  return interior.empty() ? Box{} : interior;
}

}  // namespace

Plan make_plan(const Decomposition& decomposition, const Halo& halo, int rank) {
  const Grid& grid = decomposition.grid();
  const Box block = decomposition.block(rank);
  if (block.empty()) return {};
  Plan plan{block, {}, regions(grid, halo, block, block), interior_of(grid, halo, block)};
  for (const int other : ranks_in_reach(decomposition, halo, block)) {
    if (other == rank) continue;
    const Box theirs = decomposition.block(other);
    plan.neighbors.push_back({other, regions(grid, halo, block, theirs), regions(grid, halo, theirs, block)});
  }
  return plan;
}

Index cells_in(const std::vector<Region>& regions) {
  Index cells = 0;
  for (const Region& region : regions) cells += region.ghosts.volume();
  return cells;
}

}  // namespace halox::detail
