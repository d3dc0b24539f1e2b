#include "comm/exchange/accumulate.hpp"

namespace halox::detail {
namespace {

Packing::Piece with_ends_swapped(Packing::Piece piece) {
  std::swap(piece.copy.from, piece.copy.to);
  return piece;
}

/// Each sum goes into the first pass after those of all earlier sums that share a cell with it.
std::vector<Additions::Pass> passes_of(const std::vector<Packing::Piece>& sums, std::span<const Field> fields) {
  std::vector<Additions::Pass> passes;
  std::vector<std::vector<std::pair<Box, std::size_t>>> placed(fields.size());
  for (const auto& [sum, owned] : sums) {
    std::size_t pass = 0;
    for (const auto& [earlier, its_pass] : placed[sum.to.array]) {
      if (!earlier.intersect(owned).empty()) pass = std::max(pass, its_pass + 1);
    }
    placed[sum.to.array].emplace_back(owned, pass);
    passes.resize(std::max(passes.size(), pass + 1));
    passes[pass][fields[sum.to.array].number].push_back(sum);
  }
  return passes;
}

}  // namespace

Reversed reversed(const Packing& forward, std::span<const Field> fields) {
  Packing back{.scratch = forward.scratch, .buffer = forward.buffer};
  std::vector<Packing::Piece> sums;
  Index scratch_bytes = 0;
  for (const Packing::Piece& piece : forward.local) sums.push_back(with_ends_swapped(piece));
  for (const auto& [rank, out, in] : forward.neighbors) {
    Packing::Messages& mirror = back.neighbors.emplace_back(Packing::Messages{rank, {{}, in.bytes}, {{}, out.bytes}});
    for (const Packing::Piece& piece : in.pieces) mirror.out.pieces.push_back(with_ends_swapped(piece));
    if (out.bytes > 0) mirror.in.pieces.push_back({{{back.buffer}, {back.scratch, scratch_bytes}, out.bytes, 1, 1}});
    for (const Packing::Piece& piece : out.pieces) {
      kernels::CopyEnd& source = sums.emplace_back(with_ends_swapped(piece)).copy.from;
      source.array = back.scratch;
      source.offset += scratch_bytes;
    }
    scratch_bytes += out.bytes;
  }
  return {std::move(back), {passes_of(sums, fields), scratch_bytes}};
}

Accumulator::Accumulator(kernels::Device& device, const Additions& additions)
    : scratch_(device.allocate(additions.scratch_bytes)), queue_(device.make_queue(0)) {
  for (const Additions::Pass& pass : additions.passes) {
    for (const auto& [number, sums] : pass) lists_.push_back(queue_->prepare_sums(sums, number));
  }
}

void Accumulator::add(std::span<std::byte* const> arrays, Stream stream) {
  queue_->follow(stream);
  for (const auto& list : lists_) list->run(arrays);
  queue_->precede(stream);
}

}  // namespace halox::detail
