// What a constructor was given for one field, and the plan that the ranks make of it together.
#pragma once

#include "comm/plan/planned_field.hpp"

namespace halox::detail {

/// It points into the caller's description of the field.
struct FieldSetup {
  const Field* field;
  FieldTitle title;
  std::variant<const Decomposition*, const BlockField*, const IndexedField*> spread;
  Halo halo{};    ///< What is exchanged, at the most.
  Halo ghosts{};  ///< What the arrays have.
  Components components{};
  std::span<const std::vector<Index3>> reads{};
};

/// "field 1 (vx)"
std::string field_title(std::size_t number, const std::string& name);

/// Messages count fields, blocks and entries from `first_index`.
FieldSetup setup_of(const DistributedField& field, std::size_t number, int first_index = 0);
FieldSetup setup_of(const BlockField& field, std::size_t number, int first_index = 0);
FieldSetup setup_of(const IndexedField& field, std::size_t number, int first_index = 0);

/// The arrays of a field's blocks, or its only one.
inline std::span<const Field> arrays_in(const Field& field) {
  return field.blocks ? std::span<const Field>(*field.blocks) : std::span(&field, 1);
}

/// Collective, once the ranks have equally many fields. Throws UsageError on all ranks if any has a fault in its own,
/// or if they disagree.
std::vector<PlannedField> plan_fields(MPI_Comm comm, std::span<const FieldSetup> setups);

}  // namespace halox::detail
