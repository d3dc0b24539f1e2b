// Turns a copy along four axes into copies of planes of rows, which is all that a back end knows.
#pragma once

#include <span>

#include "kernels/runtime/copies.hpp"

namespace halox::detail {

struct CopyAxis {
  Index count = 1;
  Index from_pitch = 0;
  Index to_pitch = 0;
  bool is_listed = false;  ///< It follows the lists of rows.
};

/// `element` is the copy of the first element, with any lists of rows. `axes` begin with the fastest.
void add_strided_copy(kernels::BoxCopy element, std::span<const CopyAxis, 4> axes,
                      std::vector<kernels::BoxCopy>& copies);

/// Adds the copy. Where its lists have a long run of neighbouring rows, that becomes a copy without a list.
void add_with_runs(const kernels::BoxCopy& copy, std::vector<kernels::BoxCopy>& copies);

}  // namespace halox::detail
