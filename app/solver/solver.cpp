#include "app/solver/solver.hpp"

#include "app/solver/explicit_solver.hpp"
#include "app/solver/implicit/implicit_solver.hpp"

namespace halox::app {
namespace {

template <class Kind>
std::unique_ptr<Solver> make_typed_solver(const Job& job, Watchdog& watchdog, const Problem& problem,
                                          const Resources& resources, const Strategy& strategy) {
  std::unique_ptr<Kind> solver;
  job.together([&] { solver = std::make_unique<Kind>(job, watchdog, problem, resources, strategy); });
  try {
    solver->prepare(resources, strategy);
    solver->adopt(strategy);
  } catch (const Failure&) {
    solver.reset();  // All ranks are here, so what they share can be freed.
    throw;
  }
  return solver;
}

template <class T>
auto maker_for(const Problem& problem) {
  return problem.solver ? make_typed_solver<ImplicitSolver<T>> : make_typed_solver<ExplicitSolver<T>>;
}

}  // namespace

std::unique_ptr<Solver> make_solver(const Job& job, Watchdog& watchdog, const Problem& problem,
                                    const Resources& resources, const Strategy& strategy) {
  const auto make = problem.precision == Precision::single ? maker_for<float>(problem) : maker_for<double>(problem);
  return make(job, watchdog, problem, resources, strategy);
}

}  // namespace halox::app
