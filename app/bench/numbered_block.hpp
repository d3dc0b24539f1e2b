#pragma once

#include "app/common/chunks.hpp"
#include "app/common/mesh.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/hash.hpp"
#include "kernels/stencil/layout.hpp"

namespace halox::app {

/// A block whose cells hold their global number, so that a wrong ghost is seen.
class NumberedBlock {
 public:
  NumberedBlock(kernels::Device& device, const Grid& grid, const Box& block, const Halo& halo)
      : device_(device),
        grid_(grid),
        layout_(block, halo.around(block), sizeof(double), kernels::cache_line_bytes),
        memory_(device.allocate(layout_.elements * Index{sizeof(double)})) {}

  [[nodiscard]] View<double> view() const {
    return {reinterpret_cast<double*>(memory_.get()) + layout_.lead, layout_.shape};
  }

  void number(double offset) {
    offset_ = offset;
    for_each_part(layout_.block, [&](const View<double>& host) {
      for_each_cell(host.shape.box, [&](const Index3& cell) { host[cell] = value_of(cell); });
      device_.upload(view(), host, host.shape.box);
    });
  }

  bool ghosts_are_right() {
    bool right = true;
    for (int axis = 0; axis < 3; ++axis) {
      const Box outer = layout_.block.with_range(axis, layout_.shape.box.lo[axis], layout_.shape.box.hi[axis]);
      for (const Box& face : shell(outer, layout_.block)) {
        for_each_part(face, [&](const View<double>& host) {
          device_.download(host, view(), host.shape.box);
          for_each_cell(host.shape.box, [&](const Index3& cell) { right = right && host[cell] == value_of(cell); });
        });
      }
    }
    return right;
  }

 private:
  [[nodiscard]] double value_of(const Index3& cell) const {
    return offset_ + static_cast<double>(kernels::cell_number(Mesh{3, grid_}.wrapped(cell), grid_.cells));
  }

  static void for_each_part(const Box& box, const std::function<void(const View<double>&)>& visit) {
    std::vector<double> host;
    for_each_chunk(box, [&](const Box& chunk) {
      host.resize(chunk.volume());
      visit({host.data(), ArrayShape::dense(chunk)});
    });
  }

  kernels::Device& device_;
  Grid grid_;
  kernels::Layout layout_;
  kernels::Buffer memory_;
  double offset_ = 0;
};

}  // namespace halox::app
