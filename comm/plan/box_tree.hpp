// Finds the boxes that meet a given one, in a time that grows with the logarithm of their number.
#pragma once

#include <span>
#include <vector>

#include "halox/box.hpp"

namespace halox::detail {

/// A hierarchy of bounding boxes. Each node halves its boxes along the axis on which they are spread the widest.
class BoxTree {
 public:
  explicit BoxTree(std::span<const Box> boxes);

  /// The numbers of the boxes that share a cell with `box`, in ascending order. They last until the next call.
  const std::vector<int>& find(const Box& box);

 private:
  struct Item {
    Box box;
    int number;
  };

  void build(std::size_t node, std::span<Item> items);
  void search(std::size_t node, std::span<const Item> items, const Box& box);

  std::vector<Item> items_;
  std::vector<Box> bounds_;  ///< By node. The children of node n are 2n + 1 and 2n + 2.
  std::vector<int> found_;
};

}  // namespace halox::detail
