// Runs a cell formula over a slab, on several rows and planes at once so that they share their loads.
#pragma once

#include "kernels/stencil/cpu/simd.hpp"
#include "kernels/stencil/cpu/vector_kernels.hpp"

namespace halox::kernels::HALOX_INSTRUCTION_SET {

/// The window that a formula sees: one vector in each of Rows x Depth rows, moving along x.
template <class T, class Formula, int Rows, int Depth>
class RowCells {
 public:
  static constexpr int size = Rows * Depth;
  using Value = Bundle<T, size>;

  RowCells(const Slab<T>& slab, int z, Index y, Index x)
      : in_(slab.in.plane + z),
        row_pitch_(slab.in.row_pitch),
        in_offset_(y * row_pitch_),
        previous_row_pitch_(slab.previous.row_pitch),
        grid_row_pitch_(slab.grid_row_pitch),
        grid_plane_pitch_(slab.grid_plane_pitch),
        grid_offset_(slab.grid_offset + z * grid_plane_pitch_ + y * grid_row_pitch_),
        term_(slab.term),
        constant_term_(slab.constant_term),
        faces_(slab.faces),
        x_(x) {
    if constexpr (Formula::has_two_levels) {
      unroll<Depth>([&](auto n) { previous_[n.value] = slab.previous.plane[z + n.value] + y * previous_row_pitch_; });
    }
    unroll<Depth + 2 * z_reach>([&](auto n) { planes_[n.value] = in_[n.value - z_reach] + in_offset_; });
    if constexpr (keeps_registers) {
      left_ = read<0, 0>(-lanes<T>);
      middle_ = read<0, 0>(0);
    }
  }

  /// Call before each update.
  void look_ahead() {
    if constexpr (keeps_registers) right_ = read<0, 0>(lanes<T>);
  }

  void step() {
    x_ += lanes<T>;
    if constexpr (keeps_registers) {
      left_ = middle_;
      middle_ = right_;
    }
  }

  template <int Dx, int Dy, int Dz>
  [[nodiscard]] Value at() const {
    if constexpr (Formula::axes == 2) {
      return at_fixed_offset<Dx, 0, Dy>();
    } else {
      return at_fixed_offset<Dx, Dy, Dz>();
    }
  }

  [[nodiscard]] Value at_offset(const std::array<int, 3>& offset) const {
    const Index shift = in_offset_ + offset[1] * row_pitch_ + offset[0] + x_;
    return Value::from(
        [&](auto n) { return load(in_[n.value / Rows + offset[2]] + n.value % Rows * row_pitch_ + shift); });
  }

  [[nodiscard]] Value previous() const {
    return Value::from(
        [&](auto n) { return load(previous_[n.value / Rows] + n.value % Rows * previous_row_pitch_ + x_); });
  }

  [[nodiscard]] Value term() const { return term_ == nullptr ? Value(constant_term_) : from_grid(term_); }

  template <int Axis, int Side>
  [[nodiscard]] Value face() const {
    const Index stride = Axis == 0 ? 1 : (Axis == Formula::axes - 1 ? grid_plane_pitch_ : grid_row_pitch_);
    return from_grid(faces_[Axis] + Side * stride);
  }

 private:
  static constexpr int z_reach = Formula::axes > 1 ? Formula::radius : 0;
  static constexpr bool keeps_registers = size <= 4 && Formula::radius >= 1 && Formula::radius <= lanes<T>;

  [[nodiscard]] Value from_grid(const T* array) const {
    return Value::from([&](auto n) {
      return load(array + grid_offset_ + n.value / Rows * grid_plane_pitch_ + n.value % Rows * grid_row_pitch_ + x_);
    });
  }

  template <int Dy, int Dz>
  [[nodiscard]] Value read(Index dx) const {
    return Value::from([&](auto n) {
      return load(planes_[n.value / Rows + Dz + z_reach] + (n.value % Rows + Dy) * row_pitch_ + x_ + dx);
    });
  }

  /// The aligned vectors `Step` to the left or right, from registers where they are held there.
  template <int Step, int Dy, int Dz>
  [[nodiscard]] Value aligned() const {
    if constexpr (keeps_registers && Dy == 0 && Dz == 0) {
      return Step < 0 ? left_ : (Step > 0 ? right_ : middle_);
    } else if constexpr (keeps_registers && Step == 0) {
      const Value loaded = read<Dy, Dz>(0);  // The compiler drops the loads that go unused.
      return Value::from([&](auto n) {
        constexpr int y = decltype(n)::value % Rows + Dy;
        constexpr int z = decltype(n)::value / Rows + Dz;
        if constexpr (y >= 0 && y < Rows && z >= 0 && z < Depth) {
          return middle_.part[z * Rows + y];
        } else {
          return loaded.part[n.value];
        }
      });
    } else {
      return read<Dy, Dz>(Step * lanes<T>);
    }
  }

