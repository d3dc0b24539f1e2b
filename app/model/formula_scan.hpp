// Looks at the values of a run's formulas before anything is allocated for them.
#pragma once

#include "app/model/problem.hpp"

namespace halox::app {

/// The values of the material that limits dt.
struct MaterialScan {
  double largest = 0;    ///< 0 if the equation has none.
  bool sampled = false;  ///< Some cells were left out, so there may be a larger one.
  double least = std::numeric_limits<double>::infinity();

  friend MaterialScan operator+(const MaterialScan& a, const MaterialScan& b) {
    return {std::max(a.largest, b.largest), a.sampled || b.sampled, std::min(a.least, b.least)};
  }
};

// These two throw bad input for a negative value.

MaterialScan scan_material(const Equation& equation, const Mesh& mesh, const Box& cells, int threads, bool on_gpu);
/// All of a small grid; of a large one, as many cells as take a moment.
MaterialScan sample_material(const Equation& equation, const Mesh& mesh);

/// Notes the formulas that are not finite, as far as a sample of the cells shows it.
void sample_formulas(const Problem& problem, const ExactSolutions& exact, InputErrors& errors);

}  // namespace halox::app
