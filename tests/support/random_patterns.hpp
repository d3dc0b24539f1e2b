// Random fields of every pattern. Each element knows which owned element it stands for, worked out without the library.
#pragma once

#include <numeric>

#include "halox/fields.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/portable.hpp"
#include "tests/support/random.hpp"

namespace halox::tests {

struct ElementRole {
  Index origin = -1;  ///< The global number of the owned element whose value belongs here, or -1.
  bool is_owned = false;
  int sign = 1;
};

/// All arrays of a field lie in one allocation, which has a role for each of its elements.
struct PatternField {
  AnyField description;
  Field::Number number;
  Index origins = 0;
  std::vector<ElementRole> roles{};
  kernels::Buffer memory{};

  [[nodiscard]] Field& field() {
    return std::visit([](auto& one) -> Field& { return one.field; }, description);
  }
};

/// Every rank makes the same draws, and keeps its own part.
class RandomPatterns {
 public:
  RandomPatterns(Random& random, int rank, int ranks) : random_(random), rank_(rank), ranks_(ranks) {}

  PatternField blocks(kernels::Device& device) {
    const int axes = static_cast<int>(random_.between(1, 3));
    BlockField field{Field::of_blocks({}), {}, {}, {.corners = random_.coin()}};
    Halo ghosts;
    for (int axis = 0; axis < axes; ++axis) {
      field.grid.cells[axis] = random_.between(1, 8);
      field.grid.periodic[axis] = random_.coin();
      ghosts.low[axis] = (field.halo.low[axis] = random_.between(0, 2)) + random_.between(0, 1);
      ghosts.high[axis] = (field.halo.high[axis] = random_.between(0, 2)) + random_.between(0, 1);
    }
    field.ghosts = ghosts;
    field.holes = random_.coin();
    const Index components = random_.between(1, 5);
    const int component_axis = static_cast<int>(random_.between(0, axes));
    field.components = Components::along(component_axis);
    if (random_.coin()) field.reads = reads(components, axes, ghosts);

    std::vector<Box> all = tiles(field.grid.box());
    if (field.holes) std::erase_if(all, [&](const Box&) { return random_.between(0, 3) == 0; });
    PatternField made{field, number(), field.grid.box().volume() * components};
    auto& mine = std::get<BlockField>(made.description);
    for (const Box& block : all) {
      const Box stored = ghosts.around(block);
      const Index3 cells = stored.extents();
      std::vector<Index> extents(cells.begin(), cells.begin() + axes);
      extents.insert(extents.begin() + component_axis, components);
      const ArrayAxes array = in_random_order(extents);
      if (random_.between(0, ranks_ - 1) != rank_) continue;
      mine.blocks.push_back(block);
      mine.field.blocks->push_back(add_array(made, array, [&](std::vector<Index> index) {
        const Index component = index[component_axis];
        index.erase(index.begin() + component_axis);
        index.resize(3);
        return role_of(field, all, block, stored.shifted({index[0], index[1], index[2]}).lo, component);
      }));
    }
    allocate(made, *mine.field.blocks, device);
    return made;
  }

  PatternField list(kernels::Device& device) {
    const Index count = random_.one_of<Index>({1, 9, 40, 300});
    const Index spacing = random_.one_of<Index>({1, 7, Index{1} << 53U});
    std::vector<Index> extents;
    for (Index axes = random_.between(0, 2); axes > 0; --axes) extents.push_back(random_.between(1, 3));
    const Index components = std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies());
    const std::vector<ElementRole> entries = entries_of_this_rank(count);
    IndexedField field{Field::absent(), {}, {}};
    for (const ElementRole& entry : entries) {
      field.ids.push_back(entry.origin < 0 ? -1 : entry.origin * spacing);
      field.owned.push_back(entry.is_owned);
      field.signs.push_back(entry.sign);
    }
    const int entry_axis = field.entry_axis = static_cast<int>(random_.between(0, std::ssize(extents)));
    extents.insert(extents.begin() + entry_axis, std::ssize(entries));
    PatternField made{field, number(), count * components};
    made.field() = add_array(made, in_random_order(extents), [&](const std::vector<Index>& index) {
      ElementRole role = entries[index[entry_axis]];
      for (int axis = 0; axis < std::ssize(index) && role.origin >= 0; ++axis) {
        if (axis != entry_axis) role.origin = role.origin * extents[axis] + index[axis];
      }
      return role;
    });
    allocate(made, {&made.field(), 1}, device);
    return made;
  }

