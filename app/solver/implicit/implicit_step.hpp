// A step that solves for each field: backward Euler, or Poisson's equation at once.
#pragma once

#include "app/solver/implicit/conjugate_gradients.hpp"

namespace halox::app {

template <class T>
class ImplicitStep {
 public:
  /// Collective. Throws bad input for a problem without a solution.
  explicit ImplicitStep(std::unique_ptr<Workspace<T>> work);

  [[nodiscard]] Workspace<T>& work() const { return *work_; }
  [[nodiscard]] const Exchange& finest_exchange() const {
    return work_->exchanges[fields_.front().solver->finest_exchange()];
  }

  /// Copies u to `before`, and replaces it by the solution. Collective. The device is idle before and after.
  SolveRecord solve(std::size_t field, Index step, T* u, T* before, const IterationObserver& observe);

 private:
  struct FieldProblem {
    std::shared_ptr<ConjugateGradients<T>> solver;
    View<T> forcing;
  };

  /// Brings the boundary values and the point sources to those of this step.
  void update_forcing(std::size_t field, Index step);

  std::unique_ptr<Workspace<T>> work_;
  std::vector<FieldProblem> fields_;
};

}  // namespace halox::app
