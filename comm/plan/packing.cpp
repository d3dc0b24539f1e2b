#include "comm/plan/packing.hpp"

#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

using kernels::box_copy;
using kernels::BoxCopy;
using kernels::copy_end;
using kernels::CopyEnd;

/// Padded, so that the next region is aligned for wide loads whatever its element type.
Index packed_bytes(const Region& region, Index element_bytes) {
  return kernels::round_up(region.ghosts.volume() * element_bytes, 16);
}

/// The next place in a message.
CopyEnd append(Packing::Message& message, Index buffer, const Region& region, Index element_bytes) {
  const Index row_bytes = region.ghosts.extent(0) * element_bytes;
  const CopyEnd packed{buffer, message.bytes, row_bytes, row_bytes * region.ghosts.extent(1)};
  message.bytes += packed_bytes(region, element_bytes);
  return packed;
}

void add_field(Packing& packing, Index n, const Field& field, const Plan& plan) {
  const Index size = field.element_bytes;
  const auto piece = [&](const CopyEnd& from, const CopyEnd& to, const Region& region) {
    return Packing::Piece{box_copy(from, to, region.owned, size), region.owned};
  };
  for (const Neighbor& neighbor : plan.neighbors) {
    auto at = std::ranges::lower_bound(packing.neighbors, neighbor.rank, {}, &Packing::Messages::rank);
    if (at == packing.neighbors.end() || at->rank != neighbor.rank) at = packing.neighbors.insert(at, {neighbor.rank});
    for (const Region& region : neighbor.sends) {
      const CopyEnd packed = append(at->out, packing.buffer, region, size);
      at->out.pieces.push_back(piece(copy_end(n, field, region.owned.lo), packed, region));
    }
    for (const Region& region : neighbor.receives) {
      const CopyEnd packed = append(at->in, packing.buffer, region, size);
      at->in.pieces.push_back(piece(packed, copy_end(n, field, region.ghosts.lo), region));
    }
  }
  for (const Region& region : plan.local) {
    packing.local.push_back(piece(copy_end(n, field, region.owned.lo), copy_end(n, field, region.ghosts.lo), region));
  }
}

/// The planes of a pack copy that begin in this range of the buffer, or its rows if it has one plane.
BoxCopy beginning_in(BoxCopy copy, Index begin, Index end) {
  const auto pitch = copy.planes > 1 ? &CopyEnd::plane_pitch : &CopyEnd::row_pitch;
  Index& count = copy.planes > 1 ? copy.planes : copy.rows;
  const auto before = [&](Index offset) {
    return std::min(kernels::divide_up(std::max<Index>(offset - copy.to.offset, 0), copy.to.*pitch), count);
  };
  const Index skipped = before(begin);
  count = before(end) - skipped;
  for (CopyEnd* side : {&copy.from, &copy.to}) side->offset += skipped * (side->*pitch);
  return copy;
}

}  // namespace

Packing packing_of(std::span<const Field> fields, std::span<const SharedPlan> plans) {
  Packing packing{.scratch = std::ssize(fields), .buffer = std::ssize(fields) + 1};
  for (Index n = 0; n < std::ssize(fields); ++n) {
    if (!fields[n].is_absent()) add_field(packing, n, fields[n], *plans[n]);
  }
  return packing;
}

MessageLayout message_layout(const Packing& packing) {
  MessageLayout messages;
  for (const auto& [rank, out, in] : packing.neighbors) messages.add(rank, out.bytes, in.bytes);
  return messages;
}

MessageLayout message_layout(const Plan& plan, std::span<const Index> element_bytes) {
  const auto message_bytes = [&](const std::vector<Region>& regions) {
    Index bytes = 0;
    for (const Index size : element_bytes) {
      for (const Region& region : regions) bytes += packed_bytes(region, size);
    }
    return bytes;
  };
  MessageLayout messages;
  for (const auto& [rank, sends, receives] : plan.neighbors) {
    messages.add(rank, message_bytes(sends), message_bytes(receives));
  }
  return messages;
}

std::vector<BoxCopy> pack_copies(const Packing& packing, const std::vector<Link>& links) {
  std::vector<BoxCopy> copies;
  for (std::size_t link = 0; link < links.size(); ++link) {
    for (const Packing::Piece& piece : packing.neighbors[link].out.pieces) {
      copies.emplace_back(piece.copy).to.offset += links[link].send.offset;
    }
  }
  for (const Packing::Piece& piece : packing.local) copies.push_back(piece.copy);
  return copies;
}

std::vector<BoxCopy> unpack_copies(const Packing& packing, const std::vector<Link>& links) {
  std::vector<BoxCopy> copies;
  for (std::size_t link = 0; link < links.size(); ++link) {
    for (const Packing::Piece& piece : packing.neighbors[link].in.pieces) {
      copies.emplace_back(piece.copy).from.offset += links[link].receive.offset;
    }
  }
  return copies;
}

std::vector<std::vector<BoxCopy>> by_partition(const std::vector<BoxCopy>& copies, Index buffer,
                                               const std::vector<Link>& links, int partitions) {
  if (partitions == 1) return {copies};
  std::vector<std::vector<BoxCopy>> lists(partitions);
  for (const BoxCopy& copy : copies) {
    if (copy.to.array != buffer) {
      lists[0].push_back(copy);
      continue;
    }
    const auto holds_it = [&](const Link& link) { return copy.to.offset < link.send.offset + link.send.bytes; };
    const Slot& message = std::ranges::find_if(links, holds_it)->send;
    for (int n = 0; n < partitions; ++n) {
      const Slot slot = message.partition(n, partitions);
      const BoxCopy piece = beginning_in(copy, slot.offset, slot.offset + slot.bytes);
      if (piece.bytes() > 0) lists[n].push_back(piece);
    }
  }
  return lists;
}

}  // namespace halox::detail
