// The slabs in which a GPU takes a checked step that overwrites its fields.
#pragma once

#include "kernels/grid/layout.hpp"
#include "kernels/stage/system.hpp"

namespace halox::kernels {

/// Cuts the block across its slowest axis, into slabs that each fill the GPU and together need little memory.
class CheckSlabs {
 public:
  explicit CheckSlabs(const Layout& layout) : block_(layout.block), shape_(layout.shape) {
    constexpr Index fewest_cells = Index{1} << 18U;
    constexpr Index most_slabs = 32;
    while (axis_ > 0 && block_.extent(axis_) == 1) --axis_;
    count_ = std::clamp<Index>(block_.volume() / fewest_cells, 1, std::min(most_slabs, block_.extent(axis_)));
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Box operator[](Index n) const {
    const auto cut = [&](Index part) { return block_.lo[axis_] + even_cut(block_.extent(axis_), count_, part); };
    return block_.with_range(axis_, cut(n), cut(n + 1));
  }

  [[nodiscard]] Index elements_of(const Box& slab) const { return elements_spanned(shape_, slab); }
  /// Of the largest.
  [[nodiscard]] Index elements() const { return elements_of((*this)[0]); }

 private:
  Box block_;
  ArrayShape shape_;
  int axis_ = 2;
  Index count_ = 1;
};

/// One for each field that a stage completes.
inline int slabs_kept_by_a_check(const System& system) {
  std::size_t most = 0;
  for (const Stage& stage : system.stages) {
    if (stage.overwrites_completed && system.loses_predecessors()) most = std::max(most, stage.completes.size());
  }
  return static_cast<int>(most);
}

}  // namespace halox::kernels
