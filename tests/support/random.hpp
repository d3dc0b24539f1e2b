#pragma once

#include <vector>

#include "halox/box.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::tests {

/// The same draws for the same seed with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(kernels::mix(seed)) {}

  Index between(Index least, Index most) {
    state_ = kernels::mix(state_);
    return least + static_cast<Index>(state_ % static_cast<std::uint64_t>(most - least + 1));
  }

  bool coin() { return between(0, 1) == 1; }

  template <class Item>
  Item one_of(const std::vector<Item>& items) {
    return items[between(0, std::ssize(items) - 1)];
  }

  /// A way to split a grid over at most `most_ranks` ranks.
  Index3 process_grid(const Index3& cells, Index most_ranks) {
    Index3 parts{1, 1, 1};
    const Index first = between(0, 2);
    for (Index n = 0; n < 3; ++n) {
      const Index axis = (first + n) % 3;
      parts[axis] = between(1, std::min(cells[axis], most_ranks));
      most_ranks /= parts[axis];
    }
    return parts;
  }

 private:
  std::uint64_t state_;
};

}  // namespace halox::tests
