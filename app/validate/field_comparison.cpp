#include "app/validate/field_comparison.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/common/words.hpp"

namespace halox::app {

FieldComparison::FieldComparison(const Job& job, const Problem& problem, const FieldView& field, double allowed)
    : job_(job), problem_(problem), field_(field), allowed_(allowed) {
  const Halo& reach = problem.geometry.reach;
  band_ = 1 + std::max(std::ranges::max(reach.low), std::ranges::max(reach.high));
}

FieldComparison::Tally FieldComparison::Tally::operator+(const Tally& other) const {
  const bool mine = std::pair(worst_error, other.worst_cell) > std::pair(other.worst_error, worst_cell);
  Tally total = mine ? *this : other;
  const auto add = [](const Errors& a, const Errors& b) {
    return Errors{a.sum + b.sum, a.cells + b.cells, a.bad + b.bad};
  };
  total.near_cuts = add(near_cuts, other.near_cuts);
  total.elsewhere = add(elsewhere, other.elsewhere);
  return total;
}

FieldComparison::Cut FieldComparison::nearest_cut(const Box& block, const Index3& cell) const {
  const Grid& grid = problem_.mesh.grid;
  Cut nearest;
  for (int axis = 0; axis < 3; ++axis) {
    if (block.extent(axis) == grid.cells[axis]) continue;
    for (const Index beyond : {block.lo[axis] - 1, block.hi[axis]}) {
      const Index distance = std::abs(beyond - cell[axis]) - 1;
      const bool is_boundary = !grid.periodic[axis] && (beyond < 0 || beyond == grid.cells[axis]);
      if (is_boundary || distance >= nearest.distance) continue;
      nearest = {distance, axis, std::max(beyond, block.lo[axis]) % grid.cells[axis], cell};
      nearest.beyond[axis] = kernels::wrap(beyond, grid.cells[axis]);
    }
  }
  return nearest;
}

void FieldComparison::add(const Box& chunk, const kernels::CellTable<double>& expected) {
  std::vector<double> values(chunk.volume());
  const View<double> actual{values.data(), ArrayShape::dense(chunk)};
  field_.read(actual);
  const Box block = problem_.decomposition.block(job_.rank());
  for_each_cell(chunk, [&](const Index3& cell) {
    double error = std::abs(actual[cell] - expected[cell]);
    if (std::isnan(error)) error = std::numeric_limits<double>::infinity();
    if (error > tally_.worst_error) {
      tally_ = {error, cell, actual[cell], expected[cell], tally_.near_cuts, tally_.elsewhere};
    }
    Errors& errors = nearest_cut(block, cell).distance < band_ ? tally_.near_cuts : tally_.elsewhere;
    errors = {errors.sum + error, errors.cells + 1, errors.bad + (error > allowed_ ? 1 : 0)};
  });
}

std::string FieldComparison::whereabouts(const Tally& tally) const {
  const Decomposition& decomposition = problem_.decomposition;
  const auto owner_of = [&](const Index3& cell) { return decomposition.owners(Box::around(cell)).front(); };
  const int owner = owner_of(tally.worst_cell);
  const std::string owned = fmt::format("rank {} owns it. ", owner);
  if (decomposition.ranks() == 1) return owned + "With one rank there is no cut between ranks";
  if (tally.elsewhere.cells == 0) return owned + "The blocks are so thin that every cell lies near a cut between ranks";

  const Cut cut = nearest_cut(decomposition.block(owner), tally.worst_cell);
  const auto mean = [](const Errors& errors) { return errors.sum / static_cast<double>(errors.cells); };
  if (cut.distance >= band_ || mean(tally.near_cuts) < 2 * mean(tally.elsewhere)) {
    return owned + "The bad cells do not lie along a cut between ranks";
  }
  const auto [first, second] = std::minmax({owner, owner_of(cut.beyond)});
  return owned +
         fmt::format("The bad cells lie along the cut between ranks {} and {} at {} = {}, so suspect the exchange",
                     first, second, "ijk"[cut.axis], cut.position);
}

bool FieldComparison::passes_with(double largest_error, const std::string& against, Validation& validation) const {
  if (largest_error > allowed_) return false;
  validation.largest_error = std::max(validation.largest_error.value_or(0), largest_error);
  validation.passed.push_back(
      fmt::format("every cell of {} against {} (largest error {:.3g})", field_.name, against, largest_error));
  return true;
}

void FieldComparison::conclude(const std::string& against, Validation& validation) const {
  const Tally tally = job_.total(tally_);
  const std::string& name = field_.name;
  const Index bad = tally.near_cuts.bad + tally.elsewhere.bad;
  if (passes_with(tally.worst_error, against, validation)) return;
  validation.largest_error = std::max(validation.largest_error.value_or(0), tally.worst_error);
  validation.failed.push_back(
      fmt::format("{} differs from {} by more than {:.3g} in {}. The worst is cell {}, with {} against {}; {}", name,
                  against, allowed_, counted(bad, "cell"), cell_text(tally.worst_cell, problem_.mesh.axes),
                  tally.worst_actual, tally.worst_expected, whereabouts(tally)));
}

}  // namespace halox::app
