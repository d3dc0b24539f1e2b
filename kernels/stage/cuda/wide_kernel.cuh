// A prebuilt star of radius 2 or more on a GPU. It reads so many cells that the loads themselves would limit it, so
// each thread marches with 16 bytes of cells side by side, and every load serves them all.
#pragma once

#include "kernels/stage/cuda/sweep_kernel.cuh"

namespace halox::kernels {

/// Three such blocks leave a thread 168 registers.
constexpr int max_wide_threads = 128;

template <class Formula>
constexpr bool is_wide = Formula::is_star && Formula::radius > 1 && Formula::axes > 1;

/// All that a formula reads for the cells of one vector.
template <class T, int Radius>
struct VectorStar {
  using Vector = portable::Vector<T>;
  static constexpr int beside = divide_up(Radius, Vector::width);

  std::array<Vector, 2 * beside + 1> along_x;
  std::array<Vector, 2 * Radius + 1> along_y;
  std::array<Vector, 2 * Radius + 1> along_z;
  Vector terms;
  Vector earlier_level;
};

/// The window that a formula sees: cell number `Cell` of the vector.
template <class T, class Formula, int Cell>
struct VectorCells : ScalarCells<T> {
  using Star = VectorStar<T, Formula::radius>;

  const Star& star;

  [[nodiscard]] __device__ T term() const { return star.terms.cells[Cell]; }
  [[nodiscard]] __device__ T previous() const { return star.earlier_level.cells[Cell]; }

  template <int Dx, int Dy, int Dz>
  [[nodiscard]] __device__ T at() const {
    if constexpr (Dy != 0 || Dz != 0) {
      return (Dz != 0 || Formula::axes == 2 ? star.along_z : star.along_y)[Formula::radius + Dy + Dz].cells[Cell];
    } else {
      constexpr int width = Star::Vector::width;
      constexpr int x = Star::beside * width + Cell + Dx;
      return star.along_x[x / width].cells[x % width];
    }
  }
};

template <class T, class Formula>
__device__ __forceinline__ void march_with_vectors(const Pass<T>& pass, const portable::ThreadColumn& own) {
  using Star = VectorStar<T, Formula::radius>;
  using Vector = typename Star::Vector;
  constexpr int radius = Formula::radius;
  const Index row_pitch = pass.shape.row_pitch;
  const Index plane_pitch = pass.shape.plane_pitch;
  const Index first = own.x + own.y * row_pitch + own.z * plane_pitch;
  const T* in = pass.in + first;
  const T* term = pass.term + first;
  T* out = pass.out + first;
  const bool is_whole = own.first_cell == 0 && own.end_cell == Vector::width;

  Star star;
  for (T& value : star.terms.cells) value = pass.weights.constant_term;
  for (int z = -radius; z < radius; ++z) star.along_z[radius + z + 1] = portable::load_vector(in + z * plane_pitch);
  const auto take_plane = [&] {
    for (int z = 0; z < 2 * radius; ++z) star.along_z[z] = star.along_z[z + 1];
    star.along_z.back() = portable::load_vector(in + radius * plane_pitch);
    Vector& stored = *reinterpret_cast<Vector*>(out);
    if (Formula::has_two_levels) star.earlier_level = stored;
    if (pass.term != nullptr) star.terms = portable::load_vector(term);
    for (int x = -Star::beside; x <= Star::beside; ++x) {
      star.along_x[Star::beside + x] = x == 0 ? star.along_z[radius] : portable::load_vector(in + x * Vector::width);
    }
    for (int y = 1; y <= radius && Formula::axes == 3; ++y) {
      star.along_y[radius - y] = portable::load_vector(in - y * row_pitch);
      star.along_y[radius + y] = portable::load_vector(in + y * row_pitch);
    }

    Vector results;
    unroll<Vector::width>([&](auto each) {
      constexpr int cell = decltype(each)::value;
      results.cells[cell] = Formula::update(pass.weights, VectorCells<T, Formula, cell>{{}, star});
    });
    portable::store_vector(results, is_whole, own.first_cell, own.end_cell, stored);
    in += plane_pitch;
    term += plane_pitch;
    out += plane_pitch;
  };
  // The column slides through the registers by moves, but only once in each turn.
  constexpr int planes_in_a_turn = radius + 1;
#pragma unroll 1
  for (int left = own.end_z - own.z; left > 0; left -= planes_in_a_turn) {
#pragma unroll
    for (int n = 0; n < planes_in_a_turn; ++n) {
      if (n == left) return;
      take_plane();
    }
  }
}

template <class T, class Formula>
__global__ void __launch_bounds__(max_wide_threads, 3) wide_sweep(const __grid_constant__ SweepArguments<T> arguments) {
  const Pass<T>& pass = arguments.pass;
  T* const outputs[] = {pass.out};  // NOLINT(*-c-arrays)
  portable::with_column<portable::Vector<T>::width>(
      arguments.launch, pass.shape.row_pitch, pass.shape.plane_pitch, outputs,
      [&](const portable::ThreadColumn& own) { march_with_vectors<T, Formula>(pass, own); });
}

}  // namespace halox::kernels
