#include "comm/exchange/field_checks.hpp"

#include "comm/plan/dimensions.hpp"

namespace halox::detail {
namespace {

std::string title_of_array(const FieldSetup& setup, Index block, int rank) {
  const bool is_one_of_several = arrays_in(*setup.field).size() > 1;
  return is_one_of_several ? setup.title.of_block(block, rank) : setup.title.text + " on rank " + std::to_string(rank);
}

void check_widths(const FieldSetup& setup) {
  const auto& [halo, ghosts] = std::tie(setup.halo, setup.ghosts);
  if (std::ranges::min(halo.low) < 0 || std::ranges::min(halo.high) < 0) {
    throw UsageError("the halo of " + setup.title.text + " has a negative width");
  }
  if (ghosts.around(Box::around({})).contains(halo.around(Box::around({})))) return;
  throw UsageError(
      setup.reads.empty()
          ? "the halo of " + setup.title.text + " is wider than its ghosts; give it more, or a thinner halo"
          : "the reads of " + setup.title.text + " reach past its ghosts; give it more, by `halo` or `ghosts`");
}

/// A field of faces that is given the decomposition of the cells would get no ghosts for its last faces. Its array has
/// exactly one index too many at the grid's high end. One with equally many ghosts on both sides is no such array.
void refuse_undeclared_faces(const FieldSetup& setup, const Index3& cells, const Box& block, const Box& box) {
  const Box needed = setup.ghosts.around(block);
  for (int axis = 0; axis < 3; ++axis) {
    const bool has_one_too_many = box.lo[axis] == needed.lo[axis] && box.hi[axis] == needed.hi[axis] + 1;
    const bool has_equal_ghosts = block.lo[axis] - box.lo[axis] == box.hi[axis] - block.hi[axis];
    if (block.hi[axis] != cells[axis] || !has_one_too_many || has_equal_ghosts) continue;
    Index3 faces = cells;
    ++faces[axis];
    throw UsageError(
        setup.title.text + " has the shape of " + dimensions(faces) + " faces, and its grid has " + dimensions(cells) +
        " cells, so its last faces get no ghosts; for faces, make it a DistributedField with " +
        "decomposition.staggered(" + std::to_string(axis) + "), and for padding, widen its pitch and not its box");
  }
}

void add_blocks(const FieldSetup& setup, int rank, PlannedField& field) {
  check_widths(setup);
  const std::vector<Box> blocks = blocks_of(setup, rank);
  const std::span<const Field> arrays = arrays_in(*setup.field);
  if (arrays.size() != blocks.size()) {
    throw UsageError(setup.title.text + " has " + std::to_string(blocks.size()) + " blocks on rank " +
                     std::to_string(rank) + ", and " + std::to_string(arrays.size()) + " arrays; give one for each");
  }
  Index components = 0;
  for (Index n = 0; n < std::ssize(blocks); ++n) {
    ArrayLayout& layout = field.arrays.emplace_back();
    if (blocks[n].empty()) continue;
    const std::string title = title_of_array(setup, n, rank);
    if (arrays[n].element_bytes == 0) throw UsageError(title + " is no array; give a view or a container");
    layout = layout_on_grid(arrays[n], setup.ghosts.around(blocks[n]), setup.components, title);
    if (components == 0) {
      std::tie(components, field.element_bytes, field.number) =
          std::tuple(layout.fourth_extent, arrays[n].element_bytes, arrays[n].number);
    }
    if (layout.fourth_extent != components || arrays[n].element_bytes != field.element_bytes ||
        arrays[n].number != field.number) {
      throw UsageError(title + " differs from the blocks before it in its element type or its count of components");
    }
  }
  if (components > 0 && !setup.reads.empty() && std::ssize(setup.reads) != components) {
    throw UsageError(setup.title.text + " has " + std::to_string(components) + " components, and reads for " +
                     std::to_string(setup.reads.size()) + "; give offsets for each, if only a zero");
  }
}

void add_list(const IndexedField& list, const std::string& title, PlannedField& field) {
  if (list.field.blocks) throw UsageError(title + " is an index list, which takes one array and no blocks");
  field.arrays.push_back(layout_in_list(list, title));
  field.element_bytes = list.field.element_bytes;
  field.number = list.field.number;
  if (field.number == Field::Number::none && std::ranges::count(list.signs, -1) > 0) {
    throw UsageError(title +
                     " has signs, which need integers, or real or complex numbers in single or double precision");
  }
}

}  // namespace

std::vector<Box> blocks_of(const FieldSetup& setup, int rank) {
  if (const auto* field = std::get_if<const BlockField*>(&setup.spread)) return (*field)->blocks;
  if (const auto* split = std::get_if<const Decomposition*>(&setup.spread)) return {(*split)->block(rank)};
  return {};
}

PlannedField checked_arrays(const FieldSetup& setup, int rank, int ranks) {
  if (setup.field->is_absent()) {
    throw UsageError(setup.title.text + " is absent; only start() and its like take a subset");
  }
  const auto* split = std::get_if<const Decomposition*>(&setup.spread);
  if (split != nullptr && (*split)->ranks() != ranks) {
    throw UsageError("the decomposition has " + std::to_string((*split)->ranks()) + " ranks and the communicator " +
                     std::to_string(ranks));
  }
  PlannedField field;
  if (const auto* list = std::get_if<const IndexedField*>(&setup.spread)) {
    add_list(**list, title_of_array(setup, 0, rank), field);
  } else {
    add_blocks(setup, rank, field);
  }
  return field;
}

void check_views_hold_ghosts(const FieldSetup& setup, const PlannedField& field, int rank) {
  const std::vector<Box>& blocks = field.plan->blocks;
  const auto require = [&](Index block, const Box& cells) {
    const Box& held = field.arrays[block].box;
    if (held.contains(cells)) return;
    throw UsageError(
        setup.title.text + " does not hold " + (blocks.size() > 1 ? "block " + std::to_string(block) : "the block") +
        " and ghosts of rank " + std::to_string(rank) + ": it has " + box_text(held) + ", and they are " +
        box_text(setup.halo.around(blocks[block])) + "; its box is in global indices, as halo.around(block) gives it");
  };
  for (Index block = 0; block < std::ssize(blocks); ++block) require(block, blocks[block]);
  for (const ComponentPlan& components : field.plan->on_grid) {
    for (const Region& region : components.plan.local) require(region.ghost_block, region.ghosts);
    for (const Neighbor& neighbor : components.plan.neighbors) {
      for (const Region& region : neighbor.receives) require(region.ghost_block, region.ghosts);
    }
  }
  const auto* split = std::get_if<const Decomposition*>(&setup.spread);
  if (split != nullptr && !blocks[0].empty()) {
    refuse_undeclared_faces(setup, (*split)->grid().cells, blocks[0], field.arrays[0].box);
  }
}

}  // namespace halox::detail
