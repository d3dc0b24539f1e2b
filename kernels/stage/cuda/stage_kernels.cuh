// The kernel of each stage on a GPU. It is prebuilt, or NVRTC has compiled it; both give the same bits.
#pragma once

#include <optional>

#include "kernels/stage/cuda/fused_kernel.cuh"
#include "kernels/stage/cuda/stage_module.cuh"
#include "kernels/stage/formula_choice.hpp"

namespace halox::kernels {

inline portable::Columns columns_of(const TiledBox& tiled, const TileShape& tile, const Index3& first_stored) {
  const auto [x, y, z] = tile.threads;
  return {.first_x = tiled.lo[0] - first_stored[0],
          .length = tiled.length,
          .first_y = static_cast<int>(tiled.lo[1] - first_stored[1]),
          .rows = tiled.rows,
          .first_z = static_cast<int>(tiled.lo[2] - first_stored[2]),
          .planes = tiled.planes,
          .lead = tiled.lead,
          .march = tiled.march,
          .threads = {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)},
          .tiles_x = static_cast<unsigned>(divide_up(tiled.lead + tiled.length, x)),
          .tiles_y = static_cast<unsigned>(divide_up(tiled.rows, y)),
          .first_block = tiled.first_block,
          .end_block = tiled.end_block};
}

/// The scheme is in sweep order, and must outlive this.
template <class T>
class GpuStageKernels {
 public:
  using Arguments = portable::StageArguments<T>;
  /// Enqueues one launch, which takes the boxes through so many steps.
  using Kernel = std::function<void(Arguments&, const std::vector<Box>&, int steps)>;

  GpuStageKernels(const Scheme<T>& scheme, Tuning tuning, cudaStream_t stream)
      : scheme_(scheme), tuning_(std::move(tuning)), stream_(stream) {
    for (Index& threads : tuning_.tile) threads = std::min<Index>(threads, max_fused_threads);
    if (tuning_.code) module_.emplace(*tuning_.code);
    for (const Stage& stage : scheme.system->stages) {
      const auto number = static_cast<int>(kernels_.size());
      Kernel& kernel = kernels_.emplace_back();
      if (stage.prebuilt) {
        kernel = prebuilt(*stage.prebuilt, stage.assignments.front().target);
      } else if (module_ && !stage.outputs.empty()) {
        kernel = compiled(module_->kernel(number));
      }
    }
  }
  GpuStageKernels(const GpuStageKernels&) = delete;
  GpuStageKernels& operator=(const GpuStageKernels&) = delete;
  ~GpuStageKernels() = default;

  /// Empty for a stage that writes nothing.
  [[nodiscard]] const Kernel& operator[](int stage) const { return kernels_[stage]; }

 private:
  Kernel prebuilt(const Stencil& stencil, int field) {
    void (*one_step)(SweepArguments<T>) = nullptr;
    std::vector<void (*)(FusedArguments<T>)> fused;  // For two steps and more.
    with_formula(stencil, [&]<class Formula>(Formula) {
      one_step = sweep<T, Formula>;
      if constexpr (fuses_steps<Formula>) {
        unroll<max_fused_steps - 1>([&](auto n) { fused.push_back(fused_sweeps<T, Formula, decltype(n)::value + 2>); });
      }
    });
    const Buffer& points = point_lists_.emplace_back(to_device(points_in_sweep_order<T>(stencil), stream_));
    const Weights<T> weights = weights_of(stencil, reinterpret_cast<const Point<T>*>(points.get()));
    return [this, one_step, fused, weights, field](const Arguments& given, const std::vector<Box>& boxes, int steps) {
      const Pass<T> pass{arrays_of(weights, given), weights, scheme_.layout.shape};
      if (steps > 1) return launch_fused(fused[steps - 2], pass, boxes, steps, scheme_, field, tuning_, stream_);
      const auto [tiling, launch] = tiles_of(boxes);
      launch_tiles(one_step, {pass, launch}, tiling, stream_);
    };
  }

  Kernel compiled(CUfunction function) {
    return [this, function](Arguments& given, const std::vector<Box>& boxes, int /*steps*/) {
      auto [tiling, launch] = tiles_of(boxes);
      std::array<void*, 2> parameters{&given, &launch};
      if (tiling.blocks > 0) StageModule::launch(function, tiling.blocks, tiling.threads, stream_, parameters.data());
    };
  }

  [[nodiscard]] std::pair<Tiling, portable::Launch> tiles_of(const std::vector<Box>& boxes) const {
    const Index width = std::min<Index>(tuning_.tile[0], max_sweep_threads);
    const Index height = std::min(tuning_.tile[1], max_sweep_threads / width);
    const Layout& layout = scheme_.layout;
    Tiling tiling;
    portable::Launch launch{};
    for (const Box& box : boxes) {
      const TileShape tile = tile_for(box, width, height, march_for(box), layout.block.lo[0]);
      tiling.add(box, tile, layout.shape);
      launch.boxes[tiling.count - 1] = columns_of(tiling.boxes[tiling.count - 1], tile, layout.shape.box.lo);
    }
    return {tiling, launch};
  }

  const Scheme<T>& scheme_;
  Tuning tuning_;
  cudaStream_t stream_;
  std::optional<StageModule> module_;
  std::vector<Buffer> point_lists_;
  std::vector<Kernel> kernels_;
};

}  // namespace halox::kernels
