#include "comm/exchange/short_lists.hpp"

namespace halox::detail {

ShortLists::ShortLists(MPI_Comm comm, std::size_t fields,
                       const std::function<bool(std::size_t, std::size_t)>& look_alike)
    : has_a_twin_(fields) {
  for (std::size_t a = 0; a < fields; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (look_alike(a, b)) has_a_twin_[a] = has_a_twin_[b] = 1;
    }
  }
  check(MPI_Allreduce(MPI_IN_PLACE, has_a_twin_.data(), static_cast<int>(fields), MPI_INT, MPI_MAX, comm),
        "MPI_Allreduce");
}

std::size_t ShortLists::field_at(std::size_t position, const std::function<bool(std::size_t)>& is_it) const {
  std::size_t n = 0;
  while (n < has_a_twin_.size() && !is_it(n)) ++n;
  if (n < has_a_twin_.size() && has_a_twin_[n] == 0) return n;
  throw UsageError("this exchange was made for " + std::to_string(has_a_twin_.size()) + " fields, and array " +
                   std::to_string(position) + " of the shorter list " +
                   (n < has_a_twin_.size() ? "looks like another of them on some rank, as empty arrays do"
                                           : "is none of their arrays") +
                   "; give the whole list, with the fields to leave out marked as absent");
}

}  // namespace halox::detail
