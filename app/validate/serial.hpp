// The whole problem on one rank with plain loops. It shares no kernel, plan or boundary code with the solver: only
// the weights and the formulas. It adds in the same order, so a correct run matches it to the last bit.
#pragma once

#include "app/model/problem.hpp"

namespace halox::app {

using CellValues = std::function<double(const Index3&)>;

/// The memory that it takes.
double serial_bytes(const Problem& problem);

CellValues recompute_serially(const Problem& problem, std::size_t field, Index steps);

}  // namespace halox::app
