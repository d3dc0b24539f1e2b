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

}  // namespace halox::detail
