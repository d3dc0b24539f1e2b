#include "app/expression/evaluator.hpp"

#include "kernels/grid/boundaries.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::app {
namespace {

void raise_to(std::span<const double> bases, int exponent, double* powers) {
  std::ranges::transform(bases, powers, [&](double base) {
    const double product = power_by_multiplying(base, std::abs(exponent), std::multiplies());
    return exponent > 0 ? product : 1 / product;
  });
}

}  // namespace

Evaluator::Evaluator(const Expression& expression, const Mesh& mesh, double time)
    : terms_(expression.terms), mesh_(mesh), time_(time), values_(terms_.size()) {}

void Evaluator::read_ahead(const Box& box) {
  Windows windows;
  for (const Term& term : terms_) {
    if (!term.data) continue;
    const Box needed = box.shifted(term.shift());
    Box& window = windows.try_emplace(term.data.get(), Window{needed}).first->second.box;
    window = kernels::bounding(window, needed);
  }
  for (auto& [data, window] : windows) {
    window.values.resize(window.box.volume(), 1);
    if (data->read) data->read({window.values.data(), ArrayShape::dense(window.box)});
  }
  cells_read_ = box;
  windows_ = std::make_shared<const Windows>(std::move(windows));
}

void Evaluator::share_data_of(const Evaluator& other) {
  cells_read_ = other.cells_read_;
  windows_ = other.windows_;
}

std::span<const double> Evaluator::row(const Index3& first, Index count, std::optional<int> boundary_axis) {
  if (const Box cells = Box::around(first).with_range(0, first[0], first[0] + count);
      !windows_ || (!windows_->empty() && !cells_read_.contains(cells))) {
    read_ahead(cells);
  }
  const bool all_are_stale = count != count_ || boundary_axis != boundary_axis_;
  Axes moved;
  for (int axis = 0; axis < 3; ++axis) moved[axis] = first[axis] != first_[axis];
  first_ = first;
  count_ = count;
  boundary_axis_ = boundary_axis;
  for (std::size_t n = 0; n < terms_.size(); ++n) {
    if (all_are_stale || (terms_[n].varies_along & moved).any()) evaluate(terms_[n], values_[n]);
  }
  return values_.back();
}

void Evaluator::evaluate(const Term& term, std::vector<double>& values) const {
  values.resize(count_);
  const Index distinct = term.varies_along[0] ? count_ : 1;
  if (term.kind == Term::Kind::operation) {
    const auto [a, b, c] = term.operands;
    const bool has_one_exponent =
        term.operation->is_a_power() && terms_[b].varies_along.none() && !terms_[b].varies_in_time;
    if (const std::optional<int> exponent =
            has_one_exponent ? small_whole_exponent(values_[b].front()) : std::nullopt) {
      raise_to(std::span(values_[a]).first(distinct), *exponent, values.data());
    } else {
      term.operation->apply(values.data(), {values_[a].data(), values_[b].data(), values_[c].data()}, distinct);
    }
  } else if (term.kind == Term::Kind::coefficient) {
    values = values_[term.operands[0]];
  } else if (term.data) {
    const Window& window = windows_->at(term.data.get());
    const Index offset = ArrayShape::dense(window.box).offset(Box::around(first_).shifted(term.shift()).lo);
    std::copy_n(window.values.begin() + offset, distinct, values.begin());
  } else {
    for (Index n = 0; n < distinct; ++n) values[n] = leaf_value(term, {first_[0] + n, first_[1], first_[2]});
  }
  std::fill(values.begin() + distinct, values.end(), double{values.front()});
}

double Evaluator::leaf_value(const Term& term, const Index3& cell) const {
  const Index3& cells = mesh_.grid.cells;
  const auto nearest = [&] { return mesh_.nearest(Box::around(cell).shifted(term.shift()).lo); };
  const auto index = [&](int axis) {
    if (term.is_in_a_coefficient) return static_cast<double>(nearest()[axis]);
    if (axis == boundary_axis_) return static_cast<double>(cell[axis] < 0 ? 0 : cells[axis]) - 0.5;
    return static_cast<double>(mesh_.wrapped(cell)[axis]);
  };
  switch (term.kind) {
    case Term::Kind::time:
      return time_;
    case Term::Kind::time_step:
      return mesh_.dt;
    case Term::Kind::spacing:
      return mesh_.spacing[term.axis];
    case Term::Kind::cells:
      return static_cast<double>(cells[term.axis]);
    case Term::Kind::index:
      return index(term.axis);
    case Term::Kind::position:
      return mesh_.origin[term.axis] + (index(term.axis) + 0.5) * mesh_.spacing[term.axis];
    case Term::Kind::cell_number: {
      if (term.is_in_a_coefficient) return static_cast<double>(kernels::cell_number(nearest(), cells));
      Index3 numbered = mesh_.wrapped(cell);  // On a boundary, the cell just inside it.
      if (boundary_axis_) numbered[*boundary_axis_] = cell[*boundary_axis_] < 0 ? 0 : cells[*boundary_axis_] - 1;
      return static_cast<double>(kernels::cell_number(numbered, cells));
    }
    default:
      return term.number;
  }
}

}  // namespace halox::app
