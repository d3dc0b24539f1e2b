// The whole grid with a border of ghosts, for the serial recomputation. It shares no boundary code with the solver.
#pragma once

#include "app/expression/evaluator.hpp"
#include "app/model/face_mean.hpp"
#include "app/model/problem.hpp"

namespace halox::app {

template <class T>
class PlainGrid {
 public:
  PlainGrid(const Mesh& mesh, int radius)
      : mesh(mesh), radius_(radius), padded_(ArrayShape::dense(Halo::uniform(radius, mesh.axes).around(inside))) {}

  [[nodiscard]] Index size() const { return padded_.box.volume(); }
  [[nodiscard]] Index place_of(const Index3& cell) const { return padded_.offset(cell); }
  [[nodiscard]] Index stride(int axis) const { return padded_.strides()[axis]; }

  /// An evaluator for all cells, ghosts too.
  [[nodiscard]] Evaluator evaluator_of(const Formula& formula, double time = 0) const {
    Evaluator evaluator(formula, mesh, time);
    evaluator.read_ahead(padded_.box);
    return evaluator;
  }

  [[nodiscard]] std::vector<T> sample(const Coefficient& coefficient, bool with_ghosts = false) const {
    std::vector<T> values(size());
    Evaluator formula = evaluator_of(coefficient.formula);
    for_each_cell(with_ghosts ? padded_.box : inside, [&](const Index3& cell) {
      values[place_of(cell)] = static_cast<T>(coefficient.value_for(formula.at(cell)));
    });
    return values;
  }

  /// By axis, the coefficient of the face below each cell, and of the one above the last.
  [[nodiscard]] std::array<std::vector<T>, 3> faces_of(const Discretisation& discretisation) const {
    Evaluator conductivity = evaluator_of(discretisation.conductivity);
    std::array<std::vector<T>, 3> faces;
    for (int axis = 0; axis < mesh.axes; ++axis) {
      const Index n = mesh.grid.cells[axis];
      faces[axis].resize(size());
      for_each_cell(inside.with_range(axis, 0, n + 1), [&](const Index3& face) {
        const auto value_at = [&](Index index) {
          Index3 cell = face;
          cell[axis] = mesh.grid.periodic[axis] ? (index + n) % n : std::clamp<Index>(index, 0, n - 1);
          return conductivity.at(cell);
        };
        const double mean = face_mean(discretisation.face_mean, value_at(face[axis] - 1), value_at(face[axis]));
        faces[axis][place_of(face)] = static_cast<T>(discretisation.face_factor[axis] * mean);
      });
    }
    return faces;
  }

  /// Fills the ghosts of `u` as `boundary` has them at this time. The list is kept while it holds.
  void fill_ghosts(const Boundaries& boundary, double time, std::vector<T>& u) {
    const auto varies = [](const auto& sides) {
      return sides[0].value.varies_in_time() || sides[1].value.varies_in_time();
    };
    std::vector<Ghost>& ghosts = ghosts_[&boundary];
    if (ghosts.empty() || std::ranges::any_of(boundary, varies)) ghosts = list_ghosts(boundary, time);
    for (const Ghost& ghost : ghosts) u[ghost.place] = ghost.value(u);
  }

  /// Those of step `step`.
  void add_sources(const Problem& problem, std::size_t field, Index step, std::vector<T>& u) const {
    for (const PointSource& source : problem.sources) {
      if (source.field == field) {
        u[place_of(source.cell)] += static_cast<T>(source.amount(mesh, step, problem.time_in(step), problem.precision));
      }
    }
  }

  Mesh mesh;
  Box inside = mesh.grid.box();

 private:
  using BoundaryKind = kernels::BoundaryKind;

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

  /// In the order in which they are filled: x, then y, then z, each over the ghosts of the axes before it.
  [[nodiscard]] std::vector<Ghost> list_ghosts(const Boundaries& boundary, double time) const {
    std::vector<Ghost> ghosts;
    Box filled = inside;
    for (int axis = 0; axis < mesh.axes; ++axis) {
      const Index n = mesh.grid.cells[axis];
      for (const int side : {0, 1}) {
        const BoundaryCondition& condition = boundary[axis][side];
        Evaluator g = evaluator_of(condition.value, time);
        for (Index m = 1; m <= radius_; ++m) {
          const Index index = side == 0 ? -m : n - 1 + m;
          for_each_cell(filled.with_range(axis, index, index + 1), [&](const Index3& ghost) {
            Index3 source = ghost;
            source[axis] = std::clamp<Index>(side == 0 ? m - 1 : n - m, 0, n - 1);
            if (condition.kind == BoundaryKind::periodic) source[axis] = (index + m * n) % n;
            double addend = 0;
            if (condition.kind == BoundaryKind::fixed) addend = g.at(ghost);
            if (condition.kind == BoundaryKind::dirichlet) addend = 2 * g.on_boundary(ghost, axis);
            if (condition.kind == BoundaryKind::neumann) {
              addend = static_cast<double>(2 * m - 1) * mesh.spacing[axis] * g.on_boundary(ghost, axis);
            }
            ghosts.push_back({condition.kind, place_of(ghost), place_of(source), static_cast<T>(addend)});
          });
        }
      }
      filled = filled.with_range(axis, padded_.box.lo[axis], padded_.box.hi[axis]);
    }
    return ghosts;
  }

  int radius_;
  ArrayShape padded_;
  std::map<const Boundaries*, std::vector<Ghost>> ghosts_;
};

}  // namespace halox::app
