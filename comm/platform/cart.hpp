// The topology of a communicator from MPI_Cart_create.
#pragma once

#include "comm/platform/mpi.hpp"
#include "halox/index.hpp"

namespace halox::detail {

/// Axes beyond the communicator's dimensions are undivided, and not periodic.
class Cart {
 public:
  /// Throws UsageError unless `comm` is Cartesian, with up to `axes` dimensions.
  Cart(MPI_Comm comm, int axes);

  [[nodiscard]] Index3 place_of(int rank) const;
  [[nodiscard]] int rank_at(const Index3& place) const;

  Index3 parts{1, 1, 1};
  std::array<bool, 3> periodic{};
};

}  // namespace halox::detail
