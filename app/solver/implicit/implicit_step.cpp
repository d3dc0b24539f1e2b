#include "app/solver/implicit/implicit_step.hpp"

#include "app/solver/implicit/finest_level.hpp"

namespace halox::app {

template <class T>
ImplicitStep<T>::ImplicitStep(std::unique_ptr<Workspace<T>> work) : work_(std::move(work)) {
  const Problem& problem = work_->problem;
  if (!std::isnormal(problem.dt ? static_cast<T>(scale_of(problem)) : scale_of(problem))) {
    Place{problem.cells_place.origin}.refuse(
        "dt times the diffusivity over the square of a cell's size is out of range in " + name_of(problem.precision) +
        " precision; rescale the units");
  }
  const std::vector<kernels::Geometry>& geometries = problem.field_geometries;
  for (std::size_t field = 0; field < problem.fields.size(); ++field) {
    // Fields share a matrix unless their kinds of boundary differ.
    const std::size_t alike =
        std::ranges::find(geometries, geometries[field].boundaries, &kernels::Geometry::boundaries) -
        geometries.begin();
    FieldProblem own{alike < field ? fields_[alike].solver
                                   : std::make_shared<ConjugateGradients<T>>(*work_, problem.boundary_of(field)),
                     {}};
    work_->job.together([&] {
      own.forcing = work_->store.allocate(work_->finest);
      set_forcing(work_->store, problem, problem.boundary_of(field), problem.time_in(0), 0, work_->finest.block,
                  own.forcing);
    });
    own.solver->require_balance(own.forcing.data);
    fields_.push_back(own);
  }
  for (LevelCost& cost : work_->costs) cost = {cost.cells, cost.ranks};  // All that was set-up.
}

template <class T>
void ImplicitStep<T>::update_forcing(std::size_t field, Index step) {
  const Problem& problem = work_->problem;
  const Box& block = work_->finest.block;
  const kernels::Geometry& geometry = problem.field_geometries[field];
  const bool boundary_varies = geometry.varies != decltype(geometry.varies){};
  if (!boundary_varies && problem.sources.empty()) return;

  Box inner = block;  // The cells that touch no boundary whose value varies.
  for (int axis = 0; axis < 3 && boundary_varies; ++axis) {
    if (!geometry.periodic(axis)) inner = inner.intersect(inner.with_range(axis, 1, geometry.cells[axis] - 1));
  }
  const double time = problem.time_in(step);
  const auto set = [&](const Box& cells, double added) {
    set_forcing(work_->store, problem, problem.boundary_of(field), time, added, cells, fields_[field].forcing);
  };
  work_->job.together([&] {
    for (const Box& cells : shell(block, inner)) set(cells, 0);
    for (const PointSource& source : problem.sources) {
      if (source.field != field || !block.contains(source.cell)) continue;
      set(Box::around(source.cell), source.amount(problem.mesh, step, time, problem.precision));
    }
  });
}

template <class T>
SolveRecord ImplicitStep<T>::solve(std::size_t field, Index step, T* u, T* before, const IterationObserver& observe) {
  const Box& block = work_->finest.block;
  const auto& [solver, forcing] = fields_[field];
  update_forcing(field,
                 std::min(step, std::max<Index>(work_->problem.steps - 1, 0)));  // A benchmark goes on past the end.
  work_->run(0, block, {{kernels::Combination<T>{work_->finest.shape, 1, u, 0, u, before}, block}});
  SolveRecord record = solver->solve(u, before, forcing.data, step, observe);
  record.field = field;
  work_->finish();
  return record;
}

template class ImplicitStep<float>;
template class ImplicitStep<double>;

}  // namespace halox::app
