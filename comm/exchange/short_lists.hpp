// A subset may be given as a shorter list of the arrays that the exchange was made with. This finds their fields.
#pragma once

#include <map>

#include "comm/platform/mpi.hpp"

namespace halox::detail {

class ShortLists {
 public:
  /// An array's address, and a hash of its shape.
  using Identity = std::pair<std::uintptr_t, std::uint64_t>;

  ShortLists() = default;
  /// Collective. Empty arrays often look alike, so a rank may be unable to tell two fields apart. Then none does.
  ShortLists(MPI_Comm comm, std::span<const Identity> fields);

  /// Throws UsageError, which names `position` in the list, if no field or more than one has this array.
  [[nodiscard]] std::size_t field_of(const Identity& array, std::size_t position) const;

 private:
  std::map<Identity, std::size_t> fields_;
  std::vector<std::int64_t> has_a_twin_;
};

}  // namespace halox::detail
