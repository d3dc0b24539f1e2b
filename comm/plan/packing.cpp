#include "comm/plan/packing.hpp"

#include "comm/plan/strided_copy.hpp"
#include "halox/error.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

using kernels::BoxCopy;
using kernels::CopyEnd;

/// Padded, so that the next region is aligned for wide loads whatever its element type.
Index packed_bytes(Index elements, Index element_bytes) { return kernels::round_up(elements * element_bytes, 16); }

/// Elements along four axes, in an array or in a message.
struct Elements {
  CopyEnd first;
  std::array<Index, 4> extents{};
  std::array<Index, 4> strides{};
};

/// Adds the pieces of one field.
class FieldPacker {
 public:
  FieldPacker(const PlannedField& field, Packing& packing) : field_(field), packing_(packing) {}

  void add(const ComponentPlan& components) {
    const auto owned_in = [&](const Region& region) { return cells_of(region.owner_block, region.owned, components); };
    const auto ghosts_in = [&](const Region& region) {
      return cells_of(region.ghost_block, region.ghosts, components);
    };
    const auto piece_of = [&](const Region& region) { return Packing::Piece{{}, region.owned, components.first}; };
    for (const Neighbor& neighbor : components.plan.neighbors) {
      Packing::Messages& messages = messages_of(neighbor.rank);
      for (const Region& region : neighbor.sends) send(owned_in(region), piece_of(region), messages.out);
      for (const Region& region : neighbor.receives) receive(ghosts_in(region), piece_of(region), messages.in);
    }
    for (const Region& region : components.plan.local) {
      add_pieces(owned_in(region), ghosts_in(region), piece_of(region), packing_.local);
    }
  }

  void add(const EntryList& list) {
    if (field_.arrays.front().empty()) return;
    // A sign changes where the ghost is written, so the sender need not know of it.
    Packing::Piece with_sign;
    if (list.negates) with_sign.copy.negates = field_.number;
    if (list.ghosts.empty()) {
      send(entries_of(list.owned), {}, messages_of(list.other_rank).out);
    } else if (list.owned.empty()) {
      receive(entries_of(list.ghosts), with_sign, messages_of(list.other_rank).in);
    } else {
      add_pieces(entries_of(list.owned), entries_of(list.ghosts), with_sign, packing_.local);
    }
  }

 private:
  Packing::Messages& messages_of(int rank) {
    const auto at = std::ranges::lower_bound(packing_.neighbors, rank, {}, &Packing::Messages::rank);
    return at != packing_.neighbors.end() && at->rank == rank ? *at : *packing_.neighbors.insert(at, {rank});
  }

  [[nodiscard]] Elements cells_of(int block, const Box& cells, const ComponentPlan& components) const {
    const ArrayLayout& array = field_.arrays[block];
    const Index count = std::min(components.end, array.fourth_extent) - components.first;
    Index offset = components.first * array.strides[fourth_axis];
    for (int axis = 0; axis < 3; ++axis) offset += (cells.lo[axis] - array.box.lo[axis]) * array.strides[axis];
    return {{field_.first_array + block, offset},
            {cells.extent(0), cells.extent(1), cells.extent(2), count},
            array.strides};
  }

  [[nodiscard]] Elements entries_of(const std::vector<kernels::RowNumber>& entries) const {
    const ArrayLayout& array = field_.arrays.front();
    return {{.array = field_.first_array, .row_list = entries.data()},
            {array.extent(0), array.extent(1), array.extent(2), std::ssize(entries)},
            array.strides};
  }

  /// Makes room for so many elements at the end of a message.
  Elements append_to(Packing::Message& message, const std::array<Index, 4>& extents) const {
    Elements packed{{packing_.buffer, message.bytes}, extents};
    Index elements = 1;
    for (const int axis : field_.order) {
      packed.strides[axis] = elements * field_.element_bytes;
      elements *= extents[axis];
    }
    message.bytes += packed_bytes(elements, field_.element_bytes);
    return packed;
  }

