// Evaluates a formula over boxes of cells: on all threads, and once only along an axis that it does not use.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "app/expression/evaluator.hpp"
#include "app/input/formula.hpp"
#include "halox/view.hpp"
#include "kernels/grid/boundaries.hpp"
#include "kernels/reduce/statistics.hpp"

namespace halox::app {

/// Looks at exponents as integers, so that it vectorises.
template <class T>
bool are_finite(std::span<const T> values) {
  using Bits = kernels::BitsOf<T>;
  constexpr Bits exponent = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
  constexpr Bits one = std::bit_cast<Bits>(std::numeric_limits<T>::min());
  Bits carries = 0;  // Only an exponent of all ones carries into the sign.
#pragma omp simd reduction(| : carries)
  for (std::size_t n = 0; n < values.size(); ++n) carries |= (std::bit_cast<Bits>(values[n]) & exponent) + one;
  return !std::signbit(std::bit_cast<T>(carries));
}

/// A formula's values on a box.
struct Samples {
  Box evaluated;  ///< The box, one cell thick along the axes on which the values do not vary.
  std::vector<double> values;

  /// Zero along those axes.
  [[nodiscard]] Index3 strides() const;
  [[nodiscard]] kernels::CellTable<double> table() const { return {values.data(), evaluated.lo, strides()}; }
};

class Sampler {
 public:
  Sampler(const Formula& formula, const Mesh& mesh, int threads, double time = 0);

  // These three throw bad input, naming the cell, for a value that is not finite.

  Samples at_centres(const Box& box);
  /// The values that a boundary condition of `axis` takes for these ghosts: on the boundary itself if it mirrors.
  Samples for_ghosts(const Box& ghosts, int axis, kernels::BoundaryKind kind);
  /// Sets `box` of an array, also along axes that the formula does not use.
  void fill(const View<double>& values, const Box& box, std::optional<int> boundary_axis = {});

  /// The same, for values that need not be finite. Returns whether they are.
  bool fill_unchecked(const View<double>& values, const Box& box, std::optional<int> boundary_axis = {});

  /// `box`, one cell thick along the axes that the formula does not use.
  [[nodiscard]] Box thinned(Box box) const;

  /// Throws bad input for the first value that is_wrong(), saying `what_is_needed`.
  void refuse_if(const Samples& samples, const std::function<bool(double)>& is_wrong,
                 const std::string& what_is_needed) const;

  /// The same, for the first value that `transform` takes out of T's range.
  template <class T>
  void refuse_overflow(const Samples& samples, const std::function<double(double)>& transform) const {
    refuse_if(
        samples, [&](double value) { return !std::isfinite(static_cast<T>(transform(value))); },
        "that is too large for the run's precision");
  }

 private:
  Samples evaluate(const Box& box, std::optional<int> boundary_axis);
  [[noreturn]] void refuse(const Index3& cell, double value, const std::string& what_is_needed) const;

  const Formula& formula_;
  Mesh mesh_;
  double time_;
  std::vector<Evaluator> evaluators_;  ///< One a thread.
};

}  // namespace halox::app
