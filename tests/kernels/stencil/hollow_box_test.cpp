#include <gtest/gtest.h>

#include "kernels/stencil/backend.hpp"
#include "tests/support/random.hpp"

namespace halox::kernels {
namespace {

TEST(HollowBox, ComputesOnceEachCellThatOneOfItsBoxesNeedsAndNoOther) {
  tests::Random random(1);
  for (int draw = 0; draw < 60; ++draw) {
    Geometry geometry{.cells = {12, 12, 12}, .reach = {}};
    HollowBox cells{{{0, 1, 4}, {9, 10, 12}}};
    for (int axis = 0; axis < 3; ++axis) {
      geometry.boundaries[axis].fill(random.coin() ? BoundaryKind::fixed : BoundaryKind::periodic);
      geometry.reach.low[axis] = random.between(0, 2);
      geometry.reach.high[axis] = random.between(0, 2);
      cells.hole.lo[axis] = cells.box.lo[axis] + random.between(0, 2);
      cells.hole.hi[axis] = cells.box.hi[axis] - random.between(0, 2);
    }
    const auto steps = static_cast<int>(random.between(0, 2));
    const std::vector<Box> now = cells.boxes();
    const std::vector<Box> earlier = cells.computed(geometry, steps).boxes();
    Index wrong = 0;
    for_each_cell(geometry.halo(steps).around(cells.box), [&](const Index3& cell) {
      const auto needs_it = [&](const Box& box) { return geometry.computed(box, steps).contains(cell); };
      const auto holds_it = [&](const Box& box) { return box.contains(cell); };
      if (std::ranges::count_if(earlier, holds_it) != (std::ranges::any_of(now, needs_it) ? 1 : 0)) ++wrong;
    });
    EXPECT_EQ(wrong, 0) << "in draw " << draw;
  }
}

}  // namespace
}  // namespace halox::kernels
