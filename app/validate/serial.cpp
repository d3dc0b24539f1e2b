#include "app/validate/serial.hpp"

#include <cmath>

#include "app/validate/serial_system.hpp"

namespace halox::app {
namespace {

using kernels::Form;

template <class T>
class PlainSolver {
 public:
  PlainSolver(const Problem& problem, std::size_t field)
      : problem_(problem),
        field_(field),
        stencil_(problem.discretisation.stencil),
        grid_(problem.mesh, stencil_.radius) {
    u_ = grid_.sample({problem.fields[field].initial});
    next_ = u_;
    adopt(problem.discretisation, problem.mesh.dt);
    if (const std::optional<Formula>& rate = problem.fields[field].rate) step_back(*rate, problem.mesh.dt);
  }

  void adopt(const Discretisation& discretisation, double dt) {
    stencil_ = discretisation.stencil;
    grid_.mesh.dt = dt;
    term_ = std::vector<T>();  // Or there would be two at once.
    term_ = grid_.sample(discretisation.term);
    faces_ = {};
    if (stencil_.form == Form::flux) faces_ = grid_.faces_of(discretisation);
  }

  void step(Index number) {
    sweep(problem_.time_at(number));
    u_.swap(next_);
    grid_.add_sources(problem_, field_, number, u_);
  }

  double operator()(const Index3& cell) const { return u_[place_of(cell)]; }

 private:
  [[nodiscard]] Index place_of(const Index3& cell) const { return grid_.place_of(cell); }

  void sweep(double time) {
    grid_.fill_ghosts(problem_.boundary_of(field_), time, u_);
    for_each_cell(grid_.inside, [&](const Index3& cell) { next_[place_of(cell)] = updated(place_of(cell)); });
  }

  [[nodiscard]] T plus_arms(T sum, Index here) const {
    for (int axis = 0; axis < grid_.mesh.axes; ++axis) {
      for (Index m = 1; m <= stencil_.radius; ++m) {
        const T pair = u_[here - m * stride_[axis]] + u_[here + m * stride_[axis]];
        sum = std::fma(static_cast<T>(stencil_.arms[axis][m - 1]), pair, sum);
      }
    }
    return sum;
  }

  /// For a wave, `next_` holds the level before `u_` until it is overwritten.
  void step_back(const Formula& rate, double dt) {
    sweep(0);
    Evaluator velocity = grid_.evaluator_of(rate);
    for_each_cell(grid_.inside, [&](const Index3& cell) {
      const Index here = place_of(cell);
      next_[here] = static_cast<T>(0.5 * u_[here] + 0.5 * next_[here] - dt * velocity.at(cell));
    });
  }

  [[nodiscard]] T updated(Index here) const {
    const T u = u_[here];
    const auto centre = static_cast<T>(stencil_.centre);
    T sum = term_[here];
    switch (stencil_.form) {
      case Form::diffusion:
        return u + plus_arms(std::fma(centre, u, sum), here);
      case Form::leapfrog:
        return std::fma(term_[here], plus_arms(centre * u, here), 2 * u - next_[here]);
      case Form::flux:
        for (int axis = 0; axis < grid_.mesh.axes; ++axis) {
          sum = std::fma(faces_[axis][here], u_[here - stride_[axis]] - u, sum);
          sum = std::fma(faces_[axis][here + stride_[axis]], u_[here + stride_[axis]] - u, sum);
        }
        return u + sum;
      default:
        for (const auto& [offset, weight] : stencil_.points) {
          sum = std::fma(static_cast<T>(weight), u_[here + offset[0] + offset[1] * stride_[1] + offset[2] * stride_[2]],
                         sum);
        }
        return sum;
    }
  }

  const Problem& problem_;
  std::size_t field_;
  kernels::Stencil stencil_;
  PlainGrid<T> grid_;
  Index3 stride_{grid_.stride(0), grid_.stride(1), grid_.stride(2)};
  std::vector<T> u_;
  std::vector<T> next_;
  std::vector<T> term_;
  std::array<std::vector<T>, 3> faces_;
};

template <class T>
CellValues recompute(const Problem& problem, std::size_t field, Index steps) {
  PlainSolver<T> solver(problem, field);
  Index step = 0;
  for (const Stretch& stretch : problem.earlier) {
    solver.adopt(problem.discretise(stretch.dt), stretch.dt);
    for (; step < stretch.last_step; ++step) solver.step(step);
  }
  if (!problem.earlier.empty()) solver.adopt(problem.discretisation, problem.mesh.dt);
  for (; step < steps; ++step) solver.step(step);
  return solver;
}

template <class T>
SerialFields recompute_all(const Problem& problem, Index steps) {
  // A built-in equation has plain loops of its own, so that the check owes nothing to its stages.
  if (problem.system().is_prebuilt()) {
    return [&problem, steps](std::size_t field) { return recompute<T>(problem, field, steps); };
  }
  const auto system = std::make_shared<PlainSystem<T>>(problem);
  for (Index step = 0; step < steps; ++step) system->step(step);
  return [system](std::size_t field) -> CellValues {
    return [system, field](const Index3& cell) { return system->value(field, cell); };
  };
}

}  // namespace

double serial_bytes(const Problem& problem) {
  const kernels::Stencil& stencil = problem.discretisation.stencil;
  if (problem.solver) {  // The solver's arrays, and those of the plain solves.
    const Index fields = std::ssize(problem.fields);
    const Index plain_arrays = (2 + stencil.axes) * fields + 5;
    return problem.cell_count() *
           static_cast<double>((4 * fields + 10) * 8 + plain_arrays * Index{sizeof(long double)});
  }
  const std::size_t arrays = !problem.system().is_prebuilt()
                                 ? 2 * problem.fields.size() + problem.program->tables.size()
                                 : 3 + (stencil.form == Form::flux ? stencil.axes : 0);
  return static_cast<double>(arrays * problem.cell_bytes()) *
         cells_in(problem.geometry.read(problem.mesh.grid.box(), 1));
}

SerialFields recompute_serially(const Problem& problem, Index steps) {
  return problem.precision == Precision::single ? recompute_all<float>(problem, steps)
                                                : recompute_all<double>(problem, steps);
}

}  // namespace halox::app
