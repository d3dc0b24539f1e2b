// How much a rank will allocate and send, worked out before it does.
#pragma once

#include "app/solver/strategy.hpp"
#include "comm/methods/method.hpp"

namespace halox::app {

/// Doubles, since a mistaken grid may need more than an integer holds.
struct Footprint {
  double host_bytes = 0;
  double device_bytes = 0;
  double message_bytes = 0;  ///< Sent in one exchange.
  Index messages = 0;
};

/// A deep halo of a stencil with two levels holds both.
inline int levels_exchanged(const kernels::Stencil& stencil, int depth) {
  return stencil.has_two_levels() && depth > 1 ? 2 : 1;
}
/// A GPU does not step in place, and needs two more arrays to write both to.
inline int arrays_per_field(const kernels::Stencil& stencil, int depth, bool on_gpu) {
  return on_gpu ? 2 * levels_exchanged(stencil, depth) : 2;
}

/// The arrays that all fields share.
inline int coefficient_arrays(const Discretisation& discretisation) {
  const int faces = discretisation.stencil.form == kernels::Form::flux ? discretisation.stencil.axes : 0;
  return faces + (discretisation.term.formula.varies_in_space() ? 1 : 0);
}

kernels::Layout layout_of(const Problem& problem, int rank, int depth, Index cell_bytes, BackendKind backend);

/// A rank's messages in one exchange.
detail::Traffic traffic_of(const Problem& problem, int depth, int rank);
/// Those of its bytes that leave its node.
Index bytes_to_other_nodes(const detail::Traffic& traffic, std::span<const int> node_of_rank, int rank);
/// The cells that a rank computes in a step on average, over all fields, and with the ghosts of a deep halo.
double updates_per_step(const Problem& problem, int depth, const Box& block);

/// A rank that has the most neighbours, in rank order.
int inner_rank(const Problem& problem);

Footprint footprint_of(const Problem& problem, const Strategy& strategy, int rank);
/// The most that any rank needs. The blocks must be in rank order.
Footprint largest_footprint(const Problem& problem, const Strategy& strategy);

/// Why the run will not fit on some node or GPU; empty if it will. Collective.
std::string shortage_of_memory(const Job& job, const Resources& resources, const Footprint& mine);

}  // namespace halox::app
