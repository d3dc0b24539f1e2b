// Deals the sweeps of a round out to threads, each of which takes its share in skewed tiles.
//
// The threads' slabs go ahead of the seams between them:
//
//     sweep 3  |  slab 1  |     seam     |  slab 2  |
//     sweep 2  |   slab 1   |   seam   |   slab 2   |
//     sweep 1  |    slab 1    | seam |    slab 2    |
#pragma once

#include "kernels/stage/cpu/skewed_tiles.hpp"

namespace halox::kernels {

/// Boxes are in sweep order.
class TileSchedule {
 public:
  using Update = std::function<void(std::size_t sweep, const Box& cells, int thread)>;

  /// A thread calls `fence` when it has ended a share.
  TileSchedule(const Box& block, const SkewedTiles& tiles, int threads, void (*fence)())
      : block_(block), tiles_(tiles), threads_(threads), fence_(fence) {}

  /// `part` is the block; or its interior, and in the next call the rest.
  void run(std::span<const Sweep> sweeps, const HollowBox& part, const Update& update, const Progress& progress);

  [[nodiscard]] const Index3& tile() const { return tiles_.tile(); }

 private:
  struct Work {
    std::span<const Sweep> sweeps;
    const Update& update;
    const Progress& progress;
  };

  void run_part(const Work& work, const HollowBox& part);
  /// Takes as many of these as the threads' slabs have room for, and returns their number.
  std::size_t take_some(const Work& work, std::span<const SweepPart> parts) const;
  /// cells_of(share, sweep) bounds shares that need nothing of each other.
  template <class CellsOf>
  void take_in_shares(const Work& work, std::span<const SweepPart> parts, Index shares, CellsOf cells_of) const;
  void take(const Work& work, std::span<const SweepPart> parts, int thread) const;

  Box block_;
  SkewedTiles tiles_;
  int threads_;
  void (*fence_)();
  std::vector<SweepPart> parts_;
};

}  // namespace halox::kernels
