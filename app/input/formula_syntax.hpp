// Reads a formula's words before muparser does, to accept more spellings than it does and to refuse what it would
// misread: it takes "1,5" for 5, and "x = 1" for an assignment.
#pragma once

#include "app/input/formula.hpp"

namespace halox::app {

struct Spelling {
  std::string canonical;
  std::array<bool, 3> varies_along{};
};

/// Throws FormulaError.
Spelling spell_out(std::string_view text, const Scope& scope, const std::vector<std::string>& functions);

/// pi, and the variables of this scope.
std::vector<std::string> variable_names(const Scope& scope);

}  // namespace halox::app
