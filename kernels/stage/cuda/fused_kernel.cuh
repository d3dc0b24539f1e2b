// Up to four steps in one pass over memory, for stars of radius 1.
//
// Every thread of a block marches along z computing the first step, as in sweep_kernel.cuh. Each further step follows
// one plane behind the last: a thread has its own column's values in registers, and its neighbours' in shared memory.
// Each step leaves one more ring of threads with values that mean nothing, so tiles overlap by that border. Computing
// those costs a warp no more than skipping them would.
#pragma once

#include "kernels/stage/cuda/fused_tiles.cuh"

namespace halox::kernels {

/// The window that a formula sees, all in registers.
template <class T, class Formula>
struct StarCells : CellCoefficients<T, Formula> {
  T centre;
  std::array<std::array<T, 2>, 3> beside;  ///< By axis in sweep order, and side.

  template <int Dx, int Dy, int Dz>
  [[nodiscard]] __device__ T at() const {
    constexpr int axis = Dx != 0 ? 0 : (Dz != 0 || Formula::axes == 2 ? 2 : 1);
    return Dx + Dy + Dz == 0 ? centre : beside[axis][Dx + Dy + Dz > 0 ? high_side : low_side];
  }
};

/// Near the ends of a march some steps have no plane, or lie at a boundary. In between, no turn need ask.
enum class Turn { near_an_end, steady };

template <class T, class Formula, int Steps>
class FusedMarch {
 public:
  static constexpr int border = Steps - 1;
  static constexpr int plane_set = border * max_fused_threads;

  /// `shared` holds two sets of planes. Used in turn, they need only one barrier between writing and reading.
  __device__ FusedMarch(const FusedArguments<T>& arguments, T* shared) : arguments_(arguments), shared_(shared) {}

  __device__ __forceinline__ void run() {
    const int steady_begin = border + max(column_.inside_begin + 1, 0);
    while (z_ < column_.planes + border) {
      take<Turn::near_an_end>();
      if (z_ < steady_begin) continue;
#pragma unroll 1
      while (z_ + 1 < end_) take<Turn::steady>();
    }
  }

 private:
  template <Turn Kind>
  __device__ __forceinline__ void take() {
    T newest = has<Kind>(z_) ? first_step<Kind>() : T{};
    unroll<border>([&](auto each) { newest = further_step<Kind, decltype(each)::value>(newest); });
    if (column_.stores && (Kind == Turn::steady || z_ >= border)) *out_ = newest;
    __syncthreads();
    ++z_;
    written_ += to_other_set_;
    read_ -= to_other_set_;
    to_other_set_ = -to_other_set_;
    offset_ += plane_pitch_;
    in_ += plane_pitch_;
    out_ += plane_pitch_;
  }

  template <Turn Kind>
  [[nodiscard]] __device__ bool has(int plane) const {
    return Kind == Turn::steady || (plane >= begin_ && plane < end_);
  }

  // No load can move across a barrier, so the one that goes to memory is started a turn early.
  template <Turn Kind>
  __device__ __forceinline__ T first_step() {
    StarCells<T, Formula> star{{pass_, offset_}, input_[1], {}};
    star.beside[2] = {input_[0], input_[2]};
    star.beside[0] = {in_[-1], in_[1]};
    if constexpr (Formula::axes == 3) star.beside[1] = {in_[-pass_.shape.row_pitch], in_[pass_.shape.row_pitch]};
    input_ = {input_[1], input_[2], has<Kind>(z_ + 1) ? __ldg(in_ + 2 * plane_pitch_) : T{}};
    return Formula::update(pass_.weights, star);
  }

