// From each rank's own description of a field to the decomposition that they make together.
#pragma once

#include "comm/bindings/arrays.hpp"
#include "halox/exchange.hpp"

namespace halox::detail {

struct PlacedField {
  std::string title;
  halox_array array;  ///< Normalised.
  AxisOrder order;
  DistributedField distributed;

  /// From halox's global indices to the array's own.
  [[nodiscard]] halox_box in_array(const Box& box) const;
};

/// Collective. Throws UsageError on all ranks, in the caller's own axes, with indices from `first_index`.
PlacedField place(MPI_Comm comm, const halox_field& field, const std::string& title, int first_index);

}  // namespace halox::detail
