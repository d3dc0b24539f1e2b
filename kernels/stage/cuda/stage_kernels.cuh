// The kernels of each stage on a GPU. They are prebuilt, or NVRTC has compiled them; both give the same bits.
#pragma once

#include <optional>

#include "kernels/stage/cuda/fused_kernel.cuh"
#include "kernels/stage/cuda/fused_launches.cuh"
#include "kernels/stage/cuda/stage_module.cuh"
#include "kernels/stage/cuda/sweep_launches.cuh"
#include "kernels/stage/cuda/wide_kernel.cuh"
#include "kernels/stage/formula_choice.hpp"
#include "kernels/stage/fusion.hpp"

namespace halox::kernels {

/// The scheme is in sweep order, and must outlive this.
template <class T>
class GpuStageKernels {
 public:
  using Arguments = portable::StageArguments<T>;

  /// Each enqueues one launch. Both are empty for a stage that writes nothing.
  struct Kernels {
    std::function<void(Arguments&, const HollowBox&, const PeerLinks*, cudaStream_t)> sweep;
    std::function<void(Arguments&, const HollowBox&, int steps, Index row, cudaStream_t)> fused;
  };

  GpuStageKernels(const Scheme<T>& scheme, Tuning tuning, bool fuses, cudaStream_t stream)
      : scheme_(scheme), tuning_(std::move(tuning)) {
    if (tuning_.code) module_.emplace(*tuning_.code);
    for (const Stage& stage : scheme.system->stages) {
      const auto number = static_cast<int>(kernels_.size());
      Kernels& kernels = kernels_.emplace_back();
      const auto launches = fuses ? std::make_shared<const FusedLaunches<T>>(scheme, stage, stream) : nullptr;
      if (stage.prebuilt) {
        kernels = prebuilt(stage, launches, stream);
      } else if (module_ && !stage.outputs.empty()) {
        kernels.sweep = compiled_sweep(module_->kernel(kernel_name(number)), stage);
        if (fuses) kernels.fused = compiled_fused(module_->kernel(fused_kernel_name(number)), launches);
      }
    }
  }
  GpuStageKernels(const GpuStageKernels&) = delete;
  GpuStageKernels& operator=(const GpuStageKernels&) = delete;
  ~GpuStageKernels() = default;

  [[nodiscard]] const Kernels& operator[](int stage) const { return kernels_[stage]; }

 private:
  using Launches = std::shared_ptr<const FusedLaunches<T>>;

  Kernels prebuilt(const Stage& stage, const Launches& launches, cudaStream_t upload_stream) {
    const Stencil& stencil = *stage.prebuilt;
    void (*one_step)(SweepArguments<T>) = nullptr;
    void (*some_steps)(FusedArguments<T>) = nullptr;
    int width = 1;
    with_formula(stencil, [&]<class Formula>(Formula) {
      if constexpr (is_wide<Formula>) {
        one_step = wide_sweep<T, Formula>;
        width = portable::Vector<T>::width;
      } else {
        one_step = sweep<T, Formula>;
      }
      if constexpr (fuses_steps<Formula>) {
        constexpr bool is_light = std::is_same_v<Formula, Diffusion<Formula::axes, 1>>;
        some_steps = stencil.constant_term ? fused_sweeps<T, Formula, is_light> : fused_sweeps<T, Formula, false>;
      }
    });
    const Buffer& points = point_lists_.emplace_back(to_device(points_in_sweep_order<T>(stencil), upload_stream));
    const auto pass_of =
        [this, weights = weights_of(stencil, reinterpret_cast<const Point<T>*>(points.get()))](const Arguments& given) {
          return Pass<T>{arrays_of(weights, given), weights, scheme_.layout.shape};
        };

    Kernels kernels;
    kernels.sweep = [=, this, &stage](const Arguments& given, const HollowBox& cells, const PeerLinks* links,
                                      cudaStream_t stream) {
      const SweepLaunch tiles = sweep_launch(scheme_.layout, tuning_, cells, width, peers_of(stage, given, links));
      launch_tiles(one_step, {pass_of(given), tiles.launch}, tiles.tiling, stream);
    };
    if (!launches) return kernels;
    check(cudaFuncSetAttribute(some_steps, cudaFuncAttributeMaxDynamicSharedMemorySize, launches->shared_bytes()),
          "cudaFuncSetAttribute");
    kernels.fused = [=](const Arguments& given, const HollowBox& cells, int steps, Index row, cudaStream_t stream) {
      const FusedArguments<T> arguments{pass_of(given), launches->launch_for(cells, steps, row)};
      launch(some_steps, launches->blocks_of(arguments.launch), dim3(launches->threads()), stream, arguments,
             launches->shared_bytes());
    };
    return kernels;
  }

  auto compiled_sweep(CUfunction function, const Stage& stage) const {
    return [this, function, &stage](Arguments& given, const HollowBox& cells, const PeerLinks* links,
                                    cudaStream_t stream) {
      SweepLaunch tiles = sweep_launch(scheme_.layout, tuning_, cells, 1, peers_of(stage, given, links));
      StageModule::launch(function, tiles.tiling.blocks, tiles.tiling.threads, 0, stream, {&given, &tiles.launch});
    };
  }

  static auto compiled_fused(CUfunction function, const Launches& launches) {
    StageModule::allow_shared_memory(function, launches->shared_bytes());
    return [function, launches](Arguments& given, const HollowBox& cells, int steps, Index row, cudaStream_t stream) {
      portable::FusedLaunch<T> tiles = launches->launch_for(cells, steps, row);
      StageModule::launch(function, launches->blocks_of(tiles), launches->threads(), launches->shared_bytes(), stream,
                          {&given, &tiles});
    };
  }

  /// A launch with no boxes yet.
  static portable::Launch peers_of(const Stage& stage, const Arguments& given, const PeerLinks* links) {
    if (links == nullptr) return {};
    portable::Launch launch{};
    launch.peers = links->on_device;
    std::ranges::transform(stage.outputs, launch.output_numbers, [&](const Assignment& output) {
      return std::ranges::find(links->arrays, given.arrays[stage.operand_of(output.target)]) - links->arrays.begin();
    });
    return launch;
  }

  const Scheme<T>& scheme_;
  Tuning tuning_;
  std::optional<StageModule> module_;
  std::vector<Buffer> point_lists_;
  std::vector<Kernels> kernels_;
};

}  // namespace halox::kernels
