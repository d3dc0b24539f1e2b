#include "comm/platform/cart.hpp"

namespace halox::detail {

Cart::Cart(MPI_Comm comm, int axes) {
  require_running_mpi(comm);
  int topology = MPI_UNDEFINED;
  check(MPI_Topo_test(comm, &topology), "MPI_Topo_test");
  if (topology != MPI_CART) {
    throw UsageError("the communicator is not Cartesian; make it with MPI_Cart_create, or say where each block starts");
  }
  int dimensions = 0;
  check(MPI_Cartdim_get(comm, &dimensions), "MPI_Cartdim_get");
  if (dimensions > axes) {
    throw UsageError("the Cartesian communicator has " + std::to_string(dimensions) +
                     " dimensions, and the grid only " + std::to_string(axes) + "; give it one for each axis");
  }
  std::array<int, 3> ranks{};
  std::array<int, 3> periods{};
  std::array<int, 3> mine{};
  check(MPI_Cart_get(comm, dimensions, ranks.data(), periods.data(), mine.data()), "MPI_Cart_get");
  for (int axis = 0; axis < dimensions; ++axis) {
    parts[axis] = ranks[axis];
    periodic[axis] = periods[axis] != 0;
  }
}

// MPI numbers the ranks with the last dimension fastest.
Index3 Cart::place_of(int rank) const {
  return {rank / parts[2] / parts[1], rank / parts[2] % parts[1], rank % parts[2]};
}
int Cart::rank_at(const Index3& place) const {
  return static_cast<int>((place[0] * parts[1] + place[1]) * parts[2] + place[2]);
}

}  // namespace halox::detail
