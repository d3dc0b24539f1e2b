// The arrays of an exchange. A cell holds a hash of its global number, so that a wrong ghost is seen.
#pragma once

#include "app/common/chunks.hpp"
#include "app/common/mesh.hpp"
#include "app/model/exchange_shape.hpp"
#include "kernels/grid/layout.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::app {

class NumberedBlock {
 public:
  NumberedBlock(kernels::Device& device, const ExchangeShape& shape, const Grid& grid, const Box& block)
      : device_(device), mesh_{3, grid}, block_(block), halo_(shape.halo()) {
    const Index cell_bytes = bytes_of(shape.precision);
    const kernels::Layout layout(block, halo_.around(block), cell_bytes, kernels::cache_line_bytes);
    for (int n = 0; n < shape.fields; ++n) {
      std::byte* const first = memory_.emplace_back(device.allocate(layout.elements * cell_bytes)).get();
      fields_.emplace_back(View<std::byte>{first + layout.lead * cell_bytes, layout.shape}).element_bytes = cell_bytes;
    }
  }

  [[nodiscard]] std::span<const Field> fields() const { return fields_; }

  /// Gives new values to the cells that are sent, so that an earlier message is a wrong one.
  void renumber() {
    ++generation_;
    const Box unsent =
        block_.grown({-halo_.low[0], -halo_.low[1], -halo_.low[2]}, {-halo_.high[0], -halo_.high[1], -halo_.high[2]});
    for_each_part(shell(block_, unsent), [&](const Field& field, const Field& expected) {
      device_.upload(field, expected, expected.shape.box);
    });
  }

  bool ghosts_are_right() {
    bool right = true;
    for_each_part(ghosts(), [&](const Field& field, const Field& expected) {
      std::vector<std::byte> bytes(expected.shape.box.volume() * expected.element_bytes);
      Field found = expected;
      found.data = bytes.data();
      device_.download(found, field, found.shape.box);
      right = right && std::equal(bytes.begin(), bytes.end(), expected.data);
    });
    return right;
  }

 private:
  [[nodiscard]] std::vector<Box> ghosts() const {
    const Box stored = halo_.around(block_);
    if (halo_.corners) return shell(stored, block_);
    std::vector<Box> faces;
    for (int axis = 0; axis < 3; ++axis) {
      std::ranges::copy(shell(block_.with_range(axis, stored.lo[axis], stored.hi[axis]), block_), back_inserter(faces));
    }
    return faces;
  }

  /// Visits each field with a host array of what a part of `boxes` should hold.
  void for_each_part(const std::vector<Box>& boxes, const std::function<void(const Field&, const Field&)>& visit) {
    std::vector<std::byte> values;
    for (std::uint64_t seed = generation_ * fields_.size(); const Field& field : fields_) {
      const auto visit_chunk = [&](const Box& chunk) {
        values.resize(chunk.volume() * field.element_bytes);
        std::byte* next = values.data();
        for_each_cell(chunk, [&](const Index3& cell) {
          const std::uint64_t hash =
              kernels::cell_hash(kernels::cell_number(mesh_.wrapped(cell), mesh_.grid.cells), seed);
          next = std::copy_n(reinterpret_cast<const std::byte*>(&hash), field.element_bytes, next);
        });
        Field expected = field;
        expected.data = values.data();
        expected.shape = ArrayShape::dense(chunk);
        visit(field, expected);
      };
      for (const Box& box : boxes) for_each_chunk(box, visit_chunk);
      ++seed;
    }
  }

  kernels::Device& device_;
  Mesh mesh_;
  Box block_;
  Halo halo_;
  std::vector<kernels::Buffer> memory_;
  std::vector<Field> fields_;
  std::uint64_t generation_ = 0;
};

}  // namespace halox::app
