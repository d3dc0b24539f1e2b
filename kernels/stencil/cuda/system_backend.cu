// A system on a GPU: a launch for each stage, of the kernels that NVRTC has compiled.
#include "kernels/stencil/cuda/stage_module.cuh"
#include "kernels/stencil/cuda/stream_backend.cuh"
#include "kernels/stencil/system_round.hpp"

namespace halox::kernels {
namespace {

constexpr Index max_stage_threads = 256;

portable::Columns columns_of(const TiledBox& tiled, const TileShape& tile, const Index3& first_stored) {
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

template <class T>
class CudaSystemBackend final : public StreamBackend<T> {
 public:
  CudaSystemBackend(const Scheme<T>& scheme, const Tuning& tuning)
      : StreamBackend<T>(scheme),
        width_(std::min(tuning.tile[0], max_stage_threads)),
        height_(std::min(tuning.tile[1], max_stage_threads / width_)),
        module_(*tuning.code) {
    for (const Stage& stage : scheme_.system->stages) {
      kernels_.push_back(stage.outputs.empty() ? nullptr : module_.kernel(static_cast<int>(kernels_.size())));
    }
  }

 private:
  using StreamBackend<T>::scheme_;
  using StreamBackend<T>::stream_;

  void enqueue_round(const Round<T>& round, const HollowBox& part) override {
    round_.plan(round);
    for (std::size_t sweep = 0; sweep < round_.sweeps().size(); ++sweep) {
      const HollowBox cells = cells_in_part(round_.sweeps()[sweep], scheme_.layout.block, part);
      if (cells.box.empty()) continue;
      const Stage& stage = round_.stage(sweep);
      const Index row = round_.row(sweep);
      for (const FieldRead& read : stage.reads) {
        if (!read.has_ghosts()) continue;
        T* const array = round_.before(sweep, read.field);
        this->fill_boundaries(array, read.field, scheme_.boundaries[read.field].geometry, row, {});
        // Beside a hole this fills ghosts from later stages, but only the hole would read those.
        this->fill_boundaries(array, read.field, round_.geometry_of(read), row, read.reach.around(cells.box));
      }
      if (!stage.outputs.empty()) launch_stage(sweep, cells.boxes());
      for (const int field : stage.settles) this->points_.visit(round_.after(sweep, field), field, row, cells);
    }
  }

  void launch_stage(std::size_t sweep, const std::vector<Box>& boxes) {
    const Layout& layout = scheme_.layout;
    portable::Launch launch{};
    Tiling tiling;
    for (const Box& box : boxes) {
      const TileShape tile = tile_for(box, width_, height_, march_for(box), layout.block.lo[0]);
      tiling.add(box, tile, layout.shape);
      launch.boxes[tiling.count - 1] = columns_of(tiling.boxes[tiling.count - 1], tile, layout.shape.box.lo);
    }
    if (tiling.blocks == 0) return;
    round_.set_arguments(sweep, arguments_);
    std::array<void*, 2> parameters{&arguments_, &launch};
    StageModule::launch(kernels_[round_.stage_number(sweep)], tiling.blocks, tiling.threads, stream_.get(),
                        parameters.data());
  }

  Index width_;
  Index height_;
  StageModule module_;
  std::vector<CUfunction> kernels_;  ///< By stage.
  SystemRound<T> round_{scheme_};
  portable::StageArguments<T> arguments_{};
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_cuda_system_backend(const Scheme<T>& scheme, const Tuning& tuning) {
  return std::make_unique<CudaSystemBackend<T>>(scheme, tuning);
}

template std::unique_ptr<Backend<float>> make_cuda_system_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cuda_system_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
