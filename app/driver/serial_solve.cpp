#include "app/driver/serial_solve.hpp"

#include "app/solver/solver.hpp"
#include "app/validate/serial_implicit.hpp"

namespace halox::app {

Recomputed solve_serially(const Problem& problem, Watchdog& watchdog, Index steps) {
  const Job alone(MPI_COMM_SELF);
  const Resources resources{.caches = detail::caches_per_thread(1)};
  const ArrayShape shape = ArrayShape::dense(problem.mesh.grid.box());
  const auto fields = std::make_shared<std::vector<std::vector<double>>>(problem.fields.size(),
                                                                         std::vector<double>(shape.box.volume()));
  const auto plain = std::make_shared<std::vector<PlainImplicit>>();
  plain->reserve(fields->size());
  for (std::size_t n = 0; n < fields->size(); ++n) plain->emplace_back(problem, n);

  Index step = 0;
  for (const Stretch& stretch : problem.dt ? problem.stretches_to(steps) : std::vector{Stretch{steps, 1}}) {
    Problem whole = problem;
    whole.decomposition = {problem.mesh.grid, 1};
    whole.mesh.dt = stretch.dt;
    whole.discretisation = problem.discretise(stretch.dt);
    const std::unique_ptr<Solver> solver =
        make_solver(alone, watchdog, whole, resources, StrategyModel{whole, resources, {}}.choice());
    const std::vector<FieldView> views = solver->views().current;
    solver->initialise();
    for (std::size_t n = 0; n < views.size(); ++n) {
      (step > 0 ? views[n].write : views[n].read)({(*fields)[n].data(), shape});
    }
    for (solver->resume_at(step); step < stretch.last_step; ++step) {
      solver->advance(1);
      for (std::size_t n = 0; n < views.size(); ++n) {
        views[n].read({(*fields)[n].data(), shape});
        (*plain)[n].step(whole, step, (*fields)[n]);
      }
    }
  }
  return {
      [=](std::size_t field) -> CellValues {
        return [=](const Index3& cell) { return (*fields)[field][shape.offset(cell)]; };
      },
      [=](std::size_t field) -> CellValues { return [=](const Index3& cell) { return (*plain)[field].value(cell); }; }};
}

}  // namespace halox::app
