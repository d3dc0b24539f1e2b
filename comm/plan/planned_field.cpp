#include "comm/plan/planned_field.hpp"

#include <bit>

namespace halox::detail {

std::vector<bool> fields_that_share_memory(std::span<const PlannedField> fields, std::span<std::byte* const> pointers,
                                           const std::vector<bool>& left_out) {
  std::vector<std::tuple<Index, Index, std::size_t>> spans;  // The first byte, the end, and the field.
  for (std::size_t n = 0; n < fields.size(); ++n) {
    for (Index block = 0; block < std::ssize(fields[n].arrays) && (left_out.empty() || !left_out[n]); ++block) {
      const ArrayLayout& array = fields[n].arrays[block];
      Index bytes = fields[n].element_bytes;
      for (int axis = 0; axis < 4; ++axis) bytes += (array.extent(axis) - 1) * array.strides[axis];
      const auto first = std::bit_cast<Index>(pointers[fields[n].first_array + block]);
      if (!array.empty()) spans.emplace_back(first, first + bytes, n);
    }
  }
  std::ranges::sort(spans);
  std::vector<bool> shares(fields.size());
  Index farthest_end = 0;
  std::size_t field_of_farthest = 0;
  for (const auto& [first, end, field] : spans) {
    if (first < farthest_end && field != field_of_farthest) shares[field] = shares[field_of_farthest] = true;
    if (end > farthest_end) std::tie(farthest_end, field_of_farthest) = std::pair(end, field);
  }
  return shares;
}

}  // namespace halox::detail
