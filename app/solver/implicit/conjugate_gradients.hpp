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

  /// Solves A u = mass * before + forcing, starting from `before`, which is a copy of u.
  SolveRecord solve(T* u, const T* before, const T* forcing, const IterationObserver& observe);

 private:
  using Tasks = typename Workspace<T>::Tasks;

  struct Products {
    double rr;
    double rz;
  };

  /// From the true residual in r, whose norm is given. Goes on until its own residual has fallen to `target`.
  void iterate(T* u, double norm, double target, Index& iterations, const std::function<void(double)>& observe);
  /// r -= alpha A p, and z = M r with its ghosts. r r is summed only for a given `enough`, and at that z may be left
  /// out.
  Products step_and_precondition(double alpha, std::optional<double> enough);
  /// With the diagonal as M.
  Products step_and_divide(double alpha, bool takes_rr);
  /// With a V-cycle as M. Only the first call has no `enough`, and that has no step to take.
  Products step_and_cycle(double alpha, std::optional<double> enough);

  [[nodiscard]] kernels::Task<T> combination(double a_factor, const T* a, double b_factor, const T* b, T* out,
                                             double shift = 0) const;
  [[nodiscard]] kernels::Task<T> dot(const T* a, const T* b) const;
  /// Runs `before` first, in the same pass.
  double norm_of(const T* vector, Tasks before = {});
  double mean_of(const T* vector);
  void run(const Tasks& tasks) { work_.run(0, finest_.block, tasks); }

  Workspace<T>& work_;
  const SolverSettings& settings_ = *work_.problem.solver;
  bool is_singular_;
  std::vector<Level<T>> levels_;
  const Level<T>& finest_ = levels_.front();
  VCycle<T> v_cycle_{work_, levels_, is_singular_};
  T* r_ = finest_.b;
  T* z_ = finest_.solution();  ///< It also takes A p, once p has been updated.
  T* p_ = nullptr;
  std::size_t exchange_of_z_ = 0;
};

}  // namespace halox::app