 private:
  Field::Number number() {
    using enum Field::Number;
    return random_.one_of<Field::Number>({int8, int16, int32, int64, float32, float64, float64});
  }

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (Index n = std::ssize(items) - 1; n > 0; --n) std::swap(items[n], items[random_.between(0, n)]);
  }

  std::vector<Box> tiles(const Box& grid) {
    std::vector<Box> boxes{grid};
    for (Index cuts = random_.between(0, 24); cuts > 0; --cuts) {
      const Index n = random_.between(0, std::ssize(boxes) - 1);
      const Box box = boxes[n];
      const int axis = static_cast<int>(random_.between(0, 2));
      if (box.extent(axis) < 2) continue;
      const Index cut = random_.between(box.lo[axis] + 1, box.hi[axis] - 1);
      boxes[n] = box.with_range(axis, box.lo[axis], cut);
      boxes.push_back(box.with_range(axis, cut, box.hi[axis]));
    }
    return boxes;
  }

  Reads reads(Index components, int axes, const Halo& ghosts) {
    Reads all(components);
    for (Index n = 0; n < components; ++n) {
      all[n].resize(random_.between(0, 3));
      for (Index3& offset : all[n]) {
        for (int axis = 0; axis < axes; ++axis) offset[axis] = random_.between(-ghosts.low[axis], ghosts.high[axis]);
      }
      if (n > 0 && random_.between(0, 2) == 0) all[n] = all[n - 1];
    }
    return all;
  }

  static ElementRole role_of(const BlockField& field, const std::vector<Box>& all, const Box& block, Index3 cell,
                             Index component) {
    const bool is_owned = block.contains(cell);
    const auto is_read_at = [&](const Index3& offset) { return block.shifted(offset).contains(cell); };
    const bool is_on_a_face = std::ranges::count(Box::around(cell).intersect(block).extents(), 0) == 1;
    const bool is_wanted = field.reads.empty()
                               ? field.halo.around(block).contains(cell) && (field.halo.corners || is_on_a_face)
                               : std::ranges::any_of(field.reads[component], is_read_at);
    for (int axis = 0; axis < 3; ++axis) {
      if (field.grid.periodic[axis]) cell[axis] = kernels::wrap(cell[axis], field.grid.cells[axis]);
    }
    const bool has_an_owner = std::ranges::any_of(all, [&](const Box& box) { return box.contains(cell); });
    if (!has_an_owner || !(is_owned || is_wanted)) return {};
    return {kernels::cell_number(cell, field.grid.cells) + component * field.grid.box().volume(), is_owned};
  }

  /// Owned entries and ghosts come in runs, so that some lists have long ones, and several ghosts share an owner.
  std::vector<ElementRole> entries_of_this_rank(Index count) {
    std::vector<std::vector<ElementRole>> by_rank(ranks_);
    const auto add_run = [&](Index first, bool is_owned) {
      std::vector<ElementRole>& entries = by_rank[random_.between(0, ranks_ - 1)];
      const Index end = std::min(first + random_.one_of<Index>({1, 3, 150}), count);
      const int sign = !is_owned && random_.coin() ? -1 : 1;
      for (Index id = first; id < end; ++id) entries.push_back({id, is_owned, sign});
      if (random_.coin()) entries.push_back({-1, random_.coin()});
      return end;
    };
    for (Index first = 0; first < count;) first = add_run(first, true);
    for (Index runs = random_.between(0, Index{6} * ranks_); runs > 0; --runs) {
      add_run(random_.between(0, count - 1), false);
    }
    for (std::vector<ElementRole>& entries : by_rank) {
      if (random_.between(0, 2) == 0) shuffle(entries);
    }
    return by_rank[rank_];
  }

  /// Any axis may be the contiguous one, and the others may be padded.
  ArrayAxes in_random_order(const std::vector<Index>& extents) {
    std::vector<int> order(extents.size());
    std::iota(order.begin(), order.end(), 0);
    shuffle(order);
    ArrayAxes axes{static_cast<int>(extents.size())};
    for (Index stride = 1; const int axis : order) {
      axes.extents[axis] = extents[axis];
      axes.strides[axis] = stride;
      stride = stride * std::max<Index>(extents[axis], 1) + random_.between(0, 3) / 3;
    }
    return axes;
  }

  /// Until allocate(), the result's place in the allocation is the last of `offsets_`.
  Field add_array(PatternField& made, const ArrayAxes& axes,
                  const std::function<ElementRole(std::vector<Index>)>& role) {
    const Index first = offsets_.emplace_back(std::ssize(made.roles));
    const Index elements =
        std::accumulate(axes.extents.begin(), axes.extents.begin() + axes.count, Index{1}, std::multiplies());
    for (Index n = 0; n < elements; ++n) {
      std::vector<Index> index;
      Index place = first;
      for (Index rest = n, axis = 0; axis < axes.count; rest /= axes.extents[axis++]) {
        place += index.emplace_back(rest % axes.extents[axis]) * axes.strides[axis];
      }
      made.roles.resize(std::max<Index>(std::ssize(made.roles), place + 1));
      made.roles[place] = role(index);
    }
    return {nullptr, axes, kernels::bytes_of(made.number), made.number};
  }

  void allocate(PatternField& made, std::span<Field> arrays, kernels::Device& device) {
    const Index bytes = kernels::bytes_of(made.number);
    made.roles.emplace_back();
    made.memory = device.allocate(std::ssize(made.roles) * bytes);
    for (std::size_t n = 0; n < arrays.size(); ++n) arrays[n].data = made.memory.get() + offsets_[n] * bytes;
    offsets_.clear();
  }

  Random& random_;
  int rank_;
  int ranks_;
  std::vector<Index> offsets_;
};

}  // namespace halox::tests
