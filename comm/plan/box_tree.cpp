#include "comm/plan/box_tree.hpp"

namespace halox::detail {
namespace {

constexpr std::size_t boxes_in_a_leaf = 4;

bool meet(const Box& a, const Box& b) { return !a.intersect(b).empty(); }

}  // namespace

BoxTree::BoxTree(std::span<const Box> boxes) {
  for (int number = 0; const Box& box : boxes) items_.push_back({box, number++});
  if (!items_.empty()) build(0, items_);
}

void BoxTree::build(std::size_t node, std::span<Item> items) {
  Box bounds = items.front().box;
  for (const Item& item : items) {
    for (int axis = 0; axis < 3; ++axis) {
      bounds.lo[axis] = std::min(bounds.lo[axis], item.box.lo[axis]);
      bounds.hi[axis] = std::max(bounds.hi[axis], item.box.hi[axis]);
    }
  }
  bounds_.resize(std::max(bounds_.size(), node + 1));
  bounds_[node] = bounds;
  if (items.size() <= boxes_in_a_leaf) return;

  // Long thin boxes may all have one centre along their length, so it is the centres' spread that counts.
  const auto centre_along = [](int axis) {
    return [axis](const Item& item) { return item.box.lo[axis] + item.box.hi[axis]; };
  };
  Index3 spread{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto centre = centre_along(axis);
    const auto [least, most] = std::ranges::minmax_element(items, {}, centre);
    spread[axis] = centre(*most) - centre(*least);
  }
  const std::size_t half = items.size() / 2;
  const auto widest = static_cast<int>(std::ranges::max_element(spread) - spread.begin());
  std::ranges::nth_element(items, items.subspan(half).begin(), {}, centre_along(widest));
  build(2 * node + 1, items.first(half));
  build(2 * node + 2, items.subspan(half));
}

const std::vector<int>& BoxTree::find(const Box& box) {
  found_.clear();
  if (!items_.empty()) search(0, items_, box);
  std::ranges::sort(found_);
  return found_;
}

void BoxTree::search(std::size_t node, std::span<const Item> items, const Box& box) {
  if (!meet(bounds_[node], box)) return;
  if (items.size() > boxes_in_a_leaf) {
    search(2 * node + 1, items.first(items.size() / 2), box);
    search(2 * node + 2, items.subspan(items.size() / 2), box);
    return;
  }
  for (const Item& item : items) {
    if (meet(item.box, box)) found_.push_back(item.number);
  }
}

}  // namespace halox::detail
