// What a round exchanges, and when.
#pragma once

#include "app/model/problem.hpp"

namespace halox::app {

/// An exchange, and the work that follows it. A round has one, unless a system exchanges before each stage.
struct Phase {
  kernels::StageRange stages{};
  std::vector<int> slots{};   ///< The arrays that it carries.
  std::vector<Halo> halos{};  ///< Of each of those arrays.
};

/// None for an implicit run, whose solve has exchanges of its own.
std::vector<Phase> phases_of(const Problem& problem, int depth);

}  // namespace halox::app
