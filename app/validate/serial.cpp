#include "app/validate/serial.hpp"

#include <cmath>

#include "app/expression/evaluator.hpp"
#include "app/model/harmonic_mean.hpp"

namespace halox::app {
namespace {

using kernels::BoundaryKind;
using kernels::Form;

template <class T>
class PlainSolver {
 public:
  PlainSolver(const Problem& problem, std::size_t field)
      : mesh_(problem.mesh), stencil_(problem.discretisation.stencil), inside_(mesh_.grid.box()) {
    padded_ = Halo::uniform(stencil_.radius, mesh_.axes).around(inside_);
    stride_ = {1, padded_.extent(0), padded_.extent(0) * padded_.extent(1)};
    list_ghosts(problem.boundary);
    u_ = sample({problem.fields[field].initial});
    next_ = u_;
    adopt(problem.discretisation);
    if (const std::optional<Formula>& rate = problem.fields[field].rate) step_back(*rate, problem.dt.value_or(1));
  }

  void adopt(const Discretisation& discretisation) {
    stencil_ = discretisation.stencil;
    term_ = std::vector<T>();  // Or there would be two at once.
    term_ = sample(discretisation.term);
    if (stencil_.form == Form::flux) list_faces(discretisation);
  }

  void step() {
    for (const Ghost& ghost : ghosts_) u_[ghost.place] = ghost.value(u_);
    for_each_cell(inside_, [&](const Index3& cell) { next_[place_of(cell)] = updated(place_of(cell)); });
    u_.swap(next_);
  }

  double operator()(const Index3& cell) const { return u_[place_of(cell)]; }

 private:
  struct Ghost {
    BoundaryKind kind;
    Index place;
    Index source;
    T addend;

    [[nodiscard]] T value(const std::vector<T>& u) const {
      switch (kind) {
        case BoundaryKind::periodic:
          return u[source];
        case BoundaryKind::dirichlet:
          return addend - u[source];
        case BoundaryKind::neumann:
          return u[source] + addend;
        case BoundaryKind::fixed:
          break;
      }
      return addend;
    }
  };

  [[nodiscard]] Index place_of(const Index3& cell) const {
    Index place = 0;
    for (int axis = 0; axis < 3; ++axis) place += (cell[axis] - padded_.lo[axis]) * stride_[axis];
    return place;
  }

  [[nodiscard]] std::vector<T> sample(const Coefficient& coefficient) const {
    std::vector<T> values(padded_.volume());
    Evaluator formula(coefficient.formula, mesh_);
    for_each_cell(inside_, [&](const Index3& cell) {
      values[place_of(cell)] = static_cast<T>(coefficient.value_for(formula.at(cell)));
    });
    return values;
  }

  /// In the order in which they are filled: x, then y, then z, each over the ghosts of the axes before it.
  void list_ghosts(const Boundaries& boundary) {
    Box filled = inside_;
    for (int axis = 0; axis < mesh_.axes; ++axis) {
      const Index n = mesh_.grid.cells[axis];
      for (const int side : {0, 1}) {
        const BoundaryCondition& condition = boundary[axis][side];
        Evaluator g(condition.value, mesh_);
        for (Index m = 1; m <= stencil_.radius; ++m) {
          const Index index = side == 0 ? -m : n - 1 + m;
          for_each_cell(filled.with_range(axis, index, index + 1), [&](const Index3& ghost) {
            Index3 source = ghost;
            source[axis] = std::clamp<Index>(side == 0 ? m - 1 : n - m, 0, n - 1);
            if (condition.kind == BoundaryKind::periodic) source[axis] = (index + m * n) % n;
            double addend = 0;
            if (condition.kind == BoundaryKind::fixed) addend = g.at(ghost);
            if (condition.kind == BoundaryKind::dirichlet) addend = 2 * g.on_boundary(ghost, axis);
            if (condition.kind == BoundaryKind::neumann) {
              addend = static_cast<double>(2 * m - 1) * mesh_.spacing[axis] * g.on_boundary(ghost, axis);
            }
            ghosts_.push_back({condition.kind, place_of(ghost), place_of(source), static_cast<T>(addend)});
          });
        }
      }
      filled = filled.with_range(axis, padded_.lo[axis], padded_.hi[axis]);
    }
  }

  [[nodiscard]] T plus_arms(T sum, Index here) const {
    for (int axis = 0; axis < mesh_.axes; ++axis) {
      for (Index m = 1; m <= stencil_.radius; ++m) {
        const T pair = u_[here - m * stride_[axis]] + u_[here + m * stride_[axis]];
        sum = std::fma(static_cast<T>(stencil_.arms[axis][m - 1]), pair, sum);
      }
    }
    return sum;
  }

  /// The coefficient of the face below each cell, and of the one above the last.
  void list_faces(const Discretisation& discretisation) {
    Evaluator conductivity(discretisation.conductivity, mesh_);
    for (int axis = 0; axis < mesh_.axes; ++axis) {
      const Index n = mesh_.grid.cells[axis];
      faces_[axis].resize(u_.size());
      for_each_cell(inside_.with_range(axis, 0, n + 1), [&](const Index3& face) {
        const auto value_at = [&](Index index) {
          Index3 cell = face;
          cell[axis] = mesh_.grid.periodic[axis] ? (index + n) % n : std::clamp<Index>(index, 0, n - 1);
          return conductivity.at(cell);
        };
        const double mean = harmonic_mean(value_at(face[axis] - 1), value_at(face[axis]));
        faces_[axis][place_of(face)] = static_cast<T>(discretisation.face_factor[axis] * mean);
      });
    }
  }

  /// For a wave, `next_` holds the level before `u_` until it is overwritten.
  void step_back(const Formula& rate, double dt) {
    step();
    u_.swap(next_);
    Evaluator velocity(rate, mesh_);
    for_each_cell(inside_, [&](const Index3& cell) {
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
        for (int axis = 0; axis < mesh_.axes; ++axis) {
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

  Mesh mesh_;
  kernels::Stencil stencil_;
  Box inside_;
  Box padded_;
  Index3 stride_{};
  std::vector<Ghost> ghosts_;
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
    solver.adopt(problem.discretise(stretch.dt));
    for (; step < stretch.last_step; ++step) solver.step();
  }
  if (!problem.earlier.empty()) solver.adopt(problem.discretisation);
  for (; step < steps; ++step) solver.step();
  return solver;
}

}  // namespace

double serial_bytes(const Problem& problem) {
  const kernels::Stencil& stencil = problem.discretisation.stencil;
  const int arrays = 3 + (stencil.form == Form::flux ? stencil.axes : 0);
  return arrays * cells_in(problem.geometry.read(problem.mesh.grid.box(), 1)) *
         static_cast<double>(problem.cell_bytes());
}

CellValues recompute_serially(const Problem& problem, std::size_t field, Index steps) {
  return problem.precision == Precision::single ? recompute<float>(problem, field, steps)
                                                : recompute<double>(problem, field, steps);
}

}  // namespace halox::app
