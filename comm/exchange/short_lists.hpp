// A subset may be given as a shorter list of the arrays that the exchange was made with. This finds their fields.
#pragma once

#include "comm/platform/mpi.hpp"

namespace halox::detail {

class ShortLists {
 public:
  ShortLists() = default;
  /// Collective. Empty arrays often look alike, so a rank may be unable to tell two fields apart. Then none does.
  ShortLists(MPI_Comm comm, std::size_t fields, const std::function<bool(std::size_t, std::size_t)>& look_alike);

  /// The field for which is_it(field) holds. Otherwise it throws UsageError, which names `position` in the list.
  [[nodiscard]] std::size_t field_at(std::size_t position, const std::function<bool(std::size_t)>& is_it) const;

 private:
  std::vector<int> has_a_twin_;
};

}  // namespace halox::detail
