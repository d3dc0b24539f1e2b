#include "comm/plan/plan.hpp"

#include <functional>
#include <map>

#include "comm/plan/box_tree.hpp"
#include "comm/plan/periodic_images.hpp"

namespace halox::detail {
namespace {

/// Gives a block's ghosts as boxes that do not overlap.
using GhostsOf = std::function<std::vector<Box>(const Box& block)>;

std::vector<Box> ghosts_in_halo(const Halo& halo, const Box& block) {
  const Box outer = halo.around(block);
  if (halo.corners) return shell(outer, block);
  std::vector<Box> faces;
  for (int axis = 2; axis >= 0; --axis) {
    for (const Box& face : shell(block.with_range(axis, outer.lo[axis], outer.hi[axis]), block)) faces.push_back(face);
  }
  return faces;
}

/// The block, shifted by each offset, less the block itself and what earlier offsets have reached.
std::vector<Box> ghosts_at_offsets(std::span<const Index3> offsets, const Box& block) {
  std::vector<Box> taken{block};
  for (const Index3& offset : offsets) {
    std::vector<Box> left{block.shifted(offset)};
    for (const Box& earlier : taken) {
      for (const Box& box : std::exchange(left, {})) {
        for (const Box& rest : shell(box, box.intersect(earlier))) left.push_back(rest);
      }
    }
    taken.insert(taken.end(), left.begin(), left.end());
  }
  return {taken.begin() + 1, taken.end()};
}

Plan plan_of_ghosts(const Neighborhood& near, const GhostsOf& ghosts_of) {
  std::vector<Block> own;
  std::ranges::copy_if(near.blocks, std::back_inserter(own),
                       [&](const Block& block) { return block.rank == near.rank; });
  BoxTree of_all(boxes_of(near.blocks));
  BoxTree of_own(boxes_of(own));
  Plan plan;
  std::map<int, Neighbor> neighbors;
  for (const Block& receiver : near.blocks) {
    // Another rank's block matters only for what it gets from this rank.
    const bool is_own = receiver.rank == near.rank;
    const auto add_regions = [&](const Box& wanted, const Index3& shift) {
      for (const int n : (is_own ? of_all : of_own).find(wanted)) {
        const Block& owner = (is_own ? near.blocks : own)[n];
        std::vector<Region>& regions = !is_own                   ? neighbors[receiver.rank].sends
                                       : owner.rank == near.rank ? plan.local
                                                                 : neighbors[owner.rank].receives;
        const Box owned = wanted.intersect(owner.box);
        regions.push_back({owned, owned.shifted(shift), owner.number, receiver.number});
      }
    };
    for (const Box& ghosts : ghosts_of(receiver.box)) {
      for_each_image(near.grid, ghosts, [&](const Index3& shift) { add_regions(unshifted(ghosts, shift), shift); });
    }
  }
  for (auto& [rank, neighbor] : neighbors) plan.neighbors.emplace_back(std::move(neighbor)).rank = rank;
  return plan;
}

}  // namespace

Plan make_plan(const Neighborhood& near, const Halo& halo) {
  return plan_of_ghosts(near, std::bind_front(ghosts_in_halo, halo));
}

Plan make_plan(const Decomposition& decomposition, const Halo& halo, int rank) {
  return make_plan(neighborhood_in(decomposition, halo, rank), halo);
}

Plan make_plan(const Neighborhood& near, std::span<const Index3> offsets) {
  return plan_of_ghosts(near, std::bind_front(ghosts_at_offsets, offsets));
}

std::vector<Box> interiors_of(std::span<const Box> blocks, const Halo& halo, std::span<const Region> from_other_ranks) {
  std::vector<Box> interiors(blocks.begin(), blocks.end());
  // Faces come first, since a side that one has taken off also clears the edges and corners beside it.
  for (const bool faces : {true, false}) {
    for (const Region& region : from_other_ranks) {
      const Box& block = blocks[region.ghost_block];
      Box& interior = interiors[region.ghost_block];
      const Index3 common = region.ghosts.intersect(block).extents();
      if ((std::ranges::count(common, 0) == 1) != faces) continue;
      if (!faces && halo.around(interior).intersect(region.ghosts).empty()) continue;
      const auto axis = std::ranges::find(common, 0) - common.begin();
      if (region.ghosts.lo[axis] < block.lo[axis]) {
        interior.lo[axis] = block.lo[axis] + halo.low[axis];
      } else {
        interior.hi[axis] = block.hi[axis] - halo.high[axis];
      }
    }
  }
  std::ranges::replace_if(interiors, &Box::empty, Box{});
  return interiors;
}

Index cells_in(const std::vector<Region>& regions) {
  Index cells = 0;
  for (const Region& region : regions) cells += region.ghosts.volume();
  return cells;
}

}  // namespace halox::detail
