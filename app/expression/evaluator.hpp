// Formulas are evaluated on the host, in double, so every back end starts from the same bits.
#pragma once

#include <map>
#include <optional>

#include "app/common/mesh.hpp"
#include "app/expression/expression.hpp"

namespace halox::app {

/// Evaluates one expression, on one thread, a row along x at a time. A term keeps its values until the row moves along
/// an axis that it uses: in sin(x) * cos(y), all rows share their sines, and each takes one cosine.
class Evaluator {
 public:
  /// Keeps the rows of all terms in the cache.
  static constexpr Index longest_row = 512;

  /// The expression must outlive it.
  Evaluator(const Expression& expression, const Mesh& mesh, double time = 0);

  /// Reads now what the cells of `box` need of datasets and fields. Otherwise each row reads its own.
  void read_ahead(const Box& box);
  /// The same for another thread, with nothing read twice.
  void share_data_of(const Evaluator& other);

  /// At the centres of `count` cells from `first`, which may be ghosts; periodic axes are wrapped. With a
  /// `boundary_axis`, on the boundary that these ghosts lie beyond. Valid until the next call.
  std::span<const double> row(const Index3& first, Index count, std::optional<int> boundary_axis = {});

  double at(const Index3& cell) { return row(cell, 1).front(); }
  double on_boundary(const Index3& ghost, int axis) { return row(ghost, 1, axis).front(); }

 private:
  struct Window {
    Box box;
    std::vector<double> values{};
  };
  using Windows = std::map<const GridData*, Window>;

  void evaluate(const Term& term, std::vector<double>& values) const;
  [[nodiscard]] double leaf_value(const Term& term, const Index3& cell) const;

  const std::vector<Term>& terms_;
  Mesh mesh_;
  double time_;
  std::vector<std::vector<double>> values_;  ///< By term, for the row below.
  Box cells_read_;
  std::shared_ptr<const Windows> windows_;
  Index3 first_{};
  Index count_ = 0;
  std::optional<int> boundary_axis_;
};

}  // namespace halox::app
