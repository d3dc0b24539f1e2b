#include "app/model/exchange_shape.hpp"

#include <fmt/format.h>

#include "app/common/failure.hpp"
#include "app/common/limits.hpp"
#include "app/common/numbers.hpp"
#include "app/common/words.hpp"
#include "app/model/domain.hpp"

namespace halox::app {

ExchangeShape ExchangeShape::with_block(std::string_view text) const {
  const auto refuse = [&](const std::string& fault) {
    throw bad_input(fmt::format("--edges {}: {}", in_quotes(text), fault));
  };
  std::string plain = lower_case(text);
  std::erase(plain, ' ');
  std::vector<std::string> extents = split(plain, 'x');
  if (extents.size() > 3) refuse("a block has up to three axes, as in 128x128x8");
  if (extents.size() == 1) extents.assign(3, plain);

  ExchangeShape shape = *this;
  shape.block = {1, 1, 1};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const double cells = parse_number(extents[axis]).value_or(0);
    if (cells < 1 || cells > limits::bench_block || cells != std::floor(cells)) {
      refuse("give a cube's edge or a block's extents in whole cells, as in 64,128x128x8");
    }
    shape.block[axis] = static_cast<Index>(cells);
  }
  shape.axes = shape.block[2] > 1 || shape.block == Index3{1, 1, 1} ? 3 : shape.block[1] > 1 ? 2 : 1;

  const Box own{{}, shape.block};
  if (cells_in(own) > limits::bench_block) refuse("a block holds up to 2^30 cells, as a cube of edge 1024 does");
  if (const double ratio = cells_in(shape.halo().around(own)) / cells_in(own); ratio > limits::bench_halo_ratio) {
    refuse(fmt::format("the halo would be {:.0f} times the size of the block; lower --width", ratio));
  }
  return shape;
}

ExchangeShape ExchangeShape::split_as(const Index3& parts, int ranks) const {
  ExchangeShape shape = *this;
  if (parts != process_grid_for_weak_scaling(axes, ranks)) shape.process_grid = parts;
  return shape;
}

Halo ExchangeShape::halo() const {
  Halo halo = Halo::uniform(width, axes);
  halo.corners = corners;
  return halo;
}

Decomposition ExchangeShape::decomposition(int ranks) const {
  const Index3 parts = process_grid.value_or(process_grid_for_weak_scaling(axes, ranks));
  return {Grid{{block[0] * parts[0], block[1] * parts[1], block[2] * parts[2]}, {true, axes > 1, axes > 2}}, parts};
}

std::string ExchangeShape::text() const {
  return fmt::format("{}{} {} a rank, periodic, {} {} wide{}", fields > 1 ? fmt::format("{} fields of ", fields) : "",
                     is_cube() ? fmt::format("{}^3", block[0]) : extents_text(block, axes),
                     precision == Precision::single ? "floats" : "doubles", corners ? "faces and corners" : "faces",
                     width == 1 ? "one cell" : counted(width, "cell"),
                     process_grid ? ", split as " + extents_text(*process_grid, axes) : "");
}

}  // namespace halox::app
