// The exchange of some code, without its equation: equal blocks of a periodic grid.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

struct ExchangeShape {
  Index3 block{1, 1, 1};
  int axes = 3;
  int fields = 1;
  int width = 1;
  bool corners = false;
  Precision precision = Precision::double_;
  std::optional<Index3> process_grid{};  ///< Only where it is not the usual one for its ranks.

  /// From "64" for a cube, "128x128x8" or "512x512". An extent of 1 at the end is no axis. Throws bad input.
  [[nodiscard]] ExchangeShape with_block(std::string_view text) const;

  [[nodiscard]] ExchangeShape split_as(const Index3& parts, int ranks) const;

  [[nodiscard]] bool is_cube() const { return axes == 3 && block[0] == block[1] && block[1] == block[2]; }
  [[nodiscard]] Halo halo() const;
  [[nodiscard]] Decomposition decomposition(int ranks) const;
  /// "16^3 doubles a rank, periodic, faces one cell wide". No two shapes have the same.
  [[nodiscard]] std::string text() const;

  friend bool operator==(const ExchangeShape&, const ExchangeShape&) = default;
};

}  // namespace halox::app
