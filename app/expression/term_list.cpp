#include "app/expression/term_list.hpp"

#include <fmt/format.h>

#include "app/common/limits.hpp"
#include "app/expression/parser.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::app {

std::size_t TermList::Hash::operator()(const Term& term) const {
  auto hash = std::bit_cast<std::uint64_t>(term.number);
  for (const int part :
       {static_cast<int>(term.kind), term.number_in_list, term.offset[0], term.offset[1], term.offset[2]}) {
    hash = kernels::mix(hash) + part;
  }
  for (const std::size_t operand : term.operands) hash = kernels::mix(hash) + operand;
  return hash;
}

std::size_t TermList::add(Term term) {
  for (int n = 0; n < term.operand_count(); ++n) {
    const Term& operand = terms_[term.operands[n]];
    term.varies_along |= operand.varies_along;
    term.varies_in_time = term.varies_in_time || operand.varies_in_time;
    term.reads_fields = term.reads_fields || operand.reads_fields;
  }
  const auto [entry, is_new] = places_.try_emplace(term, terms_.size());
  if (is_new) terms_.push_back(term);
  if (std::ssize(terms_) > limits::formula_terms) {
    throw FormulaError(fmt::format(
        "with its coefficients written out, a formula is limited to {} terms; read a long coefficient from a file",
        limits::formula_terms));
  }
  return entry->second;
}

std::size_t TermList::add(std::string_view operation, const std::array<std::size_t, 3>& operands) {
  return add({.kind = Term::Kind::operation, .operation = operation_named(operation), .operands = operands});
}

std::size_t TermList::add_coefficient(const Term& reference, const Expression& formula) {
  const auto [known, is_new] = coefficients_.try_emplace({reference.number_in_list, reference.offset});
  if (!is_new) return known->second;
  std::vector<std::size_t> places;
  for (Term term : formula.terms) {
    for (int n = 0; n < term.operand_count(); ++n) term.operands[n] = places[term.operands[n]];
    if (term.operand_count() == 0 && term.varies_along.any()) {
      term.offset = reference.offset;
      term.is_in_a_coefficient = true;
    }
    places.push_back(term.kind == Term::Kind::coefficient ? term.operands[0] : add(term));
  }
  Term whole = reference;
  whole.operands[0] = places.back();
  return known->second = add(whole);
}

Expression part_of(const Expression& expression, std::size_t root) {
  Expression part{{}, expression.canonical};
  std::unordered_map<std::size_t, std::size_t> places;
  // Depth first, so that equal parts of different formulas come out equal.
  for (std::vector<std::size_t> path{root}; !path.empty();) {
    Term term = expression.terms[path.back()];
    const std::span operands(term.operands.data(), term.operand_count());
    const auto missing = std::ranges::find_if(operands, [&](std::size_t operand) { return !places.contains(operand); });
    if (missing != operands.end()) {
      path.push_back(*missing);
      continue;
    }
    for (std::size_t& operand : operands) operand = places[operand];
    places[path.back()] = part.terms.size();
    part.terms.push_back(term);
    path.pop_back();
  }
  return part;
}

}  // namespace halox::app
