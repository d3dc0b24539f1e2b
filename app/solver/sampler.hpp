// Evaluates a formula over boxes of cells: on all threads, and once only along an axis that it does not use.
#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "app/equations/equation.hpp"
#include "kernels/walls.hpp"

namespace halox::app {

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

  /// These two throw bad input, naming the cell, for a value that is not finite.
  Samples at_centres(const Box& box);
  /// `ghosts` lie beyond a wall of `axis`.
  Samples on_wall(const Box& ghosts, int axis);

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
  Samples evaluate(const Box& box, std::optional<int> wall_axis);

  const Formula& formula_;
  Mesh mesh_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;
};

}  // namespace halox::app
