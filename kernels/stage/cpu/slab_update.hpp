// Runs a cell formula over a slab, on one row in each of several planes at once, so that they share their loads.
// Rows of one plane would share more, but two streams in a page defeat the hardware's prefetching.
//
// Unlike formulas/cpu_loops.hpp, it keeps the vectors on either side in registers, which makes it a tenth faster.
#pragma once

#include "kernels/grid/cpu/simd.hpp"
#include "kernels/stage/cpu/vector_kernels.hpp"

namespace halox::kernels::HALOX_INSTRUCTION_SET {

template <class T>
struct Slab : StencilArrays<T>, portable::Rows {
  T constant_term;
  Index row_pitch;
  Index plane_pitch;
};

/// The window that a formula sees: one vector in each of `Planes` planes, moving along x.
template <class T, class Formula, int Planes>
class RowCells {
 public:
  using Value = Bundle<T, Planes>;

  /// `offset` is that of the first vector in the first plane.
  RowCells(const Slab<T>& slab, Index offset)
      : slab_(slab), offset_(offset), left_(from_array(slab.in - lanes<T>)), middle_(from_array(slab.in)) {}

  static Value uniform(T value) { return Value(value); }
  static Value fused(const Value& a, const Value& b, const Value& c) {
    return Value::from([&](auto n) { return multiply_add<T>(a.part[n.value], b.part[n.value], c.part[n.value]); });
  }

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
    if (!slab_.streams) fetch(slab_.out);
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
  const Index begin = slab.lo[0] - slab.aligned_x;
  const Index end = slab.hi[0] - slab.aligned_x;
  const Index first = begin / lanes<T> * lanes<T>;
  const bool is_in_cache = slab.prefetch_lead == 0 && !slab.streams;
  const auto store_whole = [](T* to, Vector<T> vector) { store(to, vector); };

  for (; z + Planes <= slab.hi[2]; z += Planes) {
    for (Index y = slab.lo[1]; y < slab.hi[1]; ++y) {
      RowCells<T, Formula, Planes> cells(slab, slab.aligned_x + first + y * slab.row_pitch + z * slab.plane_pitch);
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
        } else if (slab.streams) {
          cells.write(result, [](T* to, Vector<T> vector) { stream(to, vector); });
        } else {
          cells.write(result, store_whole);
        }
      }
    }
  }
  if constexpr (Planes > 1) {
    if (z < slab.hi[2]) update_planes<T, Formula, 1>(shared_weights, shared_slab, z);
  }
}

template <class T, class Formula, int Planes>
[[gnu::flatten]] void update_rows(const Weights<T>& weights, const portable::StageArguments<T>& given,
                                  const portable::Rows& box) {
  update_planes<T, Formula, Planes>(
      weights, {arrays_of(weights, given), box, weights.constant_term, given.row_pitch, given.plane_pitch}, box.lo[2]);
}

}  // namespace halox::kernels::HALOX_INSTRUCTION_SET
