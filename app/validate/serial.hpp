// The whole problem on one rank with plain loops. It shares no kernel, plan or boundary code with the solver: only
// the weights and the formulas. It adds in the same order, so a correct run matches it to the last bit.
#pragma once

#include "app/model/problem.hpp"

namespace halox::app {

using CellValues = std::function<double(const Index3&)>;
using SerialFields = std::function<CellValues(std::size_t field)>;

/// On the leader.
struct Recomputed {
  SerialFields fields{};    ///< With the arithmetic of the run.
  SerialFields solution{};  ///< Of an implicit run: what its solves should give.
};

/// The memory that it takes.
double serial_bytes(const Problem& problem);

/// A stencil's fields are recomputed one at a time, as they are asked for.
SerialFields recompute_serially(const Problem& problem, Index steps);

}  // namespace halox::app
