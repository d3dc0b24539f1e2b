// Precedence climbing. From the loosest: ?:   ||   &&   comparisons   + -   * /   signs   ^
#include "app/expression/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/common/limits.hpp"
#include "app/common/numbers.hpp"
#include "app/common/words.hpp"
#include "app/expression/term_list.hpp"
#include "app/expression/tokens.hpp"
#include "kernels/stage/stencil.hpp"

namespace halox::app {
namespace {

enum Precedence { no_operator, conditional, either, both, comparison, sum, product, exponent };

Precedence precedence_of(const Token& token) {
  static const std::map<std::string, Precedence> precedences{
      {"?", conditional}, {"||", either},     {"&&", both},       {"<", comparison},  {">", comparison},
      {"<=", comparison}, {">=", comparison}, {"==", comparison}, {"!=", comparison}, {"+", sum},
      {"-", sum},         {"*", product},     {"/", product},     {"^", exponent}};
  const auto found = precedences.find(token.text);
  return found == precedences.end() ? no_operator : found->second;
}

/// 0 < x < 1 would compare the first answer, 0 or 1, with 1.
void refuse_chain(const std::string& first, const std::string& second) {
  const auto orders = [](const std::string& symbol) { return symbol.starts_with('<') || symbol.starts_with('>'); };
  if (orders(second) || !orders(first)) {
    throw FormulaError("comparisons do not chain; write 0 < x && x < 1, not 0 < x < 1");
  }
}

[[noreturn]] void refuse_decimal_comma() {
  throw FormulaError(
      "this looks like a decimal comma; write 1.5, not 1,5 (or put a space after a comma between arguments)");
}

/// Each function reads one part of the formula, and returns the place of its term.
class Parser {
 public:
  Parser(std::string_view text, const Scope& scope) : text_(text), scope_(scope), tokens_(tokens_of(text)) {}

  Expression whole() {
    // Before all else, since in "u = x" the unknown u is not the cause.
    if (std::ranges::count(tokens_, "=", &Token::text) > 0) {
      throw FormulaError("a formula cannot hold '='; give its right side alone, or compare with ==");
    }
    chain(conditional);
    if (next().text == ")") throw FormulaError("a ')' closes nothing; remove it or add the '('");
    if (next().kind != Token::Kind::end) refuse_after_operand();
    return {terms_.take(), canonical_};
  }

 private:
  /// Operands, joined by operators that bind at least as tightly as `loosest`.
  std::size_t chain(int loosest) {
    std::size_t left = signed_operand();
    std::string last_comparison;
    while (precedence_of(next()) >= loosest) {
      const Precedence precedence = precedence_of(next());
      const std::string symbol = take();
      if (precedence == conditional) return branches(left);
      if (precedence == comparison && !last_comparison.empty()) refuse_chain(last_comparison, symbol);
      if (precedence == comparison) last_comparison = symbol;
      left = terms_.add(symbol, {left, chain(precedence == exponent ? exponent : precedence + 1)});
    }
    return left;
  }

  std::size_t branches(std::size_t condition) {
    const std::size_t if_true = chain(conditional);
    if (next().text == ")" || next().kind == Token::Kind::end) refuse_as_unreadable("a '?' has no ':'");
    if (next().text != ":") refuse_after_operand();
    take();
    return terms_.add("?", {condition, if_true, chain(conditional)});
  }

  std::size_t signed_operand() {
    if (next().text != "-" && next().text != "+") return operand();
    if (!canonical_.empty() && canonical_.back() != '(') canonical_ += ' ';
    const bool negates = take() == "-";
    if (next().text == "-" || next().text == "+") refuse_next();  // C's --i would be taken for i.
    const std::size_t term = chain(exponent);
    return negates ? terms_.add("negate", {term}) : term;
  }

  std::size_t operand() {
    if (next().kind == Token::Kind::number) return number();
    if (next().kind == Token::Kind::name) return name();
    if (next().text != "(") refuse_next();
    take();
    const std::size_t term = chain(conditional);
    close_bracket();
    return term;
  }

