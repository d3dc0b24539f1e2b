// Implicit steps on one rank, by plain loops in extended precision. They share no matrix, ghost or stopping test with
// the solver, so they show its error.
#pragma once

#include <span>

#include "app/validate/plain_grid.hpp"

namespace halox::app {

class PlainImplicit {
 public:
  /// Begins with the field's initial values.
  PlainImplicit(const Problem& problem, std::size_t field);

  /// Takes the step of that number, with `problem`'s dt. `guess` has the grid's cells, and only saves iterations.
  void step(const Problem& problem, Index number, std::span<const double> guess);

  /// NaN once a step has not converged.
  [[nodiscard]] double value(const Index3& cell) const { return static_cast<double>(u_[grid_.place_of(cell)]); }

 private:
  using Real = long double;
  using Vector = std::vector<Real>;

  template <class Visit>
  void for_each_place(Visit visit) const;
  [[nodiscard]] Real dot(const Vector& a, const Vector& b) const;
  void remove_mean(Vector& v) const;
  /// What flows into a cell over a step, given the ghosts of `v`.
  [[nodiscard]] Real inflow(const Vector& v, Index here) const;
  /// The e with A e = residual, to a residual of `target`.
  Vector error_for(Vector residual, Real target);

  std::size_t field_;
  PlainGrid<Real> grid_;
  Boundaries zero_boundary_;  ///< The field's kinds, with all values zero.
  Real mass_;
  bool is_singular_;
  std::array<Vector, 3> faces_;
  Vector term_;
  std::optional<double> dt_;  ///< That those two are for.
  Vector u_;
};

}  // namespace halox::app
