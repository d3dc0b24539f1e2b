// What a round exchanges, and when.
#pragma once

#include "app/model/problem.hpp"

namespace halox::app {

/// An exchange, and the work that follows it. A round has one, unless a system exchanges before each stage.
struct Phase {
  kernels::StageRange stages{};
  std::vector<int> slots{};   ///< The arrays that it carries.
  std::vector<Halo> halos{};  ///< Theirs.
};

std::vector<Phase> phases_of(const Problem& problem, int depth);

/// By slot. A GPU does not step a stencil in place, and needs two more arrays to write two levels to.
std::vector<bool> slots_with_arrays(const Problem& problem, int depth, bool on_gpu);

}  // namespace halox::app
