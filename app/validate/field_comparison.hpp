// Compares every cell of a field, and says where the bad ones lie. Errors that gather along a cut between ranks
// point at the exchange; others at the equation, the boundaries or the tolerance.
#pragma once

#include "app/common/field_view.hpp"
#include "app/solver/results.hpp"

namespace halox::app {

class FieldComparison {
 public:
  FieldComparison(const Job& job, const Problem& problem, const FieldView& field, double allowed);

  /// Compares a part of this rank's block.
  void add(const Box& chunk, const kernels::CellTable<double>& expected);

  /// Collective.
  void conclude(const std::string& against, Validation& validation) const;
  /// Takes the place of the two calls above if the whole grid's largest error is allowed, and returns whether it is.
  bool passes_with(double largest_error, const std::string& against, Validation& validation) const;

 private:
  struct Cut {
    Index distance = std::numeric_limits<Index>::max();  ///< Cells between it and the cell.
    int axis = 0;
    Index position = 0;  ///< The index of the first cell above it.
    Index3 beyond{};     ///< A cell on its far side.
  };

  struct Errors {
    double sum = 0;
    Index cells = 0;
    Index bad = 0;
  };

  struct Tally {
    double worst_error = -1;
    Index3 worst_cell{};
    double worst_actual = 0;
    double worst_expected = 0;
    Errors near_cuts;
    Errors elsewhere;

    Tally operator+(const Tally& other) const;
  };

  [[nodiscard]] Cut nearest_cut(const Box& block, const Index3& cell) const;
  [[nodiscard]] std::string whereabouts(const Tally& tally) const;

  const Job& job_;
  const Problem& problem_;
  const FieldView& field_;
  double allowed_;
  Index band_;  ///< Cells closer to a cut than this count as near it.
  Tally tally_;
};

}  // namespace halox::app
