// Runs a cell formula over a slab, on one row in each of several planes at once, so that they share their loads.
// Rows of one plane would share more, but two streams in a page defeat the hardware's prefetching.
#pragma once

#include "kernels/stencil/cpu/simd.hpp"
#include "kernels/stencil/cpu/vector_kernels.hpp"

namespace halox::kernels::HALOX_INSTRUCTION_SET {

/// The window that a formula sees: one vector in each of `Planes` planes, moving along x.
template <class T, class Formula, int Planes>
class RowCells {
 public:
  using Value = Bundle<T, Planes>;

  /// `offset` is that of the first vector in the first plane.
  RowCells(const Slab<T>& slab, Index offset)
      : slab_(slab), offset_(offset), left_(from_array(slab.in - lanes<T>)), middle_(from_array(slab.in)) {}

  /// Call before each update.
  void look_ahead() { right_ = from_array(slab_.in + lanes<T>); }

  void step() {
    offset_ += lanes<T>;
    left_ = middle_;
    middle_ = right_;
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
    return from_array(slab_.in + offset[0] + offset[1] * slab_.row_pitch + offset[2] * slab_.plane_pitch);
  }

  [[nodiscard]] Value previous() const { return from_array(slab_.out); }

  [[nodiscard]] Value term() const {
    return slab_.term == nullptr ? Value(slab_.constant_term) : from_array(slab_.term);
  }

  template <int Axis, int Side>
  [[nodiscard]] Value face() const {
    return from_array(Side == 0 ? slab_.faces[Axis] : high_faces(Axis));
  }

  /// Fetches what the window will be the first to read, once it has moved on by the slab's lead.
  void prefetch() const {
    const auto fetch = [&](const T* array) {
      unroll<Planes>([&](auto n) { __builtin_prefetch(array + slab_.prefetch_lead + offset_of(n.value), 0, 2); });
    };
    fetch(slab_.in + (Formula::axes > 1 ? Formula::radius * slab_.plane_pitch : 0));
    if (!slab_.streaming) fetch(slab_.out);
    if (slab_.term != nullptr) fetch(slab_.term);
    if constexpr (std::is_same_v<Formula, Flux<Formula::axes>>) {
      unroll<Formula::axes>([&](auto axis) { fetch(high_faces(axis.value)); });
    }
  }

  /// Calls write(where, vector) for each vector of a result.
  template <class Write>
  void write(const Value& result, Write write) const {
    unroll<Planes>([&](auto n) { write(slab_.out + offset_of(n.value), result.part[n.value]); });
  }

 private:
  [[nodiscard]] Index offset_of(int plane) const { return offset_ + plane * slab_.plane_pitch; }

  [[nodiscard]] const T* high_faces(int axis) const {
    return slab_.faces[axis] + (axis == 0 ? 1 : (axis == Formula::axes - 1 ? slab_.plane_pitch : slab_.row_pitch));
  }

  [[nodiscard]] Value from_array(const T* array) const {
    return Value::from([&](auto n) { return load(array + offset_of(n.value)); });
  }

  /// The aligned vectors `Step` to the left or right, from registers where they are held there.
  template <int Step, int Dy, int Dz>
  [[nodiscard]] Value aligned() const {
    return Value::from([&](auto n) {
      constexpr int plane = decltype(n)::value + Dz;
      if constexpr (Dy == 0 && plane >= 0 && plane < Planes) {
        return (Step < 0 ? left_ : (Step > 0 ? right_ : middle_)).part[plane];
      } else {
        return load(slab_.in + offset_of(plane) + Dy * slab_.row_pitch + Step * lanes<T>);
      }
    });
  }

  // An unaligned load would straddle two cache lines, so x neighbours are slid together from aligned vectors.
  template <int Dx, int Dy, int Dz>
  [[nodiscard]] Value at_fixed_offset() const {
    if constexpr (Dx < -lanes<T> || Dx > lanes<T>) {
      return at_offset({Dx, Dy, Dz});
    } else if constexpr (Dx % lanes<T> == 0) {
      return aligned<Dx / lanes<T>, Dy, Dz>();
    } else {
      const Value first = aligned<(Dx < 0 ? -1 : 0), Dy, Dz>();
      const Value second = aligned<(Dx < 0 ? 0 : 1), Dy, Dz>();
      constexpr int by = Dx < 0 ? lanes<T> + Dx : Dx;
      return Value::from([&](auto n) { return slide<by, T>(first.part[n.value], second.part[n.value]); });
    }
  }

  const Slab<T>& slab_;
  Index offset_;
  Value left_;
  Value middle_;
  Value right_;
};

/// Updates the slab from plane `z` on, in bundles of `Planes`, and then what is left in smaller ones.
template <class T, class Formula, int Planes>
[[gnu::flatten, gnu::noinline]] void update_planes(const Weights<T>& shared_weights, const Slab<T>& shared_slab,
                                                   Index z) {
  // Local copies can stay in registers; the originals might change with any store, for all the compiler knows.
  const Weights<T> weights = shared_weights;
  const Slab<T> slab = shared_slab;
  const Index begin = slab.x_begin;
  const Index end = slab.x_end;
  const Index first = begin / lanes<T> * lanes<T>;
  const bool is_in_cache = slab.prefetch_lead == 0 && !slab.streaming;
  const auto store_whole = [](T* to, Vector<T> vector) { store(to, vector); };

  for (; z + Planes <= slab.planes; z += Planes) {
    for (Index y = 0; y < slab.rows; ++y) {
      RowCells<T, Formula, Planes> cells(slab, slab.origin + first + y * slab.row_pitch + z * slab.plane_pitch);
      for (Index x = first; x < end; x += lanes<T>, cells.step()) {
        // Most vectors need none of the choices below, and a loop without them is up to a third faster.
        if (is_in_cache && x >= begin) {
          for (; x <= end - lanes<T>; x += lanes<T>, cells.step()) {
            cells.look_ahead();
            cells.write(Formula::update(weights, cells), store_whole);
          }
          if (x == end) break;
        }
        if (slab.prefetch_lead != 0) cells.prefetch();
        cells.look_ahead();
        const auto result = Formula::update(weights, cells);
        if (x < begin || x > end - lanes<T>) [[unlikely]] {
          cells.write(result, [&](T* to, Vector<T> vector) { store_lanes(to, vector, begin - x, end - x); });
        } else if (slab.streaming) {
          cells.write(result, [](T* to, Vector<T> vector) { stream(to, vector); });
        } else {
          cells.write(result, store_whole);
        }
      }
    }
  }
  if constexpr (Planes > 1) {
    if (z < slab.planes) update_planes<T, Formula, 1>(shared_weights, shared_slab, z);
  }
}

template <class T, class Formula, int Planes>
void update_slab(const Weights<T>& weights, const Slab<T>& slab) {
  update_planes<T, Formula, Planes>(weights, slab, 0);
}

}  // namespace halox::kernels::HALOX_INSTRUCTION_SET