  void send(const Elements& owned, const Packing::Piece& piece, Packing::Message& message) {
    add_pieces(owned, append_to(message, owned.extents), piece, message.pieces);
  }

  void receive(const Elements& ghosts, const Packing::Piece& piece, Packing::Message& message) {
    add_pieces(append_to(message, ghosts.extents), ghosts, piece, message.pieces);
  }

  /// The new pieces take their sign, owned cells and component from `piece`.
  void add_pieces(const Elements& from, const Elements& to, Packing::Piece piece, std::vector<Packing::Piece>& pieces) {
    const BoxCopy element{from.first, to.first, field_.element_bytes, 1, 1, piece.copy.negates};
    std::array<CopyAxis, 4> axes;
    std::ranges::transform(field_.order, axes.begin(), [&](int axis) {
      const bool is_listed = axis == fourth_axis && element.has_row_list();
      return CopyAxis{from.extents[axis], from.strides[axis], to.strides[axis], is_listed};
    });
    copies_.clear();
    add_strided_copy(element, axes, copies_);
    piece.field = &field_;
    for (const BoxCopy& copy : copies_) {
      piece.copy = copy;
      pieces.push_back(piece);
      piece.continues = true;
    }
  }

  const PlannedField& field_;
  Packing& packing_;
  std::vector<BoxCopy> copies_;  ///< Kept only to reuse its memory.
};

/// The planes of a pack copy that begin in this range of the buffer, or its rows if it has one plane.
BoxCopy beginning_in(const BoxCopy& copy, Index begin, Index end) {
  const bool by_planes = copy.planes > 1;
  const Index pitch = std::max<Index>(by_planes ? copy.to.plane_pitch : copy.to.row_pitch, 1);
  const auto before = [&](Index offset) {
    return std::min(kernels::divide_up(std::max<Index>(offset - copy.to.offset, 0), pitch),
                    by_planes ? copy.planes : copy.rows);
  };
  return by_planes ? copy.with_planes(before(begin), before(end)) : copy.with_rows(before(begin), before(end));
}

}  // namespace

Packing packing_of(std::span<const PlannedField> fields, const std::vector<bool>& left_out) {
  const Index arrays = fields.back().first_array + std::ssize(fields.back().arrays);
  Packing packing{.scratch = arrays, .buffer = arrays + 1};
  for (std::size_t n = 0; n < fields.size(); ++n) {
    if (!left_out.empty() && left_out[n]) continue;
    FieldPacker packer(fields[n], packing);
    for (const ComponentPlan& components : fields[n].plan->on_grid) packer.add(components);
    for (const EntryList& list : fields[n].plan->lists) packer.add(list);
  }
  constexpr Index most_bytes = Index{15} << 30U;  // Leaves room for padding below what an int counts in words.
  const MessageLayout messages = message_layout(packing);
  if (std::max(messages.send_bytes, messages.receive_bytes) > most_bytes) {
    throw UsageError("one rank's halos exceed 15 GiB; use more ranks, a thinner halo or fewer fields");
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
      for (const Region& region : regions) bytes += packed_bytes(region.ghosts.volume(), size);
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
    for (Packing::Piece piece : packing.neighbors[link].out.pieces) {
      piece.copy.to.offset += links[link].send.offset;
      add_with_runs(piece.copy, copies);
    }
  }
  for (const Packing::Piece& piece : packing.local) add_with_runs(piece.copy, copies);
  return copies;
}

std::vector<BoxCopy> unpack_copies(const Packing& packing, const std::vector<Link>& links) {
  std::vector<BoxCopy> copies;
  for (std::size_t link = 0; link < links.size(); ++link) {
    for (Packing::Piece piece : packing.neighbors[link].in.pieces) {
      piece.copy.from.offset += links[link].receive.offset;
      add_with_runs(piece.copy, copies);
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
