// An equation says which stencil advances it by one step.
#pragma once

#include <functional>
#include <optional>

#include "app/common/mesh.hpp"
#include "app/input/equation_section.hpp"
#include "kernels/stage/stencil.hpp"

namespace halox::app {

/// A number for each cell: a formula from the run file, and what the equation makes of its values.
struct Coefficient {
  Formula formula;
  double factor = 1;
  double divisor = 1;
  bool is_squared = false;

  [[nodiscard]] bool is_scaled() const { return factor != 1 || divisor != 1 || is_squared; }
  [[nodiscard]] double value_for(double given) const {
    const double scaled = divisor == 1 ? given * factor : given * factor / divisor;
    return is_squared ? scaled * scaled : scaled;
  }
};

struct Discretisation {
  kernels::Stencil stencil;
  Coefficient term;  ///< See kernels::Form.

  /// For Form::flux. A face's coefficient is the mean of its cells' values times `face_factor` of its axis.
  Formula conductivity{};
  std::array<double, 3> face_factor{};
  FaceMean face_mean = FaceMean::harmonic;
};

struct Equation {
  std::optional<int> order{};         ///< Of its Laplacian; none for an equation that has no such thing.
  std::optional<Formula> material{};  ///< The property whose largest value limits dt.
  std::function<double(const Mesh&, double largest_material)> dt_limit{};
  bool has_unchecked_dt = false;  ///< It has a dt, 1 by default, and no material that limits it.
  bool is_steady = false;         ///< It seeks f + L u = 0, and has no time.
  bool is_implicit = false;       ///< Any dt is stable then, and the material must be positive.
  std::function<Discretisation(const Mesh&, double dt)> discretise{};
};

Equation equation_of(const EquationSettings& settings);

/// `factor` times the central-difference Laplacian of order 2, 4, 6 or 8. The centre is left to Stencil::balance().
kernels::Stencil laplacian(kernels::Form form, const Mesh& mesh, int order, double factor);

}  // namespace halox::app
