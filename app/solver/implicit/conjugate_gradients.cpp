#include "app/solver/implicit/conjugate_gradients.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"
#include "app/model/solve_accuracy.hpp"
#include "app/solver/implicit/finest_level.hpp"
#include "app/solver/norms.hpp"

namespace halox::app {
namespace {

// Shares of the tolerance for CG to aim at, which leave room for its drift.
constexpr double first_margin = 0.9;
constexpr double later_margin = 0.3;
constexpr double least_gain = 0.7;  // Of a fresh start. With less, the residual has stalled.
constexpr double error_in_a_change = 0.01;
constexpr double roundings_in_a_correction = 8;  // One that is no larger comes of rounding the field and b.

using End = SolveRecord::End;

}  // namespace

template <class T>
ConjugateGradients<T>::ConjugateGradients(Workspace<T>& work, const Boundaries& boundary)
    : work_(work),
      is_singular_(is_singular(work.problem, boundary)),
      least_eigenvalue_(scale_of(work.problem) * (is_singular_ ? slowest_decay(work.problem, boundary)
                                                               : least_eigenvalue(work.problem, boundary))),
      levels_(build_hierarchy(work, boundary)) {
  work.job.together([&] {
    p_ = work.store.allocate(work.finest).data;
    if (settings_.bounds_the_error) correction_ = work.store.allocate(work.finest).data;
  });
  Halo faces = Halo::uniform(1, finest_.axes);
  faces.corners = false;
  const Decomposition split = Decomposition::gather(work.job.world(), finest_.grid, finest_.block);
  exchange_of_z_ = work.plan_exchange({with_halo(finest_.view(z_), split, work.job.rank(), faces)});
}

template <class T>
void ConjugateGradients<T>::require_balance(const T* forcing) {
  if (!is_singular_ || work_.problem.dt || settings_.tolerance == 0) return;  // A benchmark seeks no solution.
  // A u sums to zero, so the mean of b stays in every residual.
  const double mean = mean_of(forcing);
  const double allowed = std::max<double>(settings_.tolerance, std::numeric_limits<T>::epsilon());
  if (std::abs(mean) * std::sqrt(work_.problem.cell_count()) <= allowed * norm_of(forcing)) return;
  work_.problem.discretisation.term.formula.place.refuse(fmt::format(
      "the problem has no solution: no boundary fixes the level, and the source and the boundary fluxes do not "
      "balance; subtract {} from the source, or make a boundary dirichlet",
      mean / scale_of(work_.problem)));
}

template <class T>
SolveRecord ConjugateGradients<T>::solve(T* u, const T* before, const T* forcing, Index step,
                                         const IterationObserver& observe) {
  const kernels::Task<T> set_b = combination(work_.problem.dt ? scale_of(work_.problem) : 0, before, 1, forcing, r_);
  if (is_singular_ && work_.problem.dt) {  // The iterations keep the mean, which gains just the heat that comes in.
    run({combination(1, u, 0, u, u, mean_of(forcing) / scale_of(work_.problem))});
  }
  const double b_norm = norm_of(r_, {set_b});
  if (b_norm == 0) {
    run({combination(0, u, 0, u, u, is_singular_ ? mean_of(u) : 0)});
    return {};
  }
  const double reference = settings_.tolerance > 0 ? std::max(b_norm, least_norm_ / settings_.tolerance) : b_norm;
  Solve solve{u, set_b, reference, observe, {.error_is_bounded = settings_.bounds_the_error}};
  End end = reach_tolerance(solve);
  if (settings_.bounds_the_error && end != End::limit && std::isfinite(solve.record.residual)) {
    end = bound_the_error(solve, step);
  }
  return solve.record.ended_by(end);
}

// CG's own residual drifts from the true one by rounding. So it starts afresh from that, for as long as it helps.
template <class T>
End ConjugateGradients<T>::reach_tolerance(Solve& solve) {
  const SolveRecord& record = solve.record;
  const double level = is_singular_ ? mean_of(solve.u) : 0;
  for (double last = std::numeric_limits<double>::infinity();; last = record.residual) {
    const double norm = true_residual(solve);
    // A step's whole change may lie within the tolerance. It must be taken all the same, or the field would freeze.
    const bool begins_a_step = work_.problem.dt && std::isinf(last) && norm > least_norm_;
    if (record.residual <= settings_.tolerance && !begins_a_step) return End::converged;
    if (record.iterations >= settings_.max_iterations) return End::limit;
    if (!(record.residual < least_gain * last)) return End::stall;

    double target = settings_.tolerance * solve.reference * (std::isinf(last) ? first_margin : later_margin);
    if (begins_a_step) target = std::min(target, error_in_a_change * norm);
    iterate(solve.u, norm, target, solve);
    if (is_singular_) run({combination(1, solve.u, 0, solve.u, solve.u, level - mean_of(solve.u))});
  }
}

// A small residual can hide a large error: b may be mostly boundary terms, and a region behind a barrier leaves almost
// no trace in it. Rounding u then keeps the residual above what would prove the answer right. But the error solves
// A e = r, and in a vector of its own it is free of that rounding. So it is worked out and added until it is
// negligible.
template <class T>
End ConjugateGradients<T>::bound_the_error(Solve& solve, Index step) {
  for (double last = std::numeric_limits<double>::infinity();;) {
    const kernels::Fingerprint field = work_.extrema(solve.u);
    const AllowedError allowed(work_.problem, field.min, field.max);
    // The errors of steps add up, and a restart may ask for any number of them. So later ones get less.
    const double aim = std::max(allowed.of_range / (2 * static_cast<double>(step + 1)), allowed.of_rounding);
    const double target = aim * least_eigenvalue_;
    if (solve.record.residual * solve.reference <= std::max(target, least_norm_)) return End::converged;

    const End end = find_correction(solve, target);
    const kernels::Fingerprint correction = work_.extrema(correction_);
    if (end == End::converged) run({combination(1, solve.u, 1, correction_, solve.u)});
    true_residual(solve);
    if (end != End::converged) return end;
    const double size = std::max(-correction.min, correction.max);
    if (size <= std::max(allowed.of_range / 2, roundings_in_a_correction * allowed.of_rounding)) return End::converged;
    if (!(size < least_gain * std::exchange(last, size))) return End::stall;
  }
}

template <class T>
End ConjugateGradients<T>::find_correction(Solve& solve, double target) {
  run({combination(0, r_, 0, r_, correction_)});
  for (double norm = solve.record.residual * solve.reference; norm > target;) {
    const double unit = iterate(correction_, norm, first_margin * target, solve);
    const double left = norm_of(r_, {combination(unit, r_, 0, r_, r_)});
    if (left > target && solve.record.iterations >= settings_.max_iterations) return End::limit;
    if (left > target && !(left < least_gain * norm)) return End::stall;
    norm = left;
  }
  if (is_singular_) run({combination(1, correction_, 0, correction_, correction_, -mean_of(correction_))});
  return End::converged;
}

template <class T>
double ConjugateGradients<T>::true_residual(Solve& solve) {
  run({combination(1, solve.u, 0, solve.u, z_)});  // Unlike those of u, its ghosts beyond the boundaries are zero.
  work_.exchange(0, exchange_of_z_);
  const double norm = norm_of(r_, {solve.set_b, {kernels::Defect<T>{finest_.matrix, r_, z_, r_}, finest_.block}});
  solve.record.residual = norm / solve.reference;
  return norm;
}

template <class T>
double ConjugateGradients<T>::iterate(T* u, double norm, double target, Solve& solve) {
  Index& iterations = solve.record.iterations;
  // r is scaled to a norm near 1, so that no product leaves the range.
  const double unit = std::ldexp(1.0, std::max(std::ilogb(norm), std::numeric_limits<T>::min_exponent));
  const double enough = std::pow(std::max(target, norm * std::numeric_limits<T>::epsilon()) / unit, 2);
  run({combination(1 / unit, r_, 0, r_, r_, is_singular_ ? -mean_of(r_) / unit : 0)});
  double rz = step_and_precondition(0, std::nullopt).rz;
  // Rounding gives the residual of a singular matrix a mean, which no iteration lowers. That spoils CG once the rest
  // is as small, as it becomes in a correction, or after the residual has grown on its way through a high contrast.
  const Problem& problem = work_.problem;
  const bool removes_means =
      is_singular_ && (u == correction_ || problem.largest_material > 100 * problem.least_material);
  double alpha = 0;
  double rr_per_rz = 0;
  for (double beta = 0; iterations < settings_.max_iterations;) {
    const kernels::NewDirection<T> turn{
        finest_.matrix.shape, static_cast<T>(alpha * unit), static_cast<T>(beta), z_, p_, u};
    run({{turn, finest_.around(1)},
         {kernels::Product<T>{finest_.matrix, p_, z_}, finest_.block, Halo::uniform(1, finest_.axes)},
         dot(p_, z_)});
    alpha = rz / work_.totals().front().value();
    if (!std::isfinite(alpha) || alpha <= 0) return unit;
    ++iterations;

    // With the diagonal, r r would take a tenth of the time. So r z stands in for it until the end is near.
    const bool takes_rr = settings_.uses_multigrid || iterations % 16 == 0 || rr_per_rz * rz < 4 * enough;
    if (removes_means) {
      const double mean = mean_of(r_, {combination(-alpha, z_, 1, r_, r_)});
      run({combination(1, r_, 0, r_, r_, -mean)});
    }
    const Products products =
        step_and_precondition(removes_means ? 0 : alpha, takes_rr ? std::optional(enough) : std::nullopt);
    if (takes_rr && products.rr <= enough) break;
    beta = products.rz / std::exchange(rz, products.rz);
    if (!takes_rr) continue;
    rr_per_rz = products.rr / rz;
    solve.observe(iterations, unit * std::sqrt(products.rr) / solve.reference);
  }
  run({combination(alpha * unit, p_, 1, u, u)});
  return unit;
}

template <class T>
auto ConjugateGradients<T>::step_and_precondition(double alpha, std::optional<double> enough) -> Products {
  return levels_.size() > 1 ? step_and_cycle(alpha, enough) : step_and_divide(alpha, enough.has_value());
}

template <class T>
auto ConjugateGradients<T>::step_and_divide(double alpha, bool takes_rr) -> Products {
  Tasks step{{kernels::DiagonalStep<T>{finest_.matrix, static_cast<T>(alpha), r_, z_}, finest_.block}};
  if (takes_rr) step.push_back(dot(r_, r_));
  step.push_back(dot(r_, z_));
  run(step);
  const std::vector<kernels::BinnedSum> sums = work_.exchange_and_total(exchange_of_z_);
  return {sums.front().value(), sums.back().value()};
}

template <class T>
auto ConjugateGradients<T>::step_and_cycle(double alpha, std::optional<double> enough) -> Products {
  std::vector<kernels::BinnedSum> sums;
  if (enough) {
    run({combination(-alpha, z_, 1, r_, r_), dot(r_, r_)});
    if (work_.store.is_on_host()) {  // An early sum may save a cycle, but a GPU would wait for it.
      sums = work_.totals();
      if (sums.front().value() <= *enough) return {sums.front().value(), 0};
    }
  }
  v_cycle_.apply({dot(r_, z_)});
  std::ranges::copy(work_.totals(), std::back_inserter(sums));
  return {sums.front().value(), sums.back().value()};
}

template <class T>
kernels::Task<T> ConjugateGradients<T>::combination(double a_factor, const T* a, double b_factor, const T* b, T* out,
                                                    double shift) const {
  return {kernels::Combination<T>{finest_.matrix.shape, static_cast<T>(a_factor), a, static_cast<T>(b_factor), b, out,
                                  static_cast<T>(shift)},
          finest_.block};
}

template <class T>
kernels::Task<T> ConjugateGradients<T>::dot(const T* a, const T* b) const {
  return {kernels::Sum<T>{{kernels::Summand::product}, a, b}, finest_.block};
}

template <class T>
double ConjugateGradients<T>::norm_of(const T* vector, Tasks before) {
  return root_of([&](double scale) {
    before.push_back({kernels::Sum<T>{{kernels::Summand::square, scale}, vector, vector}, finest_.block});
    run(std::exchange(before, {}));
    return work_.totals().front();
  });
}

template <class T>
double ConjugateGradients<T>::mean_of(const T* vector, Tasks before) {
  const auto sum = [&](double scale) {
    before.push_back({kernels::Sum<T>{{kernels::Summand::value, scale}, vector, vector}, finest_.block});
    run(std::exchange(before, {}));
    return work_.totals().front();
  };
  return app::mean_of(sum, work_.problem.cell_count());
}

template class ConjugateGradients<float>;
template class ConjugateGradients<double>;

}  // namespace halox::app