  /// Takes the newest value of step number `Earlier`, from 0, and gives the next step's in the plane below.
  template <Turn Kind, int Earlier>
  __device__ __forceinline__ T further_step(T above) {
    const int plane = z_ - Earlier - 1;
    const ColumnBoundary<T>& boundary = column_.ghost_of;
    written_[Earlier * max_fused_threads] =
        boundary.values != nullptr && has<Kind>(plane + 1)
            ? ghost_value(boundary.kind, boundary.values[(plane + 1) * boundary.stride], &above)
            : above;

    StarCells<T, Formula> star{{pass_, offset_ - (Earlier + 1) * plane_pitch_}, behind_[Earlier][1], {}};
    star.beside[2] = {behind_[Earlier][0], above};
    behind_[Earlier] = {star.centre, above};
    if (!has<Kind>(plane)) return {};

    const T* const around = read_ + Earlier * max_fused_threads;
    star.beside[0] = {around[-1], around[1]};
    if constexpr (Formula::axes == 3) star.beside[1] = {around[-column_.row_threads], around[column_.row_threads]};
    if constexpr (Kind == Turn::near_an_end) {
      if (plane == column_.inside_begin) star.beside[2][low_side] = ghost_along_z(low_side, plane - 1, star.centre);
      if (plane + 1 == column_.inside_end) star.beside[2][high_side] = ghost_along_z(high_side, plane + 1, star.centre);
    }
    return Formula::update(pass_.weights, star);
  }

  [[nodiscard]] __device__ T ghost_along_z(int side, int plane, T mirror) const {
    const Index3 ghost{column_.first[0], column_.first[1], column_.first[2] + plane};
    return ghost_value(arguments_.boundaries[2][side], arguments_.boundary_values[2][side][ghost], &mirror);
  }

  const FusedArguments<T>& arguments_;
  T* shared_;
  const Pass<T> pass_ = arguments_.pass;  ///< A copy, or every barrier would have it read again.
  Index plane_pitch_ = pass_.shape.plane_pitch;
  FusedColumn<T> column_ = fused_column<border, Formula::axes == 3 ? border : 0>(arguments_);
  int begin_ = max(column_.inside_begin, -border);  ///< The planes of the first step.
  int end_ = min(column_.inside_end, column_.planes + border);

  int z_ = begin_;  ///< Of the first step in this turn.
  T* written_ = shared_ + threadIdx.x;
  const T* read_ = shared_ + plane_set + column_.reads_around;
  int to_other_set_ = plane_set;
  Index offset_ = pass_.shape.offset(column_.first) + begin_ * plane_pitch_;
  const T* in_ = pass_.in + offset_;
  T* out_ = pass_.out + (offset_ - border * plane_pitch_);
  std::array<T, 3> input_{in_[-plane_pitch_], in_[0], in_[plane_pitch_]};
  std::array<std::array<T, 2>, border> behind_{};  ///< By step, its values in the two planes before its newest.
};

/// Two blocks leave a thread 64 registers, which more than two steps in double would spill; and on a V100, varying
/// diffusivity on three axes.
template <class T, class Formula, int Steps>
HALOX_HOST_DEVICE constexpr int fused_blocks_per_multiprocessor() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  if (std::is_same_v<Formula, Flux<3>>) return 1;
#endif
  return sizeof(T) == sizeof(double) && Steps > 2 ? 1 : 2;
}

template <class T, class Formula, int Steps>
__global__ void __launch_bounds__(max_fused_threads, fused_blocks_per_multiprocessor<T, Formula, Steps>())
    fused_sweeps(const __grid_constant__ FusedArguments<T> arguments) {
  using March = FusedMarch<T, Formula, Steps>;
  __shared__ T planes[2 * March::plane_set];  // NOLINT(*-c-arrays)
  March(arguments, planes).run();
}

template <class T>
void launch_fused(void (*kernel)(FusedArguments<T>), const Pass<T>& pass, const std::vector<Box>& boxes, int steps,
                  const Scheme<T>& scheme, int field, const Tuning& tuning, cudaStream_t stream) {
  const Geometry& geometry = scheme.system->fields[field].geometry;
  const Box inside = geometry.inside_boundaries(Halo::uniform(1).around(pass.shape.box));
  FusedArguments<T> arguments{pass, inside, geometry.boundaries, scheme.boundaries[field]};
  for (const Box& box : boxes) {
    arguments.tiling.add(box, fused_tile_for(box, steps, scheme.system->axes, tuning), pass.shape);
  }
  launch_tiles(kernel, arguments, arguments.tiling, stream);
}

}  // namespace halox::kernels
