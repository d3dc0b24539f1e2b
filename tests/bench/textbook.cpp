// The textbook solver that halox is measured against: two arrays, the plain loop, ranks split along the last axis,
// and hand-packed Isend and Irecv every step. Built with -O3 -march=native. It shares no code with halox.
//
//   textbook KERNEL AXES CELLS RADIUS STEPS fixed|periodic      prints the rate in GLUP/s
//
// KERNEL is heat, source, wave, flux or box; single or acoustic, which are heat and wave in single precision; or
// exchange, which prints the microseconds of the exchange alone with CELLS^3 cells on each rank.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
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

enum class Kernel { heat, source, wave, flux, box };

/// `other` is the source, the squared speed, or the diffusivity.
template <class T, Kernel Kind, int Axes, int Radius>
void sweep(const Block& block, const T* __restrict u, T* __restrict next, const T* __restrict other) {
  constexpr std::array<T, 4> weights{0.1, -0.01, 0.002, -0.0001};
  T centre = Kind == Kernel::wave ? 0 : 1;
  for (int m = 0; m < Radius; ++m) centre -= 2 * Axes * weights[m];
  const long row = block.row();
  const long plane = block.plane();
  const auto star = [&](long c) {
    T sum = centre * u[c];
    for (int m = 1; m <= Radius; ++m) {
      T ring = u[c - m] + u[c + m] + u[c - m * plane] + u[c + m * plane];
      if (Axes == 3) ring += u[c - m * row] + u[c + m * row];
      sum += weights[m - 1] * ring;
    }
    return sum;
  };
  const auto flux = [&](long c, long d) {
    return other[c] * other[c + d] / (other[c] + other[c + d]) * (u[c + d] - u[c]);
  };
  const auto three = [&](long c, T weight) {
    return weight * u[c - 1] + (weight + T(1e-4)) * u[c] + (weight - T(1e-4)) * u[c + 1];
  };
  const auto nine = [&](long c, T weight) {
    return three(c - row, weight - T(1e-3)) + three(c, weight) + three(c + row, weight + T(1e-3));
  };

  for (long k = 0; k < block.nz; ++k) {
    for (long j = 0; j < block.ny; ++j) {
      const long first = block.at(0, j, k);
      for (long c = first; c < first + block.nx; ++c) {
        if (Kind == Kernel::heat) next[c] = star(c);
        if (Kind == Kernel::source) next[c] = star(c) + other[c];
        if (Kind == Kernel::wave) next[c] = 2 * u[c] - next[c] + other[c] * star(c);
        if (Kind == Kernel::flux) {
          next[c] = u[c] + T(0.1) * (flux(c, -1) + flux(c, 1) + flux(c, -row) + flux(c, row) + flux(c, -plane) +
                                     flux(c, plane));
        }
        if (Kind == Kernel::box) next[c] = nine(c - plane, 0.027) + nine(c, 0.037) + nine(c + plane, 0.047);
      }
    }
  }
}

template <class T>
class HandPackedExchange {
 public:
  HandPackedExchange(const Block& block, bool periodic, int rank, int ranks) : block_(block), periodic_(periodic) {
    neighbors_[0] = periodic || rank > 0 ? (rank + ranks - 1) % ranks : MPI_PROC_NULL;
    neighbors_[1] = periodic || rank < ranks - 1 ? (rank + 1) % ranks : MPI_PROC_NULL;
    for (auto* buffers : {&out_, &in_}) buffers->fill(std::vector<T>(block.nx * block.ny * block.ghosts));
  }

  void run(T* u) {
    const int count = static_cast<int>(out_[0].size() * sizeof(T));
    std::array<MPI_Request, 4> requests{};
    for (const int side : {0, 1}) {
      MPI_Irecv(in_[side].data(), count, MPI_BYTE, neighbors_[side], 1 - side, MPI_COMM_WORLD, &requests[side]);
    }
    for (const int side : {0, 1}) {
      for_each_row(side, side == 0 ? 0 : block_.nz - block_.ghosts,
                   [&](long cell, long packed) { std::copy_n(u + cell, block_.nx, &out_[side][packed]); });
      MPI_Isend(out_[side].data(), count, MPI_BYTE, neighbors_[side], side, MPI_COMM_WORLD, &requests[2 + side]);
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

  void wrap_unsplit_axes(T* u) const {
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
  std::array<std::vector<T>, 2> out_;
  std::array<std::vector<T>, 2> in_;
};

template <class T>
using Sweep = void (*)(const Block&, const T*, T*, const T*);

/// Seconds a step. A null sweep leaves the exchange alone.
template <class T>
double time_steps(const Block& block, Sweep<T> sweep, bool has_other, long steps, bool periodic, int rank, int ranks) {
  std::vector<T> u(block.plane() * (block.nz + 2 * block.ghosts));
  for (std::size_t n = 0; n < u.size(); ++n) u[n] = 1 + static_cast<T>(n % 1000) / 1000;
  std::vector<T> next = u;
  const std::vector<T> other = has_other ? u : std::vector<T>{};
  HandPackedExchange<T> exchange(block, periodic, rank, ranks);
  exchange.run(u.data());

  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (long step = 0; step < steps; ++step) {
    exchange.run(u.data());
    if (sweep == nullptr) continue;
    sweep(block, u.data(), next.data(), other.data());
    u.swap(next);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return (MPI_Wtime() - start) / static_cast<double>(steps);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::map<std::string, Sweep<double>> sweeps{
      {"heat 3 1", sweep<double, Kernel::heat, 3, 1>}, {"heat 2 1", sweep<double, Kernel::heat, 2, 1>},
      {"heat 3 4", sweep<double, Kernel::heat, 3, 4>}, {"source 3 1", sweep<double, Kernel::source, 3, 1>},
      {"wave 3 4", sweep<double, Kernel::wave, 3, 4>}, {"flux 3 1", sweep<double, Kernel::flux, 3, 1>},
      {"box 3 1", sweep<double, Kernel::box, 3, 1>},   {"exchange 3 1", nullptr}};
  const std::map<std::string, Sweep<float>> single_sweeps{{"single 3 1", sweep<float, Kernel::heat, 3, 1>},
                                                          {"acoustic 3 4", sweep<float, Kernel::wave, 3, 4>}};
  const std::string key = arguments.size() == 6 ? arguments[0] + " " + arguments[1] + " " + arguments[3] : "";
  if (!sweeps.contains(key) && !single_sweeps.contains(key)) {
    std::fputs("usage: textbook KERNEL AXES CELLS RADIUS STEPS fixed|periodic, as in compare.py\n", stderr);
    return 2;
  }
  const std::string& kernel = arguments[0];
  const bool flat = arguments[1] == "2";
  const long cells = std::stol(arguments[2]);
  const long radius = std::stol(arguments[3]);
  const long steps = std::stol(arguments[4]);
  const bool periodic = arguments[5] == "periodic";

  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Block block{cells, flat ? 1 : cells, kernel == "exchange" ? cells : cells / ranks, radius, flat ? 0 : radius};
  const bool has_other = kernel == "source" || kernel == "wave" || kernel == "acoustic" || kernel == "flux";
  const double seconds = sweeps.contains(key)
                             ? time_steps(block, sweeps.at(key), has_other, steps, periodic, rank, ranks)
                             : time_steps(block, single_sweeps.at(key), has_other, steps, periodic, rank, ranks);
  const auto updates = static_cast<double>(block.nx * block.ny * block.nz * ranks);
  if (rank == 0) std::printf("%.4f\n", kernel == "exchange" ? seconds * 1e6 : updates / seconds * 1e-9);
  MPI_Finalize();
}
