#pragma once

#include "app/expression/expression.hpp"
#include "app/input/input_errors.hpp"

namespace halox::app {

/// An expression of a run file, which knows where it was written. Zero by default.
struct Formula : Expression {
  Place place{};
};

struct NamedFormula {
  std::string name;
  Formula formula;
};

}  // namespace halox::app
