// From a formula's text to its tree.
#pragma once

#include <stdexcept>

#include "app/expression/scope.hpp"

namespace halox::app {

struct FormulaError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws FormulaError, also for what could be misread: 1,5 or 0 < x < 1.
Expression parse_formula(std::string_view text, const Scope& scope);

Expression constant_expression(double number);

}  // namespace halox::app
