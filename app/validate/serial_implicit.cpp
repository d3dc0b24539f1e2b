#include "app/validate/serial_implicit.hpp"

#include <cmath>

#include "app/model/solve_accuracy.hpp"

namespace halox::app {

PlainImplicit::PlainImplicit(const Problem& problem, std::size_t field)
    : field_(field),
      grid_(problem.mesh, 1),
      zero_boundary_(problem.boundary_of(field)),
      mass_(problem.dt ? 1 : 0),
      is_singular_(!problem.dt && !fixes_the_level(zero_boundary_)),
      u_(grid_.sample({problem.fields[field].initial})) {
  for (auto& [low, high] : zero_boundary_) low.value = high.value = {};
}

template <class Visit>
void PlainImplicit::for_each_place(Visit visit) const {
  for_each_cell(grid_.inside, [&](const Index3& cell) { visit(grid_.place_of(cell)); });
}

auto PlainImplicit::dot(const Vector& a, const Vector& b) const -> Real {
  Real sum = 0;
  for_each_place([&](Index here) { sum += a[here] * b[here]; });
  return sum;
}

void PlainImplicit::remove_mean(Vector& v) const {
  Real sum = 0;
  for_each_place([&](Index here) { sum += v[here]; });
  const Real mean = sum / static_cast<Real>(grid_.inside.volume());
  for_each_place([&](Index here) { v[here] -= mean; });
}

auto PlainImplicit::inflow(const Vector& v, Index here) const -> Real {
  Real sum = 0;
  for (int axis = 0; axis < grid_.mesh.axes; ++axis) {
    const Index stride = grid_.stride(axis);
    sum +=
        faces_[axis][here] * (v[here - stride] - v[here]) + faces_[axis][here + stride] * (v[here + stride] - v[here]);
  }
  return sum;
}

// Conjugate gradients, with the sum of a cell's weights as the preconditioner.
auto PlainImplicit::error_for(Vector residual, Real target) -> Vector {
  const auto weight = [&](Index here) {
    Real sum = mass_;
    for (int axis = 0; axis < grid_.mesh.axes; ++axis) {
      sum += faces_[axis][here] + faces_[axis][here + grid_.stride(axis)];
    }
    return sum;
  };
  Vector error(u_.size());
  Vector direction(u_.size());
  Vector image(u_.size());
  Real last_product = 1;
  for (Index iterations_left = 100'000 + 100 * grid_.inside.volume(); iterations_left > 0; --iterations_left) {
    if (is_singular_) remove_mean(residual);
    if (!(std::sqrt(dot(residual, residual)) > target)) return error;
    for_each_place([&](Index here) { image[here] = residual[here] / weight(here); });
    const Real product = dot(residual, image);
    const Real kept = product / std::exchange(last_product, product);
    for_each_place([&](Index here) { direction[here] = image[here] + kept * direction[here]; });
    grid_.fill_ghosts(zero_boundary_, 0, direction);
    for_each_place([&](Index here) { image[here] = mass_ * direction[here] - inflow(direction, here); });
    const Real length = product / dot(direction, image);
    for_each_place([&](Index here) {
      error[here] += length * direction[here];
      residual[here] -= length * image[here];
    });
  }
  std::ranges::fill(error, std::numeric_limits<Real>::quiet_NaN());
  return error;
}

void PlainImplicit::step(const Problem& problem, Index number, std::span<const double> guess) {
  if (std::exchange(dt_, problem.mesh.dt) != problem.mesh.dt) {
    grid_.mesh.dt = problem.mesh.dt;
    term_ = grid_.sample(problem.discretisation.term);
    faces_ = grid_.faces_of(problem.discretisation);
  }
  Vector next(u_.size());
  auto given = guess.begin();
  for_each_place([&](Index here) { next[here] = *given++; });
  grid_.fill_ghosts(problem.boundary_of(field_), problem.time_in(number), next);
  grid_.add_sources(problem, field_, number, u_);
  Vector residual(u_.size());
  for_each_place(
      [&](Index here) { residual[here] = mass_ * (u_[here] - next[here]) + term_[here] + inflow(next, here); });

  // Over all steps, a tenth of the error that the run may have.
  const auto [min, max] = std::ranges::minmax(guess);
  const AllowedError allowed(problem, min, max);
  const Real aim = std::max(allowed.of_range, allowed.of_rounding) / (10 * static_cast<Real>(problem.steps));
  const Real least_target = std::pow(std::numeric_limits<Real>::epsilon(), 2) * std::sqrt(dot(residual, residual));
  const Real target = std::max(aim * least_eigenvalue(problem, zero_boundary_), least_target);
  const Vector error = error_for(std::move(residual), target);

  // Where nothing fixes the level, the mean stays.
  for_each_place([&](Index here) { next[here] += error[here] - (is_singular_ ? u_[here] : 0); });
  if (is_singular_) remove_mean(next);
  for_each_place([&](Index here) { u_[here] = next[here] + (is_singular_ ? u_[here] : 0); });
}

}  // namespace halox::app