  std::size_t number() {
    const std::optional<double> value = parse_number(next().text);
    if (!value) throw FormulaError(in_quotes(next().text) + " is out of a double's range");
    take_as(fmt::format("{}", *value));
    return terms_.add({.number = *value});
  }

  std::size_t name() {
    const std::string& word = next().text;
    if (scope_.is_ambiguous(word)) {
      throw FormulaError(word + " is a field, and a parameter or built in too; rename the field");
    }
    if (const std::optional<double> value = scope_.parameter(word)) {
      take_as(fmt::format("({})", *value));
      return terms_.add({.number = *value});
    }
    take();
    if (const std::optional<Term> array = scope_.array(word)) return read(*array, offset_after(word));
    if (word == "laplacian" && scope_.has_fields) return laplacian();
    if (const std::optional<Term> variable = scope_.variable(word)) return terms_.add(*variable);
    if (const Operation* function = scope_.function(word)) return call(*function);
    throw FormulaError(scope_.why_unknown(word));
  }

  std::size_t read(Term array, const Offset& offset) {
    array.offset = offset;
    if (array.kind == Term::Kind::field) return terms_.add(array);
    return terms_.add_coefficient(array, scope_.arrays->coefficients[array.number_in_list].second);
  }

  Offset offset_after(const std::string& name) {
    Offset offset{};
    if (next().text == "(") {
      throw FormulaError(fmt::format("write {0}[1, 0] for an offset, or {0}*(...) for a product", name));
    }
    if (next().text != "[") return offset;
    if (!scope_.has_fields) throw FormulaError("only a stage or an integral may read at an offset; remove the [...]");
    const auto refuse = [&] {
      throw FormulaError(fmt::format("an offset is a whole number for each axis, as in {}[{}]", name,
                                     std::string_view("-1, 0, 0").substr(0, 3 * scope_.axes - 1)));
    };
    int axis = 0;
    do {
      take();
      const bool is_negative = (next().text == "-" || next().text == "+") && take() == "-";
      const std::optional<double> distance = parse_number(next().text);
      if (!distance || *distance != std::trunc(*distance) || axis == scope_.axes) refuse();
      if (*distance > kernels::max_offset) {
        throw FormulaError(fmt::format("{} is read {} cells away, and the limit is {}; use a narrower stencil", name,
                                       *distance, kernels::max_offset));
      }
      take_as(fmt::format("{}", *distance));
      offset[axis++] = static_cast<int>(is_negative ? -*distance : *distance);
    } while (next().text == ",");
    if (next().text != "]" || (axis < scope_.axes && scope_.axes_known)) refuse();
    take();
    return offset;
  }

  /// In the order of the built-in equations: the centre, then x first, and near before far.
  std::size_t laplacian() {
    const auto refuse = [] { throw FormulaError("laplacian takes the name of one field, as in laplacian(u)"); };
    if (next().text != "(") refuse();
    take();
    if (next().kind != Token::Kind::name) refuse();
    const std::string name = take();
    const std::optional<Term> array = scope_.array(name);
    if (!array && !scope_.parameter(name) && !is_built_in(name)) throw FormulaError(scope_.why_unknown(name));
    if (!array || next().text != ")") refuse();
    take();

    std::size_t sum = terms_.add("*", {terms_.add({.kind = Term::Kind::weight}), read(*array, {})});
    for (int axis = 0; axis < scope_.axes; ++axis) {
      for (int m = 1; m <= scope_.order / 2; ++m) {
        Offset below{};
        Offset above{};
        below[axis] = -m;
        above[axis] = m;
        const std::size_t weight = terms_.add({.kind = Term::Kind::weight, .axis = axis, .offset = above});
        sum = terms_.add("fused", {weight, terms_.add("+", {read(*array, below), read(*array, above)}), sum});
      }
    }
    return sum;
  }

