#include "comm/exchange/short_lists.hpp"

namespace halox::detail {

ShortLists::ShortLists(MPI_Comm comm, std::span<const Identity> fields) : has_a_twin_(fields.size()) {
  for (std::size_t n = 0; n < fields.size(); ++n) {
    const auto [first, is_new] = fields_.emplace(fields[n], n);
    if (!is_new) has_a_twin_[n] = has_a_twin_[first->second] = 1;
  }
  reduce_all(comm, has_a_twin_, MPI_MAX);
}

std::size_t ShortLists::field_of(const Identity& array, std::size_t position) const {
  const auto found = fields_.find(array);
  if (found != fields_.end() && has_a_twin_[found->second] == 0) return found->second;
  throw UsageError("this exchange was made for " + std::to_string(has_a_twin_.size()) + " fields, and array " +
                   std::to_string(position) + " of the shorter list " +
                   (found != fields_.end() ? "looks like another of them on some rank, as empty arrays do"
                                           : "is none of their arrays") +
                   "; give the whole list, with the fields to leave out marked as absent");
}

}  // namespace halox::detail
