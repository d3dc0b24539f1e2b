#include "comm/sums.hpp"

namespace halox::detail {
namespace {

Packing::Piece turned_round(Packing::Piece piece) {
  std::swap(piece.copy.from, piece.copy.to);
  return piece;
}

/// Each sum goes into the first wave after those of all earlier sums that share a cell with it.
std::vector<SumOrder::Wave> waves_of(const std::vector<Packing::Piece>& sums, std::span<const Field> fields) {
  std::vector<SumOrder::Wave> waves;
  std::vector<std::vector<std::pair<Box, std::size_t>>> placed(fields.size());
  for (const auto& [sum, owned] : sums) {
    std::size_t wave = 0;
    for (const auto& [earlier, its_wave] : placed[sum.to.array]) {
      if (!earlier.intersect(owned).empty()) wave = std::max(wave, its_wave + 1);
    }
    placed[sum.to.array].emplace_back(owned, wave);
    waves.resize(std::max(waves.size(), wave + 1));
    waves[wave][fields[sum.to.array].number].push_back(sum);
  }
  return waves;
}

}  // namespace

Reversed reversed(const Packing& forward, std::span<const Field> fields) {
  Packing back{.scratch = forward.scratch, .buffer = forward.buffer};
  std::vector<Packing::Piece> sums;
  Index scratch_bytes = 0;
  for (const Packing::Piece& piece : forward.local) sums.push_back(turned_round(piece));
  for (const auto& [rank, out, in] : forward.neighbors) {
    Packing::Messages& mirror = back.neighbors.emplace_back(Packing::Messages{rank, {{}, in.bytes}, {{}, out.bytes}});
    for (const Packing::Piece& piece : in.pieces) mirror.out.pieces.push_back(turned_round(piece));
    if (out.bytes > 0) mirror.in.pieces.push_back({{{back.buffer}, {back.scratch, scratch_bytes}, out.bytes, 1, 1}});
    for (const Packing::Piece& piece : out.pieces) {
      kernels::CopyEnd& source = sums.emplace_back(turned_round(piece)).copy.from;
      source.array = back.scratch;
      source.offset += scratch_bytes;
    }
    scratch_bytes += out.bytes;
  }
  return {std::move(back), {waves_of(sums, fields), scratch_bytes}};
}

Sums::Sums(kernels::Device& device, const SumOrder& order)
    : scratch_(device.allocate(order.scratch_bytes)), queue_(device.make_queue(0)) {
  for (const SumOrder::Wave& wave : order.waves) {
    for (const auto& [number, sums] : wave) lists_.push_back(queue_->prepare_sums(sums, number));
  }
}

void Sums::add(std::span<std::byte* const> arrays, Stream stream) {
  queue_->follow(stream);
  for (const auto& list : lists_) list->run(arrays);
  queue_->precede(stream);
}

}  // namespace halox::detail
