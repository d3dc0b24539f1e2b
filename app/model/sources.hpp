// Point sources, by the cell that they add to.
#pragma once

#include "app/common/mesh.hpp"
#include "app/input/settings.hpp"

namespace halox::app {

/// All the sources of one field in one cell. Their sum is added, so their order cannot change a bit.
struct PointSource {
  std::size_t field = 0;
  Index3 cell{};
  std::vector<SourceSettings> parts{};

  /// After step `step`, counted from 0. Past its end, a series adds nothing. Throws bad input unless it is finite.
  [[nodiscard]] double amount(const Mesh& mesh, Index step, double time, Precision precision) const;
};

std::vector<PointSource> by_cell(const std::vector<SourceSettings>& sources);

}  // namespace halox::app
