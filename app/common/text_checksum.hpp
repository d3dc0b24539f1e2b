#pragma once

#include <string_view>

#include "kernels/runtime/hash.hpp"

namespace halox::app {

/// `first` is the place of the text in a longer one, whose checksum is the sum of its parts'.
inline std::uint64_t checksum_of(std::string_view text, Index first = 0) {
  std::uint64_t sum = 0;
  for (const char letter : text) sum += kernels::cell_hash(first++, static_cast<unsigned char>(letter));
  return sum;
}

}  // namespace halox::app
