// From the halox_field of the C interface to the library's own description of a field.
#pragma once

#include "comm/bindings/arrays.hpp"
#include "comm/bindings/sized_structs.hpp"
#include "halox/fields.hpp"

namespace halox::detail {

/// How a program in another language describes its arrays.
struct Caller {
  int first_index = 0;
  std::int64_t array_bytes = sizeof(halox_array);

  [[nodiscard]] static Index blocks_in(const halox_array& array) {
    return array.axes == HALOX_BLOCKS ? array.extents[0] : 1;
  }
  [[nodiscard]] halox_array block_of(const halox_array& array, Index block) const {
    if (array.axes != HALOX_BLOCKS) return array;
    return read_struct(&given(static_cast<const halox_array*>(array.data), "a list of blocks"), array_bytes,
                       static_cast<int>(block));
  }
};

/// What is needed of a field once its exchange has been made.
struct DescribedField {
  std::string title;
  bool has_blocks = false;
  std::vector<halox_array> arrays{};  ///< By block, normalised.
  std::vector<Index3> origins{};      ///< By block, the global cell that has the array's own index zero.
};

struct DescribedFields {
  std::vector<DescribedField> described;
  std::vector<AnyField> fields;
  Memory memory = Memory::host;
};

/// Collective. Throws UsageError on all ranks, also if any rank's `fault` holds text.
DescribedFields describe_fields(MPI_Comm callers, const Caller& caller, const std::string& fault,
                                std::span<const halox_field> fields);

}  // namespace halox::detail
