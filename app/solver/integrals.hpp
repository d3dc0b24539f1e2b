// The integrals of a run file, in double. Their bits do not depend on the split.
#pragma once

#include "app/common/field_view.hpp"
#include "app/solver/gpu_integrals.hpp"
#include "app/solver/results.hpp"

namespace halox::app {

/// Collective. The ghosts that the integrals read must have been exchanged. `on_gpu` is null on the CPU.
std::vector<Integral> integrals_of(const Job& job, const Problem& problem, int threads, const FieldViews& fields,
                                   GpuIntegrals* on_gpu, Index step);

}  // namespace halox::app
