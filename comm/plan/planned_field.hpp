// All that packing needs to know of a field.
#pragma once

#include <limits>

#include "comm/plan/array_layout.hpp"
#include "comm/plan/list_plan.hpp"
#include "comm/plan/plan.hpp"

namespace halox::detail {

/// The components from `first` to `end`, which have the same ghosts.
struct ComponentPlan {
  Index first = 0;
  Index end = std::numeric_limits<Index>::max();
  Plan plan;
};

/// What moves. Fields that are spread alike share one.
struct FieldPlan {
  std::vector<ComponentPlan> on_grid{};
  std::vector<Box> blocks{};
  std::vector<Box> interiors{};
  std::vector<std::vector<Box>> rims{};

  ListPlan lists{};
};

struct PlannedField {
  std::shared_ptr<const FieldPlan> plan;
  Index first_array = 0;            ///< The number of its first array among those of all fields.
  std::vector<ArrayLayout> arrays;  ///< By block. That of an empty block is empty.
  Index element_bytes = 0;
  Field::Number number = Field::Number::none;
  bool has_elements = false;   ///< On any rank.
  bool shares_memory = false;  ///< With another field, as when one array is given both as blocks and as an index list.
  AxisOrder order{0, 1, 2, fourth_axis};  ///< Of the elements in a message. All ranks have the same.
};

/// For each field, whether the span of one of its arrays overlaps that of another field's. `pointers` are numbered as
/// the arrays of all fields, and a field that is `left_out`, if that is not empty, shares nothing.
std::vector<bool> fields_that_share_memory(std::span<const PlannedField> fields, std::span<std::byte* const> pointers,
                                           const std::vector<bool>& left_out);

}  // namespace halox::detail
