#include "comm/packing.hpp"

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

Index message_bytes(const std::vector<Region>& regions, std::span<const Index> element_bytes) {
  Index bytes = 0;
  for (const Index size : element_bytes) {
    for (const Region& region : regions) bytes += packed_bytes(region, size);
  }
  return bytes;
}

/// Calls visit(field number, region, its place in the buffer) in the order of a message.
template <class Visit>
void for_each_packed(const std::vector<Region>& regions, std::span<const Field> fields, Index offset, Visit visit) {
  for (Index n = 0; n < std::ssize(fields); ++n) {
    for (const Region& region : regions) {
      const Index row_bytes = region.ghosts.extent(0) * fields[n].element_bytes;
      visit(n, region, CopyEnd{std::ssize(fields), offset, row_bytes, row_bytes * region.ghosts.extent(1)});
      offset += packed_bytes(region, fields[n].element_bytes);
    }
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

Traffic traffic_of(const Plan& plan, std::span<const Index> element_bytes) {
  Traffic traffic;
  for (const Neighbor& neighbor : plan.neighbors) {
    traffic.add(neighbor.rank, message_bytes(neighbor.sends, element_bytes),
                message_bytes(neighbor.receives, element_bytes));
  }
  return traffic;
}

std::vector<BoxCopy> pack_copies(const Plan& plan, std::span<const Field> fields, const std::vector<Link>& links) {
  std::vector<BoxCopy> copies;
  for (std::size_t link = 0; link < links.size(); ++link) {
    for_each_packed(plan.neighbors[link].sends, fields, links[link].send.offset,
                    [&](Index n, const Region& region, const CopyEnd& packed) {
                      copies.push_back(box_copy(copy_end(n, fields[n], region.owned.lo), packed, region.owned,
                                                fields[n].element_bytes));
                    });
  }
  for (Index n = 0; n < std::ssize(fields); ++n) {
    for (const Region& region : plan.local) {
      copies.push_back(box_copy(copy_end(n, fields[n], region.owned.lo), copy_end(n, fields[n], region.ghosts.lo),
                                region.owned, fields[n].element_bytes));
    }
  }
  return copies;
}

std::vector<BoxCopy> unpack_copies(const Plan& plan, std::span<const Field> fields, const std::vector<Link>& links) {
  std::vector<BoxCopy> copies;
  for (std::size_t link = 0; link < links.size(); ++link) {
    for_each_packed(plan.neighbors[link].receives, fields, links[link].receive.offset,
                    [&](Index n, const Region& region, const CopyEnd& packed) {
                      copies.push_back(box_copy(packed, copy_end(n, fields[n], region.ghosts.lo), region.ghosts,
                                                fields[n].element_bytes));
                    });
  }
  return copies;
}

std::vector<std::vector<BoxCopy>> by_partition(const std::vector<BoxCopy>& copies, Index fields,
                                               const std::vector<Link>& links, int partitions) {
  if (partitions == 1) return {copies};
  std::vector<std::vector<BoxCopy>> lists(partitions);
  for (const BoxCopy& copy : copies) {
    if (copy.to.array != fields) {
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
