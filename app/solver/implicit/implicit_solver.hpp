// A step that solves for each field: backward Euler, or Poisson's equation at once.
#pragma once

#include "app/solver/field_solver.hpp"
#include "app/solver/implicit/conjugate_gradients.hpp"
#include "app/solver/implicit/finest_level.hpp"

namespace halox::app {

template <class T>
class ImplicitSolver final : public FieldSolver<T> {
 public:
  using FieldSolver<T>::FieldSolver;

  /// Builds the matrices, before any strategy is adopted. Collective. Throws bad input if no solution exists.
  void prepare(const Resources& resources, const Strategy& strategy) {
    this->job_.together([&] {
      work_ = std::make_unique<Workspace<T>>(this->job_, this->watchdog_, this->problem_, resources,
                                             this->scheme().layout, strategy.tuning);
    });
    work_->own_fingerprint = [this](const T* vector) { return this->waiting_backend().fingerprint(vector); };
    work_->exchanges = [this] { return this->in_use_->of_a_solve(); };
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
    log_.levels = work_->costs;
  }

  ImplicitSolver(const ImplicitSolver&) = delete;
  ImplicitSolver& operator=(const ImplicitSolver&) = delete;
  ~ImplicitSolver() override { this->in_use_ = this->held_ = nullptr; }  // They hold the arrays of the solves.

  void advance(int steps) override {
    this->prepare_rows(steps);
    log_.last_step.clear();
    for (std::size_t field = 0; field < this->arrays_.fields(); ++field) {
      T* const u = this->current(field);
      this->finish();
      update_forcing(field, std::min(this->step_, std::max<Index>(this->problem_.steps - 1,
                                                                  0)));  // A benchmark goes on past the end.
      T* const before = this->arrays_.predecessor(field).data;
      const Box& block = work_->finest.block;
      work_->run(0, block, {{kernels::Combination<T>{work_->finest.shape, 1, u, 0, u, before}, block}});
      const auto& [solver, forcing] = fields_[field];
      log_.last_step.emplace_back(solver->solve(u, before, forcing.data, this->step_, log_.observer)).field = field;
      work_->finish();
      this->backend_->visit_points(u, field, this->arrays_.timetable().row_of(this->step_));
    }
    ++this->step_;
  }

  FieldViews views() override {
    FieldViews all = FieldSolver<T>::views();
    all.before_solve = this->views_of(&Arrays<T>::predecessor);
    return all;
  }

  LoopSeconds seconds() override {
    LoopSeconds all = FieldSolver<T>::seconds();
    for (const LevelCost& level : log_.levels) all.compute += level.stencil;
    return all;
  }

  [[nodiscard]] const Exchange& exchange() const override {
    return work_->exchanges()[fields_.front().solver->finest_exchange()];
  }
  SolveLog* solve_log() override { return &log_; }

  [[nodiscard]] GraphUse graph_use() const override {
    if (!this->strategy_.graph) return GraphUse::not_asked;
    return this->in_use_->can_be_captured() ? GraphUse::no_round_repeated : GraphUse::needs_host;
  }

 private:
  struct FieldProblem {
    std::shared_ptr<ConjugateGradients<T>> solver;
    View<T> forcing;
  };

  [[nodiscard]] bool sums_changes_in_rounds() const override { return false; }
  [[nodiscard]] std::span<const std::vector<DistributedField>> more_exchanges() const override {
    return work_->planned;
  }

  /// Brings the boundary values and the point sources to those of this step.
  void update_forcing(std::size_t field, Index step) {
    const Problem& problem = work_->problem;
    const Box& block = work_->finest.block;
    const kernels::Geometry& geometry = problem.field_geometries[field];
    const bool boundary_varies = geometry.varies != decltype(geometry.varies){};
    if (!boundary_varies && problem.sources.empty()) return;

    const Box inner = boundary_varies ? geometry.away_from_boundaries(block) : block;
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

  std::unique_ptr<Workspace<T>> work_;
  std::vector<FieldProblem> fields_;
  SolveLog log_;
};

}  // namespace halox::app