  std::size_t call(const Operation& function) {
    const std::string_view name = function.name;
    if (next().text != "(") throw FormulaError(fmt::format("{0} is a function; write {0}(...)", name));
    take();
    const bool is_noise = name == "noise";
    std::vector<std::size_t> given = arguments(/*may_be_several=*/function.operands > 1 && !is_noise);
    if (is_noise) {
      given.push_back(terms_.add({.kind = Term::Kind::cell_number, .varies_along = (1U << scope_.axes) - 1}));
    }
    if (name != "min" && name != "max" && std::ssize(given) != function.operands) {
      refuse_as_unreadable(fmt::format("{} takes {}", name, counted(function.operands, "argument")));
    }
    if (given.size() < 2 && function.operands > 1) {
      throw FormulaError(fmt::format(
          "{0} compares values in one cell, and reduces nothing over the grid; give it two or more, as in {0}(a, 0)",
          name));
    }
    if (function.operands == 1) return terms_.add(name, {given[0]});
    std::size_t term = given[0];
    for (std::size_t n = 1; n < given.size(); ++n) term = terms_.add(name, {term, given[n]});
    return term;
  }

  std::vector<std::size_t> arguments(bool may_be_several) {
    std::vector<std::size_t> given{chain(conditional)};
    bool may_be_decimal = false;
    while (may_be_several && next().text == ",") {
      may_be_decimal = may_be_decimal || next().is_between_digits;
      if (may_be_decimal && given.size() > 1) refuse_decimal_comma();
      take();
      given.push_back(chain(conditional));
    }
    close_bracket();
    return given;
  }

  void close_bracket() {
    if (next().kind == Token::Kind::end) throw FormulaError("a '(' is never closed; add the ')'");
    if (next().text != ")") refuse_after_operand();
    take();
  }

  [[noreturn]] void refuse_after_operand() const {
    if (next().text == "(") throw FormulaError("an operator is missing before a '('; write 2*(x), not 2(x)");
    if (next().text == "[") throw FormulaError("only a field or a coefficient can be read at an offset");
    if (static_cast<unsigned char>(next().text.front()) >= 0x80) {
      throw FormulaError(
          in_quotes(next().text) +
          " stands where an operator belongs; retype a typographic minus, times or power in ASCII, as - * ^");
    }
    if (next().kind != Token::Kind::symbol) {
      throw FormulaError("an operator is missing before " + in_quotes(next().text) +
                         "; write 2*x, not 2x, and no unit or suffix");
    }
    if (next().text != ",") refuse_next();
    if (next().is_between_digits) refuse_decimal_comma();
    throw FormulaError("a comma belongs only between the arguments of min, max, pow, atan2 or mod");
  }

  [[noreturn]] void refuse_next() const {
    if (next().kind == Token::Kind::end) refuse_as_unreadable("it ends too soon");
    const std::string symbol = in_quotes(next().text);
    if (precedence_of(next()) == no_operator && next().text.find_first_of(":(),") == std::string::npos) {
      throw FormulaError(symbol + " has no meaning in a formula; use + - * / ^ < > <= >= == != && || ? :");
    }
    refuse_as_unreadable(symbol + " is out of place");
  }

  [[noreturn]] void refuse_as_unreadable(const std::string& cause) const {
    throw FormulaError(
        fmt::format("cannot read {}: {}; look for a missing operand or argument", in_quotes(text_), cause));
  }

  [[nodiscard]] const Token& next() const { return tokens_[taken_]; }

  std::string take() { return take_as(next().text); }
  std::string take_as(const std::string& spelling) {
    ++taken_;
    canonical_ += spelling;
    return spelling;
  }

  std::string_view text_;
  const Scope& scope_;
  std::vector<Token> tokens_;
  std::size_t taken_ = 0;
  TermList terms_;
  std::string canonical_;
};

}  // namespace

Expression parse_formula(std::string_view text, const Scope& scope) {
  if (std::ssize(text) > limits::formula_length) {
    throw FormulaError(
        fmt::format("a formula is limited to {} characters; move constants to parameters", limits::formula_length));
  }
  return Parser(text, scope).whole();
}

Expression constant_expression(double number) { return {{Term{.number = number}}, fmt::format("{}", number)}; }

}  // namespace halox::app
