// Prints the microseconds of one exchange in each of 51 batches, for tests/bench/bindings.py.
#include <cstdio>
#include <halox/halox.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const halox::Decomposition decomposition({{16, 16, 32}, {true, true, true}}, halox::Index3{1, 1, 2});
  const halox::Halo halo{{1, 1, 1}, {1, 1, 1}, false};
  static std::array<double, std::size_t{18} * 18 * 18> cells;
  const halox::View<double> u{cells.data(), halox::ArrayShape::dense(halo.around(decomposition.block(rank)))};
  {
    halox::Exchange exchange(MPI_COMM_WORLD, decomposition, halo, {u});
    std::array<double, 51> times{};
    for (double& time : times) {
      const double begin = MPI_Wtime();
      for (int n = 0; n < 1000; ++n) exchange.run({u});
      time = (MPI_Wtime() - begin) * 1e3;
    }
    for (std::size_t n = 0; rank == 0 && n < times.size(); ++n) std::printf("%g\n", times[n]);
  }
  MPI_Finalize();
}
