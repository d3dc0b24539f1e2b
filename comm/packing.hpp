// Turns a plan into copies: one message a neighbour, holding all regions of all fields.
//
// The copies number their arrays as the fields are numbered, with the packed buffer last.
#pragma once

#include <span>

#include "comm/methods/method.hpp"
#include "comm/plan/plan.hpp"

namespace halox::detail {

/// The sizes of the messages for fields with these element sizes.
Traffic traffic_of(const Plan& plan, std::span<const Index> element_bytes);

/// Includes the copies that a rank makes to itself, which never go through MPI.
std::vector<kernels::BoxCopy> pack_copies(const Plan& plan, std::span<const Field> fields,
                                          const std::vector<Link>& links);
std::vector<kernels::BoxCopy> unpack_copies(const Plan& plan, std::span<const Field> fields,
                                            const std::vector<Link>& links);

/// Splits pack_copies() so that, once the lists up to one have run, so much of every message is packed.
std::vector<std::vector<kernels::BoxCopy>> by_partition(const std::vector<kernels::BoxCopy>& copies, Index fields,
                                                        const std::vector<Link>& links, int partitions);

}  // namespace halox::detail
