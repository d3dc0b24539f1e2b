// A check needs the values that a stage overwrites in place. The stage then goes slab by slab, and only one slab's old
// values are kept at a time.
#pragma once

#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/stage/check_slabs.hpp"

namespace halox::kernels {

/// The layout is in sweep order.
template <class T>
class OldValues {
 public:
  OldValues(const System& system, const Layout& layout, cudaStream_t stream)
      : slabs_(layout), shape_(layout.shape), stream_(stream) {
    for (int n = 0; n < slabs_kept_by_a_check(system); ++n) {
      room_.push_back(allocate_uninitialized(slabs_.elements() * Index{sizeof(T)}));
    }
  }

  [[nodiscard]] const CheckSlabs& slabs() const { return slabs_; }

  /// Returns an array that has this slab of `array`, and no other cells.
  const T* keep(std::size_t number, const T* array, const Box& slab) const {
    T* const kept = reinterpret_cast<T*>(room_[number].get()) - shape_.offset(slab.lo);
    copy(kept, array, slab);
    return kept;
  }

  /// Copies all from the slab's first cell to its last.
  void copy(T* to, const T* from, const Box& slab) const {
    const Index first = shape_.offset(slab.lo);
    copy_async(to + first, from + first, slabs_.elements_of(slab) * sizeof(T), stream_);
  }

 private:
  CheckSlabs slabs_;
  ArrayShape shape_;
  cudaStream_t stream_;
  std::vector<Buffer> room_;
};

}  // namespace halox::kernels