  // An unaligned load would straddle two cache lines, so x neighbours are slid together from aligned vectors.
  template <int Dx, int Dy, int Dz>
  [[nodiscard]] Value at_fixed_offset() const {
    if constexpr (Dx % lanes<T> == 0 && Dx >= -lanes<T> && Dx <= lanes<T>) {
      return aligned<Dx / lanes<T>, Dy, Dz>();
    } else if constexpr (Dx < -lanes<T> || Dx > lanes<T>) {
      return read<Dy, Dz>(Dx);
    } else {
      const Value first = aligned<(Dx < 0 ? -1 : 0), Dy, Dz>();
      const Value second = aligned<(Dx < 0 ? 0 : 1), Dy, Dz>();
      constexpr int by = Dx < 0 ? lanes<T> + Dx : Dx;
      return Value::from([&](auto n) { return slide<by, T>(first.part[n.value], second.part[n.value]); });
    }
  }

  T* const* in_;
  std::array<const T*, Depth + 2 * z_reach> planes_;
  Index row_pitch_;
  Index in_offset_;
  std::array<const T*, Depth> previous_;
  Index previous_row_pitch_;
  Index grid_row_pitch_;
  Index grid_plane_pitch_;
  Index grid_offset_;
  const T* term_;
  T constant_term_;
  std::array<const T*, 3> faces_;
  Index x_;
  Value left_;
  Value middle_;
  Value right_;
};

/// Updates the rows from (y, z) on, along all of x.
template <class T, class Formula, int Rows, int Depth>
[[gnu::flatten, gnu::noinline]] void update_rows(const Weights<T>& shared_weights, const Slab<T>& slab, int z,
                                                 Index y) {
  // Local copies can stay in registers; the originals might change with any store, for all the compiler knows.
  const Weights<T> weights = shared_weights;
  const Index begin = slab.x_begin;
  const Index end = slab.x_end;
  const Index out_pitch = slab.out.row_pitch;
  const Index whole_begin = slab.exact ? begin : begin - lanes<T>;
  const Index whole_end = slab.exact ? end - lanes<T> : end;
  const bool streaming = slab.streaming;
  const int prefetch_count = Rows * Depth > 1 ? slab.prefetch_count : 0;
  const Index prefetch_offset = y * slab.grid_row_pitch + z * slab.grid_plane_pitch;
  std::array<T*, Depth> out;
  unroll<Depth>([&](auto n) { out[n.value] = slab.out.plane[z + n.value] + y * out_pitch; });

  const Index first = begin / lanes<T> * lanes<T>;
  RowCells<T, Formula, Rows, Depth> cells(slab, z, y, first);
  for (Index x = first; x < end; x += lanes<T>, cells.step()) {
    for (int n = 0; n < prefetch_count; ++n) __builtin_prefetch(slab.prefetch[n] + prefetch_offset + x, 0, 2);
    cells.look_ahead();
    const auto result = Formula::update(weights, cells);
    const auto write = [&](auto how) {
      unroll<Rows * Depth>(
          [&](auto n) { how(out[n.value / Rows] + n.value % Rows * out_pitch + x, result.part[n.value]); });
    };
    if (x < whole_begin || x > whole_end) [[unlikely]] {
      write([&](T* to, Vector<T> vector) { store_lanes(to, vector, begin - x, end - x); });
    } else if (streaming) {
      write([](T* to, Vector<T> vector) { stream(to, vector); });
    } else {
      write([](T* to, Vector<T> vector) { store(to, vector); });
    }
  }
}

template <class T, class Formula, int Rows, int Depth>
void update_slab(const Weights<T>& weights, const Slab<T>& slab) {
  int z = 0;
  for (; z + Depth <= slab.planes; z += Depth) {
    Index y = slab.y_begin;
    for (; y + Rows <= slab.y_end; y += Rows) update_rows<T, Formula, Rows, Depth>(weights, slab, z, y);
    for (; y < slab.y_end; ++y) {
      for (int plane = z; plane < z + Depth; ++plane) update_rows<T, Formula, 1, 1>(weights, slab, plane, y);
    }
  }
  for (; z < slab.planes; ++z) {
    for (Index y = slab.y_begin; y < slab.y_end; ++y) update_rows<T, Formula, 1, 1>(weights, slab, z, y);
  }
}

struct Unchanged : FormulaTraits<1, 0> {
  template <class T, class Cells>
  static auto update(const Weights<T>& /*weights*/, const Cells& u) {
    return along<0, 0>(u);
  }
};

template <class T>
void copy_slab(const Slab<T>& slab) {
  update_slab<T, Unchanged, 1, 1>({}, slab);
}

}  // namespace halox::kernels::HALOX_INSTRUCTION_SET
