// The integrals of a run file, on the host and in double. Their bits do not depend on the split.
#pragma once

#include "app/common/field_view.hpp"
#include "app/solver/results.hpp"

namespace halox::app {

/// Collective. The ghosts that the integrals read must have been exchanged.
std::vector<Integral> integrals_of(const Job& job, const Problem& problem, int threads,
                                   const std::vector<FieldView>& fields, Index step);

}  // namespace halox::app
