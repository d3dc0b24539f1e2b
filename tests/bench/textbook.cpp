// The textbook solver that halox is measured against: two arrays, the plain loop, ranks split along the last axis,
// and hand-packed Isend and Irecv every step. Built with -O3 -march=native. It shares no code with halox.
//
//   textbook AXES CELLS RADIUS STEPS fixed|periodic      prints the rate in GLUP/s
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace {

/// x, y and the split axis z. A grid with two axes has no y.
struct Block {
  long nx, ny, nz;
  long ghosts;
  long y_ghosts;

  [[nodiscard]] long row() const { return nx + 2 * ghosts; }
  [[nodiscard]] long plane() const { return row() * (ny + 2 * y_ghosts); }
  [[nodiscard]] long at(long i, long j, long k) const {
    return (i + ghosts) + (j + y_ghosts) * row() + (k + ghosts) * plane();
  }
};

template <int Axes, int Radius>
void sweep(const Block& block, const double* __restrict u, double* __restrict next) {
  constexpr std::array<double, 4> weights{0.1, -0.01, 0.002, -0.0001};
  double centre = 1;
  for (int m = 0; m < Radius; ++m) centre -= 2 * Axes * weights[m];
  const long row = block.row();
  const long plane = block.plane();
  for (long k = 0; k < block.nz; ++k) {
    for (long j = 0; j < block.ny; ++j) {
      const long first = block.at(0, j, k);
      for (long c = first; c < first + block.nx; ++c) {
        double sum = centre * u[c];
        for (int m = 1; m <= Radius; ++m) {
          double ring = u[c - m] + u[c + m] + u[c - m * plane] + u[c + m * plane];
          if (Axes == 3) ring += u[c - m * row] + u[c + m * row];
          sum += weights[m - 1] * ring;
        }
        next[c] = sum;
      }
    }
  }
}

class HandPackedExchange {
 public:
  HandPackedExchange(const Block& block, bool periodic, int rank, int ranks) : block_(block), periodic_(periodic) {
    neighbors_[0] = periodic || rank > 0 ? (rank + ranks - 1) % ranks : MPI_PROC_NULL;
    neighbors_[1] = periodic || rank < ranks - 1 ? (rank + 1) % ranks : MPI_PROC_NULL;
    for (auto* buffers : {&out_, &in_}) buffers->fill(std::vector<double>(block.nx * block.ny * block.ghosts));
  }

  void run(double* u) {
    const int count = static_cast<int>(out_[0].size());
    std::array<MPI_Request, 4> requests{};
    for (const int side : {0, 1})
      MPI_Irecv(in_[side].data(), count, MPI_DOUBLE, neighbors_[side], 1 - side, MPI_COMM_WORLD, &requests[side]);
    for (const int side : {0, 1}) {
      for_each_row(side, side == 0 ? 0 : block_.nz - block_.ghosts,
                   [&](long cell, long packed) { std::copy_n(u + cell, block_.nx, &out_[side][packed]); });
      MPI_Isend(out_[side].data(), count, MPI_DOUBLE, neighbors_[side], side, MPI_COMM_WORLD, &requests[2 + side]);
    }
    if (periodic_) wrap_unsplit_axes(u);
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
    for (const int side : {0, 1}) {
      for_each_row(side, side == 0 ? -block_.ghosts : block_.nz,
                   [&](long cell, long packed) { std::copy_n(&in_[side][packed], block_.nx, u + cell); });
    }
  }

 private:
  template <class Copy>
  void for_each_row(int side, long first_plane, Copy copy) const {
    if (neighbors_[side] == MPI_PROC_NULL) return;
    for (long k = 0; k < block_.ghosts; ++k) {
      for (long j = 0; j < block_.ny; ++j) copy(block_.at(0, j, first_plane + k), (k * block_.ny + j) * block_.nx);
    }
  }

  void wrap_unsplit_axes(double* u) const {
    const Block& b = block_;
    for (long k = 0; k < b.nz; ++k) {
      for (long m = 1; m <= b.ghosts; ++m) {
        for (long j = 0; j < b.ny; ++j) {
          u[b.at(-m, j, k)] = u[b.at(b.nx - m, j, k)];
          u[b.at(b.nx - 1 + m, j, k)] = u[b.at(m - 1, j, k)];
        }
      }
      for (long m = 1; m <= b.y_ghosts; ++m) {
        std::copy_n(u + b.at(0, b.ny - m, k), b.nx, u + b.at(0, -m, k));
        std::copy_n(u + b.at(0, m - 1, k), b.nx, u + b.at(0, b.ny - 1 + m, k));
      }
    }
  }

  Block block_;
  bool periodic_;
  std::array<int, 2> neighbors_{};
  std::array<std::vector<double>, 2> out_;
  std::array<std::vector<double>, 2> in_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 5) {
    std::fputs("usage: textbook AXES CELLS RADIUS STEPS fixed|periodic\n", stderr);
    return 2;
  }
  const long axes = std::stol(arguments[0]);
  const long cells = std::stol(arguments[1]);
  const long radius = std::stol(arguments[2]);
  const long steps = std::stol(arguments[3]);

  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Block block{cells, axes == 3 ? cells : 1, cells / ranks, radius, axes == 3 ? radius : 0};
  std::vector<double> u(block.plane() * (block.nz + 2 * radius));
  for (std::size_t n = 0; n < u.size(); ++n) u[n] = 1 + static_cast<double>(n % 1000) * 1e-3;
  std::vector<double> next = u;
  HandPackedExchange exchange(block, arguments[4] == "periodic", rank, ranks);
  const auto kernel = axes == 2 ? sweep<2, 1> : (radius == 1 ? sweep<3, 1> : sweep<3, 4>);

  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (long step = 0; step < steps; ++step) {
    exchange.run(u.data());
    kernel(block, u.data(), next.data());
    u.swap(next);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const auto updates = static_cast<double>(block.nx * block.ny * block.nz * ranks * steps);
  if (rank == 0) std::printf("%.4f\n", updates / (MPI_Wtime() - start) * 1e-9);
  MPI_Finalize();
  return std::isfinite(u[block.at(0, 0, 0)]) ? 0 : 1;
}
