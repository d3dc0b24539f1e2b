// A prebuilt star of radius 1, in the same fused loop as a generated one.
#pragma once

#include "kernels/stage/cuda/sweep_kernel.cuh"
#include "kernels/stage/formulas/gpu_fused_loop.hpp"

namespace halox::kernels {

template <class T>
struct FusedArguments {
  Pass<T> pass;
  portable::FusedLaunch<T> launch;
};

template <class Formula>
constexpr bool has_faces = std::is_same_v<Formula, Flux<Formula::axes>>;

/// What a formula reads beside the field, for the cells of one vector.
template <class T, class Formula>
struct VectorCoefficients {
  using Vector = portable::Vector<T>;

  Vector terms;
  std::array<std::array<Vector, 2>, Formula::axes> faces{};  ///< By axis and side.

  __device__ VectorCoefficients(const Pass<T>& pass, Index here, bool has_terms) {
    for (T& term : terms.cells) term = pass.weights.constant_term;
    if (has_terms) terms = portable::load_vector(pass.term + here);
    if constexpr (has_faces<Formula>) {
      unroll<Formula::axes>([&](auto each) {
        constexpr int axis = decltype(each)::value;
        const T* const low = pass.faces[axis] + here;
        faces[axis][0] = portable::load_vector(low);
        if constexpr (axis > 0) faces[axis][1] = portable::load_vector(low + stride_along<Formula, axis>(pass.shape));
      });
      for (int cell = 1; cell < Vector::width; ++cell) faces[0][1].cells[cell - 1] = faces[0][0].cells[cell];
      faces[0][1].cells[Vector::width - 1] = portable::load(pass.faces[0] + here + Vector::width);
    }
  }
};

/// The window that a formula sees, all in registers.
template <class T, class Formula, class Star>
struct StarCells : ScalarCells<T> {
  const Star& star;

  [[nodiscard]] __device__ T term() const { return star.coefficients.terms.cells[star.cell]; }

  template <int Axis, int Side>
  [[nodiscard]] __device__ T face() const {
    return star.coefficients.faces[Axis][Side].cells[star.cell];
  }

  template <int Dx, int Dy, int Dz>
  [[nodiscard]] __device__ T at() const {
    return Formula::axes == 2 ? star.template at<0, Dx, 0, Dy>() : star.template at<0, Dx, Dy, Dz>();
  }
};

template <class T, class Formula>
using MarchOf =
    portable::FusedMarch<Formula::axes, 1,
                         portable::most_fused_steps(Formula::axes, 1, has_faces<Formula> ? Formula::axes : 1), T>;

/// `HasConstantTerm` spares a light formula the test for a table of terms.
template <class T, class Formula, bool HasConstantTerm>
__global__ void __launch_bounds__(MarchOf<T, Formula>::threads, 1)
    fused_sweeps(const __grid_constant__ FusedArguments<T> arguments) {
  const Pass<T>& pass = arguments.pass;
  const T* const inputs[] = {pass.in};  // NOLINT(*-c-arrays)
  T* const outputs[] = {pass.out};      // NOLINT(*-c-arrays)
  const auto update = [&]<class Star>(const Star& star, long, long, long, long, int, T* result) {
    *result = Formula::update(pass.weights, StarCells<T, Formula, Star>{{}, star});
  };
  const auto coefficients = [&](long here) {
    return VectorCoefficients<T, Formula>(pass, here, !HasConstantTerm && pass.term != nullptr);
  };
  const ArrayShape& shape = pass.shape;
  MarchOf<T, Formula>(arguments.launch, shape.row_pitch, shape.plane_pitch, inputs, outputs).run(update, coefficients);
}

}  // namespace halox::kernels
