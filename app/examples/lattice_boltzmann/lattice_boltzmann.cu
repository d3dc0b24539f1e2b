// A decaying shear wave by the D3Q19 lattice Boltzmann method, on GPUs with Thrust.
//
// A cell pulls each population from one neighbour. halox is told so, and then sends 5 of the 19 across a face, and 1
// across an edge. The program checks the wave's decay against theory, and its bits against a run on one rank.
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>

#include <cmath>
#include <cstdio>
#include <halox/halox.hpp>
#include <numbers>

namespace {

using halox::Index;
using halox::Index3;

constexpr int populations = 19;
constexpr int steps = 20;
constexpr double relaxation_time = 1;
constexpr double amplitude = 0.01;
constexpr halox::Grid grid{{6, 6, 24}, {true, true, true}};
constexpr double wave_number = 2 * std::numbers::pi / 24;

/// The 27 neighbours in order, less the 8 corners.
constexpr Index3 velocity(int population) {
  for (int n = 0;; ++n) {
    const Index3 c{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
    if (c[0] * c[1] * c[2] == 0 && population-- == 0) return c;
  }
}

constexpr double equilibrium(const Index3& c, double density, const std::array<double, 3>& u) {
  const Index length = c[0] * c[0] + c[1] * c[1] + c[2] * c[2];
  const double weight = length == 0 ? 1.0 / 3 : (length == 1 ? 1.0 / 18 : 1.0 / 36);
  double along = 0;
  for (int axis = 0; axis < 3; ++axis) along += static_cast<double>(c[axis]) * u[axis];
  return weight * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]));
}

/// Streams and collides in one cell. Each population is a whole array, so that neighbouring threads read side by side.
struct Step {
  halox::Box block;
  halox::ArrayShape shape;
  std::array<Index3, populations> velocities;
  const double* in;
  double* out;

  __device__ void operator()(Index number) const {
    const auto [nx, ny, nz] = block.extents();
    const Index cell = shape.offset(block.shifted({number % nx, number / nx % ny, number / nx / ny}).lo);
    const Index cells = shape.box.volume();
    std::array<double, populations> f;
    double density = 0;
    std::array<double, 3> u{};
#pragma unroll
    for (int n = 0; n < populations; ++n) {
      const Index3& c = velocities[n];
      f[n] = in[n * cells + cell - c[0] - c[1] * shape.row_pitch - c[2] * shape.plane_pitch];
      density += f[n];
      for (int axis = 0; axis < 3; ++axis) u[axis] += static_cast<double>(c[axis]) * f[n];
    }
    for (double& part : u) part /= density;
#pragma unroll
    for (int n = 0; n < populations; ++n) {
      out[n * cells + cell] = f[n] + (equilibrium(velocities[n], density, u) - f[n]) / relaxation_time;
    }
  }
};

/// The momentum along x of each cell of the whole grid, or zero where another rank owns it.
std::vector<double> simulate(MPI_Comm comm, bool talks) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  const halox::Decomposition decomposition(grid, ranks);
  const halox::Halo halo = halox::Halo::uniform(1);
  Step step{decomposition.block(rank), halox::ArrayShape::dense(halo.around(decomposition.block(rank))), {}, {}, {}};
  const Index cells = step.shape.box.volume();

  halox::Reads reads;
  thrust::host_vector<double> on_host(populations * cells);
  for (int n = 0; n < populations; ++n) {
    const Index3 c = step.velocities[n] = velocity(n);
    reads.push_back({Index3{-c[0], -c[1], -c[2]}});
    for_each_cell(step.block, [&](const Index3& cell) {
      const double speed = amplitude * std::sin(wave_number * static_cast<double>(cell[2]));
      on_host[n * cells + step.shape.offset(cell)] = equilibrium(c, 1, {speed, 0, 0});
    });
  }
  thrust::device_vector<double> f = on_host;
  thrust::device_vector<double> next = on_host;

  halox::Exchange exchange(comm, {{f, decomposition, halo, "f", halox::Components::planar(populations), reads}},
                           {.memory = halox::Memory::device});
  for (int n = 0; n < steps; ++n) {
    exchange.run({f});
    step.in = f.data().get();
    step.out = next.data().get();
    thrust::for_each_n(thrust::counting_iterator<Index>(0), step.block.volume(), step);
    f.swap(next);
  }
  if (talks) {
    std::printf("%s, %ld bytes a step: %s\n", exchange.path().method.c_str(), exchange.counters().bytes,
                exchange.path().reason.c_str());
  }

  on_host = f;
  std::vector<double> momentum(grid.box().volume());
  for_each_cell(step.block, [&](const Index3& cell) {
    double& sum = momentum[halox::ArrayShape::dense(grid.box()).offset(cell)];
    for (int n = 0; n < populations; ++n) {
      sum += static_cast<double>(step.velocities[n][0]) * on_host[n * cells + step.shape.offset(cell)];
    }
  });
  return momentum;
}

bool is_right(const std::vector<double>& momentum) {
  const double viscosity = (relaxation_time - 0.5) / 3;
  const double theory = std::exp(-viscosity * wave_number * wave_number * steps);
  const double crest = momentum[halox::ArrayShape::dense(grid.box()).offset({0, 0, grid.cells[2] / 4})] / amplitude;
  const bool right = std::abs(crest - theory) < 1e-3 && momentum == simulate(MPI_COMM_SELF, false);
  std::printf("the wave has decayed to %.4f, and by theory to %.4f: %s\n", crest, theory, right ? "right" : "WRONG");
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    halox::prepare();
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::vector<double> momentum = simulate(MPI_COMM_WORLD, rank == 0);
    MPI_Allreduce(MPI_IN_PLACE, momentum.data(), static_cast<int>(momentum.size()), MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    const bool right = rank != 0 || is_right(momentum);
    MPI_Finalize();
    return right ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
    return 1;
  }
}
