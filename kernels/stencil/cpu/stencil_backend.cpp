// The built-in stencils on the CPU. Steps alternate in place between a field's two arrays.
#include "kernels/stencil/cpu/tiled_backend.hpp"

namespace halox::kernels {
namespace {

template <class T>
class CpuStencilBackend final : public TiledBackend<T> {
 public:
  using TiledBackend<T>::TiledBackend;

 private:
  using TiledBackend<T>::kernels_;
  using TiledBackend<T>::scheme_;
  using TiledBackend<T>::tuning_;

  void take_round(const Round<T>& round, const HollowBox& part, const Progress& progress) override {
    const Geometry& geometry = scheme_.geometry;
    sweeps_.clear();
    for (int left = round.steps - 1; left >= 0; --left) {
      append_sweep(sweeps_, geometry.computed(scheme_.layout.block, left), geometry.reach);
    }
    for (std::size_t field = 0; field < scheme_.boundaries.size(); ++field) {
      for (int level = 0; level < 2; ++level) this->fill_constant_ghosts(round.level(field, level), field);
      const auto update = [&](std::size_t sweep, const Box& cells, int thread) {
        take_step(round, field, static_cast<int>(sweep), cells, thread);
      };
      schedule_.run(sweeps_, part, std::ref(update), progress);
    }
  }

  void take_step(const Round<T>& round, std::size_t field, int number, const Box& cells, int thread) {
    T* const in = round.level(field, number % 2);
    T* const out = round.level(field, 1 - number % 2);
    const Index row = round.row + number;
    Check* const check = this->check_of(number + 1, thread);
    const auto& [geometry, values] = scheme_.boundaries[field];
    refill_boundaries(this->view(in), geometry, values, row, cells);

    Slab<T> slab = slab_of(in, out, cells);
    const bool is_read_again = round.steps > 1 || check != nullptr || scheme_.stencil.has_two_levels();
    slab.streaming = tuning_.streaming && !is_read_again;
    // Later steps find their cells in the cache.
    if (tuning_.streaming && number == 0) slab.prefetch_lead = this->to_next_row(schedule_, kernels_.planes);
    kernels_.update(weights_, slab);

    if (round.visits_points) this->visit_points(out, field, row, cells);
    if (check == nullptr) return;
    const ArrayShape& shape = scheme_.layout.shape;
    for_each_patch(cells.intersect(scheme_.layout.block), shape.row_pitch, [&](const Box& box, const Patch& patch) {
      this->add_change(check->changes[field], out + shape.offset(box.lo), in + shape.offset(box.lo), patch);
    });
  }

  [[nodiscard]] Slab<T> slab_of(const T* in, T* out, const Box& cells) const {
    const ArrayShape& shape = scheme_.layout.shape;
    const Index into_line = wrap(cells.lo[0] - scheme_.layout.block.lo[0], cache_line_bytes / sizeof(T));
    return {.in = in,
            .out = out,
            .term = scheme_.term,
            .constant_term = scheme_.constant_term,
            .faces = scheme_.faces,
            .origin = shape.offset(cells.lo) - into_line,
            .row_pitch = shape.row_pitch,
            .plane_pitch = shape.plane_pitch,
            .x_begin = into_line,
            .x_end = into_line + cells.extent(0),
            .rows = cells.extent(1),
            .planes = cells.extent(2)};
  }

  std::vector<Point<T>> points_ = points_in_sweep_order<T>(scheme_.stencil);
  Weights<T> weights_ = weights_of<T>(scheme_.stencil, points_.data());
  TileSchedule schedule_ = this->schedule_for(kernels_.planes);
  std::vector<Sweep> sweeps_;  ///< Of the round at hand.
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_cpu_backend(const Scheme<T>& scheme, const Tuning& tuning) {
  return std::make_unique<CpuStencilBackend<T>>(scheme, tuning);
}

template std::unique_ptr<Backend<float>> make_cpu_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cpu_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
