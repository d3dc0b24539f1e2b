// C++ containers as they are: libcu++'s mdspan in both layouts, and Kokkos views. It runs on two ranks.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <cuda/std/mdspan>
#include <halox/halox.hpp>

namespace {

using halox::Index;
using halox::Index3;

/// `u(i, j, k, n)` has 6 x 5 x 4 cells with their ghosts, and 3 components.
template <class Array>
void check(const char* name, Array u) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const halox::Decomposition cells({{4, 6, 2}, {true, true, true}}, Index3{1, 2, 1});
  const halox::Box block = cells.block(rank);
  const auto for_each_element = [&](auto visit) {
    for_each_cell(halox::Box{{}, {6, 5, 4}}, [&](const Index3& at) {
      const Index3 cell = block.shifted({at[0] - 1, at[1] - 1, at[2] - 1}).lo;
      const Index number = (cell[0] + 4) % 4 + 4 * ((cell[1] + 6) % 6) + 24 * ((cell[2] + 2) % 2);
      for (Index n = 0; n < 3; ++n) {
        visit(u(at[0], at[1], at[2], n), static_cast<double>(3 * number + n), block.contains(cell));
      }
    });
  };
  for_each_element([](double& element, double value, bool is_owned) { element = is_owned ? value : -1; });
  halox::Exchange(MPI_COMM_WORLD, {{u, cells, halox::Halo::uniform(1), "u", halox::Components::along(-1)}}).run({u});
  for_each_element([](double element, double value, bool /*is_owned*/) {
    if (element != value) MPI_Abort(MPI_COMM_WORLD, 1);
  });
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) std::printf("%s passed\n", name);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  std::vector<double> cells(Index{6} * 5 * 4 * 3);
  using Extents = cuda::std::dextents<Index, 4>;
  check("layout_right", cuda::std::mdspan<double, Extents>(cells.data(), 6, 5, 4, 3));
  check("layout_left", cuda::std::mdspan<double, Extents, cuda::std::layout_left>(cells.data(), 6, 5, 4, 3));
  Kokkos::initialize();
  check("LayoutRight", Kokkos::View<double****, Kokkos::LayoutRight, Kokkos::HostSpace>("u", 6, 5, 4, 3));
  check("LayoutLeft", Kokkos::View<double****, Kokkos::LayoutLeft, Kokkos::HostSpace>("u", 6, 5, 4, 3));
  Kokkos::finalize();
  MPI_Finalize();
}
