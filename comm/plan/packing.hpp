// Turns plans into copies: one message a neighbour, holding all regions of all fields.
#pragma once

#include <span>

#include "comm/plan/messages.hpp"
#include "comm/plan/planned_field.hpp"
#include "kernels/runtime/device.hpp"

namespace halox::detail {

/// The copies number their arrays field by field and block by block. Then come `scratch`, and `buffer` last. Their
/// lists of rows belong to the fields' plans.
struct Packing {
  struct Piece {
    kernels::BoxCopy copy;  ///< Its offset in the buffer counts from the start of its message.
    // For the reverse exchange, which must know which pieces add to the same element.
    Box owned{};          ///< Where the owner has these cells.
    Index component = 0;  ///< The first of its ComponentPlan.
    const PlannedField* field = nullptr;
    bool continues = false;  ///< It has the same cells or entries as the piece before, and other elements of those.
  };
  struct Message {
    std::vector<Piece> pieces{};
    Index bytes = 0;
  };
  struct Messages {
    int rank = 0;
    Message out{};
    Message in{};
  };

  std::vector<Messages> neighbors{};  ///< In order of rank.
  std::vector<Piece> local{};         ///< A rank's copies to itself, which never go through MPI.
  Index scratch = 0;                  ///< Where a reverse exchange collects what it has to add.
  Index buffer = 0;
};

/// `left_out` is by field, or empty. Throws UsageError if the messages would be too large.
Packing packing_of(std::span<const PlannedField> fields, const std::vector<bool>& left_out = {});

MessageLayout message_layout(const Packing& packing);
/// The same for fields of these element sizes that share a plan, without making their copies.
MessageLayout message_layout(const Plan& plan, std::span<const Index> element_bytes);

/// Includes the local copies. `links` are in the order of the neighbours.
std::vector<kernels::BoxCopy> pack_copies(const Packing& packing, const std::vector<Link>& links);
std::vector<kernels::BoxCopy> unpack_copies(const Packing& packing, const std::vector<Link>& links);

/// Splits pack_copies() so that, once the lists up to one have run, so much of every message is packed.
std::vector<std::vector<kernels::BoxCopy>> by_partition(const std::vector<kernels::BoxCopy>& copies, Index buffer,
                                                        const std::vector<Link>& links, int partitions);

}  // namespace halox::detail
