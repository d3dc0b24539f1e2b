// The whole problem on one rank with plain loops. It shares no kernel, plan or wall code with the solver: only
// the weights and the formulas. It adds in the same order, so a correct run matches it to the last bit.
#pragma once

#include "app/solver/problem.hpp"

namespace halox::app {

using CellValues = std::function<double(const Index3&)>;

CellValues recompute_serially(const Settings& settings, const Problem& problem, std::size_t field, Index steps);

}  // namespace halox::app
