// Preconditioned CG for one matrix. All calls are collective, and give the same results on any split.
#pragma once

#include "app/solver/implicit/v_cycle.hpp"

namespace halox::app {

/// Called with the iterations of this solve so far, and the relative residual as CG knows it.
using IterationObserver = std::function<void(Index iterations, double residual)>;

template <class T>
class ConjugateGradients {
 public:
  ConjugateGradients(Workspace<T>& work, const Boundaries& boundary);
  ConjugateGradients(const ConjugateGradients&) = delete;
  ConjugateGradients& operator=(const ConjugateGradients&) = delete;
  ~ConjugateGradients() = default;

  /// The number of the exchange on the finest level, which every iteration makes.
  [[nodiscard]] std::size_t finest_exchange() const { return exchange_of_z_; }

  /// Throws bad input if A u = forcing has no solution.
  void require_balance(const T* forcing);

  /// Solves A u = mass * before + forcing, starting from `before`, which is a copy of u. Steps count from 0.
  SolveRecord solve(T* u, const T* before, const T* forcing, Index step, const IterationObserver& observe);

 private:
  using Tasks = typename Workspace<T>::Tasks;

  struct Products {
    double rr;
    double rz;
  };

  /// One call of solve().
  struct Solve {
    T* u;
    kernels::Task<T> set_b;  ///< Puts b in r.
    double reference;        ///< The norm that residuals are relative to.
    const IterationObserver& observe;
    SolveRecord record{};
  };

  SolveRecord::End reach_tolerance(Solve& solve);
  /// Goes on from the true residual in r.
  SolveRecord::End bound_the_error(Solve& solve, Index step);
  /// Solves A correction = r from zero, until CG's own residual has fallen to `target`.
  SolveRecord::End find_correction(Solve& solve, double target);
  /// Puts b - A u in r, and returns its norm.
  double true_residual(Solve& solve);

  /// Adds to u, from the residual in r, whose norm is given. Goes on until that has fallen to `target`, or by as much
  /// as the precision allows. Leaves r divided by the factor that it returns.
  double iterate(T* u, double norm, double target, Solve& solve);
  /// r -= alpha A p, and z = M r with its ghosts. Given `enough`, it sums r r, and may skip z once that is reached.
  Products step_and_precondition(double alpha, std::optional<double> enough);
  /// With the diagonal as M.
  Products step_and_divide(double alpha, bool takes_rr);
  /// With a V-cycle as M. Only the first call has no `enough`, and that has no step to take.
  Products step_and_cycle(double alpha, std::optional<double> enough);

  [[nodiscard]] kernels::Task<T> combination(double a_factor, const T* a, double b_factor, const T* b, T* out,
                                             double shift = 0) const;
  [[nodiscard]] kernels::Task<T> dot(const T* a, const T* b) const;
  /// These two run `before` first, in the same pass.
  double norm_of(const T* vector, Tasks before = {});
  double mean_of(const T* vector, Tasks before = {});
  void run(const Tasks& tasks) { work_.run(0, finest_.block, tasks); }

  Workspace<T>& work_;
  const SolverSettings& settings_ = *work_.problem.solver;
  bool is_singular_;
  double least_eigenvalue_;
  /// Among subnormal numbers, as of a field that has decayed, rounding leaves a residual of this norm.
  double least_norm_ = 64.0 * std::numeric_limits<T>::denorm_min() * std::sqrt(work_.problem.cell_count());
  std::vector<Level<T>> levels_;
  const Level<T>& finest_ = levels_.front();
  VCycle<T> v_cycle_{work_, levels_, is_singular_};
  T* r_ = finest_.b;
  T* z_ = finest_.solution();  ///< It also takes A p, once p has been updated.
  T* p_ = nullptr;
  T* correction_ = nullptr;
  std::size_t exchange_of_z_ = 0;
};

}  // namespace halox::app
