// Every function of the public headers that a user's kernel may call.
#pragma once

#include "halox/view.hpp"

namespace halox::tests {

struct HeaderQuestion {
  Box a;
  Box b;
  Index3 cell;
};

using HeaderAnswers = std::array<Index, 20>;

/// Would hide an operator for Index3 that stood in the global namespace.
struct UsersOwnType {};
bool operator==(UsersOwnType, UsersOwnType);

constexpr HeaderAnswers answer(const HeaderQuestion& question) {
  const auto& [a, b, cell] = question;
  const auto digest = [](const Box& box) {
    return ArrayShape::dense({{}, {31, 37, 41}}).offset(box.lo) * 99 + box.volume();
  };
  Index visited = 0;
  for_each_cell(a, [&](const Index3& each) { visited += each[0] + 2 * each[1] + 3 * each[2]; });
  Index3 elements = cell;
  const View<Index> view{elements.data(), ArrayShape::dense(Box::around(a.lo).grown({}, {2, 0, 0}))};
  return {a.contains(cell),
          a.contains(b),
          a == b,
          a != b,
          cell == a.lo,
          cell != b.hi,
          cell < a.hi,
          ArrayShape::dense(a) == ArrayShape::dense(b),
          Halo{a.lo, a.hi} == Halo{b.lo, b.hi},
          a.empty(),
          a.extents()[1] + a.extent(2),
          digest(a.intersect(b)),
          digest(a.grown(cell, b.lo)),
          digest(a.shifted(cell)),
          digest(a.with_range(1, cell[0], cell[1])),
          digest(Box::around(cell)),
          digest(Halo::uniform(cell[0], 2).around(a)),
          ArrayShape::dense(a).offset(cell),
          view[{a.lo[0] + 1, a.lo[1], a.lo[2]}],
          visited};
}

/// The same, by a kernel on the current GPU.
HeaderAnswers answer_on_gpu(const HeaderQuestion& question);

}  // namespace halox::tests
