// An array whose cells hold their global number, so that a wrong ghost names where it came from.
#pragma once

#include <gtest/gtest.h>

#include "kernels/runtime/device.hpp"
#include "tests/support/ghosts.hpp"

namespace halox::tests {

template <class T>
class NumberedArray {
 public:
  /// Has a layer of cells around the halo and `padding` behind each row and plane, which must stay untouched.
  NumberedArray(const Grid& grid, const Halo& halo, const Box& block, Memory memory, Index padding)
      : grid_(grid),
        halo_(halo),
        block_(block),
        device_(memory == Memory::device ? kernels::make_cuda_device() : kernels::make_cpu_device(1)) {
    const Box box = Halo::uniform(1).around(halo.around(block));
    shape_ = {box, box.extent(0) + padding, (box.extent(0) + padding) * box.extent(1) + padding};
    host_.resize(shape_.plane_pitch * box.extent(2));
    memory_ = device_->allocate(std::ssize(host_) * Index{sizeof(T)});
  }

  [[nodiscard]] View<T> view() const { return {reinterpret_cast<T*>(memory_.get()), shape_}; }

  /// Sets every cell of the array, ghosts and all, to value_at(cell).
  void write(const std::function<T(const Index3&)>& value_at) {
    std::ranges::fill(host_, untouched);
    for_each_cell(shape_.box, [&](const Index3& cell) { host_[shape_.offset(cell)] = value_at(cell); });
    device_->upload(flat(view().data), flat(host_.data()), flat(nullptr).shape.box);
  }

  /// A copy on the host, until the next call.
  View<T> read() {
    device_->download(flat(host_.data()), flat(view().data), flat(nullptr).shape.box);
    return {host_.data(), shape_};
  }

  void number(int round) {
    round_ = round;
    write([&](const Index3& cell) {
      return block_.contains(cell) ? value(kernels::cell_number(cell, grid_.cells)) : untouched;
    });
  }

  /// The exchange must be complete on the device.
  void expect_exchanged(bool was_left_out = false) {
    std::vector<T> expected(host_.size(), untouched);
    for_each_cell(shape_.box, [&](const Index3& cell) {
      if (const std::optional<Index> origin = origin_of(grid_, was_left_out ? Halo{} : halo_, block_, cell)) {
        expected[shape_.offset(cell)] = value(*origin);
      }
    });
    read();
    const auto [found, wanted] = std::ranges::mismatch(host_, expected);
    EXPECT_TRUE(found == host_.end()) << "in round " << round_ << ", element " << found - host_.begin() << " is "
                                      << +*found << " and not " << +*wanted;
  }

 private:
  static constexpr T untouched = 0;

  [[nodiscard]] T value(Index number) const { return static_cast<T>(1 + number + Index{1337} * round_); }
  [[nodiscard]] View<T> flat(T* data) const { return {data, ArrayShape::dense({{}, {std::ssize(host_), 1, 1}})}; }

  Grid grid_;
  Halo halo_;
  Box block_;
  std::unique_ptr<kernels::Device> device_;
  ArrayShape shape_;
  std::vector<T> host_;
  kernels::Buffer memory_;
  int round_ = 0;
};

/// Waits for the default stream, which an exchange is ordered in unless it is told another.
inline void finish_default_stream(Memory memory) {
  if (memory == Memory::device) kernels::make_cuda_device()->make_queue(1)->finish();
}

}  // namespace halox::tests
