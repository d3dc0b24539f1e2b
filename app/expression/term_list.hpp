// Builds the terms of an expression. Equal terms are stored once, so a coefficient costs no more for being used again.
#pragma once

#include <map>
#include <unordered_map>

#include "app/expression/expression.hpp"

namespace halox::app {

/// Each `add` returns the term's place, and throws FormulaError if there are too many.
class TermList {
 public:
  std::size_t add(Term term);
  std::size_t add(std::string_view operation, const std::array<std::size_t, 3>& operands);
  /// `reference` has the coefficient's number and the offset.
  std::size_t add_coefficient(const Term& reference, const Expression& formula);

  std::vector<Term> take() { return std::move(terms_); }

 private:
  struct Hash {
    std::size_t operator()(const Term& term) const;
  };

  std::vector<Term> terms_;
  std::unordered_map<Term, std::size_t, Hash> places_;
  std::map<std::pair<int, Offset>, std::size_t> coefficients_;
};

/// The term at `root` and all that it needs, as an expression of their own.
Expression part_of(const Expression& expression, std::size_t root);

}  // namespace halox::app
