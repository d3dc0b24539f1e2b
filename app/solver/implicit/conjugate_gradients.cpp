#include "app/solver/implicit/conjugate_gradients.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"
#include "app/solver/implicit/finest_level.hpp"
#include "app/solver/norms.hpp"
#include "app/solver/residual.hpp"

namespace halox::app {
namespace {

// Shares of the tolerance for CG to aim at, which leave room for its drift.
constexpr double first_margin = 0.9;
constexpr double later_margin = 0.3;
constexpr double least_gain = 0.7;  // Of a fresh start. With less, the residual has stalled.
constexpr double error_in_a_change = 0.01;

}  // namespace

template <class T>
ConjugateGradients<T>::ConjugateGradients(Workspace<T>& work, const Boundaries& boundary)
    : work_(work),
      is_singular_(!work.problem.dt && !fixes_the_level(boundary)),
      levels_(build_hierarchy(work, boundary)) {
  work.job.together([&] { p_ = work.store.allocate(work.finest).data; });
  Halo faces = Halo::uniform(1, finest_.axes);
  faces.corners = false;
  const Decomposition split = Decomposition::gather(work.job.world(), finest_.grid, finest_.block);
  exchange_of_z_ = work.plan_exchange({with_halo(finest_.view(z_), split, work.job.rank(), faces)});
}

template <class T>
void ConjugateGradients<T>::require_balance(const T* forcing) {
  if (!is_singular_ || settings_.tolerance == 0) return;  // A benchmark seeks no solution.
  // A u sums to zero, so the mean of b stays in every residual.
  const double mean = mean_of(forcing);
  const double allowed = std::max<double>(settings_.tolerance, std::numeric_limits<T>::epsilon());
  if (std::abs(mean) * std::sqrt(work_.problem.cell_count()) <= allowed * norm_of(forcing)) return;
  work_.problem.discretisation.term.formula.place.refuse(fmt::format(
      "the problem has no solution: no boundary fixes the level, and the source and the boundary fluxes do not "
      "balance; subtract {} from the source, or make a boundary dirichlet",
      mean / scale_of(work_.problem)));
}

// CG's own residual drifts from the true one by rounding. So it starts afresh from that, for as long as it helps.
template <class T>
SolveRecord ConjugateGradients<T>::solve(T* u, const T* before, const T* forcing, const IterationObserver& observe) {
  const kernels::Task<T> set_b = combination(work_.problem.dt ? scale_of(work_.problem) : 0, before, 1, forcing, r_);
  const double b_norm = norm_of(r_, {set_b});
  const double level = is_singular_ ? mean_of(u) : 0;
  if (b_norm == 0) {
    run({combination(0, u, 0, u, u, level)});
    return {};
  }
  // Among subnormal numbers, as of a field that has decayed, rounding no longer shrinks with b.
  const double least_norm = 64.0 * std::numeric_limits<T>::denorm_min() * std::sqrt(work_.problem.cell_count());
  const double reference = settings_.tolerance > 0 ? std::max(b_norm, least_norm / settings_.tolerance) : b_norm;
  SolveRecord record;
  for (double last = std::numeric_limits<double>::infinity();; last = record.residual) {
    run({combination(1, u, 0, u, z_)});  // Unlike those of u, its ghosts beyond the boundaries are zero.
    work_.exchange(0, exchange_of_z_);
    const double norm = norm_of(r_, {set_b, {kernels::Defect<T>{finest_.matrix, r_, z_, r_}, finest_.block}});
    record.residual = norm / reference;
    // A step's whole change may lie within the tolerance. It must be taken all the same, or the field would freeze.
    const bool begins_a_step = work_.problem.dt && std::isinf(last) && norm > least_norm;
    if (record.residual <= settings_.tolerance && !begins_a_step) return record;
    if (record.iterations >= settings_.max_iterations) return record.ended_by(SolveRecord::End::limit);
    if (!(record.residual < least_gain * last)) return record.ended_by(SolveRecord::End::stall);

    double target = settings_.tolerance * reference * (std::isinf(last) ? first_margin : later_margin);
    if (begins_a_step) target = std::min(target, error_in_a_change * norm);
    iterate(u, norm, target, record.iterations, [&](double now) { observe(record.iterations, now / reference); });
    if (is_singular_) run({combination(1, u, 0, u, u, level - mean_of(u))});
  }
}

template <class T>
void ConjugateGradients<T>::iterate(T* u, double norm, double target, Index& iterations,
                                    const std::function<void(double)>& observe) {
  // r is scaled to a norm near 1, so that no product leaves the range.
  const double unit = std::ldexp(1.0, std::max(std::ilogb(norm), std::numeric_limits<T>::min_exponent));
  const double enough = std::pow(std::max(target, norm * std::numeric_limits<T>::epsilon()) / unit, 2);
  run({combination(1 / unit, r_, 0, r_, r_, is_singular_ ? -mean_of(r_) / unit : 0)});
  double rz = step_and_precondition(0, std::nullopt).rz;
  double alpha = 0;
  double rr_per_rz = 0;
  for (double beta = 0; iterations < settings_.max_iterations;) {
    const kernels::NewDirection<T> turn{
        finest_.matrix.shape, static_cast<T>(alpha * unit), static_cast<T>(beta), z_, p_, u};
    run({{turn, finest_.around(1)},
         {kernels::Product<T>{finest_.matrix, p_, z_}, finest_.block, Halo::uniform(1, finest_.axes)},
         dot(p_, z_)});
    alpha = rz / work_.totals().front().value();
    if (!std::isfinite(alpha) || alpha <= 0) return;
    ++iterations;

    // With the diagonal, r r would take a tenth of the time. So r z stands in for it until the end is near.
    const bool takes_rr = settings_.uses_multigrid || iterations % 16 == 0 || rr_per_rz * rz < 4 * enough;
    const Products products = step_and_precondition(alpha, takes_rr ? std::optional(enough) : std::nullopt);
    if (takes_rr && products.rr <= enough) break;
    beta = products.rz / std::exchange(rz, products.rz);
    if (!takes_rr) continue;
    rr_per_rz = products.rr / rz;
    observe(unit * std::sqrt(products.rr));
  }
  run({combination(alpha * unit, p_, 1, u, u)});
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
double ConjugateGradients<T>::mean_of(const T* vector) {
  const auto sum = [&](double scale) {
    run({{kernels::Sum<T>{{kernels::Summand::value, scale}, vector, vector}, finest_.block}});
    return work_.totals().front();
  };
  return app::mean_of(sum, work_.problem.cell_count());
}

template class ConjugateGradients<float>;
template class ConjugateGradients<double>;

}  // namespace halox::app
