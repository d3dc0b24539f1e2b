#include "app/input/formula_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/input/limits.hpp"
#include "app/input/numbers.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

constexpr std::string_view index_names = "ijk";

bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

std::size_t name_length(std::string_view text) {
  if (text.empty() || !is_letter(text[0])) return 0;
  return std::ranges::find_if(text, [](char letter) { return !is_letter(letter) && !is_digit(letter); }) - text.begin();
}

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

bool holds_an_assignment(std::string_view text) {
  for (std::size_t n = 0; n < text.size(); ++n) {
    const bool compares =
        std::string_view("<>=!").find(text[n]) != std::string_view::npos && text.substr(n + 1, 1) == "=";
    if (compares) {
      ++n;
    } else if (text[n] == '=') {
      return true;
    }
  }
  return false;
}

class Speller {
 public:
  Speller(std::string_view text, const Scope& scope, const std::vector<std::string>& functions)
      : text_(text),
        scope_(scope),
        parameters_(scope.parameters != nullptr ? *scope.parameters : no_parameters_),
        functions_(functions),
        variables_(variable_names(scope)) {}

  Spelling run() {
    while (next_ < text_.size()) {
      const std::string_view rest = text_.substr(next_);
      if (const std::size_t length = number_length(rest)) {
        number(take(length));
      } else if (const std::size_t letters = name_length(rest)) {
        name(take(letters));
      } else if (rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n') {
        ++next_;
      } else {
        symbol(rest);
      }
    }
    if (brackets_.size() > 1) throw FormulaError("a '(' is never closed; add the ')'");
    return spelling_;
  }

 private:
  struct Bracket {
    int commas = 0;
    bool comma_between_digits = false;
    bool takes_two = false;
    std::string comparison{};  ///< The one that the operand at hand belongs to.
  };

  std::string take(std::size_t length) {
    next_ += length;
    return std::string(text_.substr(next_ - length, length));
  }

  void expect_operand(const std::string& word) const {
    if (!after_operand_) return;
    throw FormulaError("an operator is missing before " + in_quotes(word) +
                       "; write 2*x, not 2x, and no unit or suffix");
  }

  void operand(const std::string& spelt) {
    spelling_.canonical += spelt;
    after_operand_ = true;
  }

  void number(const std::string& word) {
    expect_operand(word);
    const std::optional<double> value = parse_number(word);
    if (!value) throw FormulaError(in_quotes(word) + " is out of a double's range");
    operand(fmt::format("{}", *value));
  }

  void name(const std::string& word) {
    expect_operand(word);
    if (const auto parameter = parameters_.values.find(word); parameter != parameters_.values.end()) {
      parameters_.used.insert(word);
      operand(fmt::format("({})", parameter->second));
    } else if (has(variables_, word)) {
      operand(word);
      for (int axis = 0; axis < 3; ++axis) {
        if (word[0] == axis_names[axis] || word[0] == index_names[axis]) spelling_.varies_along[axis] = true;
      }
    } else if (has(functions_, word) && (word != "noise" || scope_.axes > 0)) {
      operand(word);
      after_operand_ = false;
      if (word == "noise") std::fill_n(spelling_.varies_along.begin(), scope_.axes, true);
      const std::size_t next = text_.find_first_not_of(" \t\n", next_);
      if (next == std::string_view::npos || text_[next] != '(') {
        throw FormulaError(fmt::format("{0} is a function; write {0}(...)", word));
      }
      next_takes_two_ = word == "min" || word == "max" || word == "pow" || word == "atan2" || word == "mod";
    } else {
      throw FormulaError(why_unknown(word));
    }
  }

  [[nodiscard]] std::string why_unknown(const std::string& word) const {
    if (word == "t") return "only validate.exact may use t; remove it";
    if (word == "noise" || has(variable_names({.axes = 3}), word)) {
      if (scope_.axes == 0) return "this must be a constant, so it cannot use " + word;
      return fmt::format("the grid has {} {}, so there is no {}; remove it or add an axis", scope_.axes,
                         scope_.axes == 1 ? "axis" : "axes", word);
    }
    const bool is_ascii = std::ranges::all_of(word, [](unsigned char letter) { return letter < 0x80; });
    std::vector<std::string> known = variables_;
    known.insert(known.end(), functions_.begin(), functions_.end());
    for (const auto& parameter : parameters_.values) known.push_back(parameter.first);
    const std::string likely = nearest(word, known);
    if (!likely.empty()) return "unknown name " + in_quotes(word) + "; did you mean '" + likely + "'?";
    return "unknown name " + in_quotes(word) + "; define it under parameters, before it is used" +
           (is_ascii ? "" : ", or retype a typographic minus, power, quote or space in ASCII");
  }

  void symbol(std::string_view rest) {
    const std::string_view pair = rest.substr(0, 2);
    const bool is_pair =
        pair == "**" || pair == "<=" || pair == ">=" || pair == "==" || pair == "!=" || pair == "&&" || pair == "||";
    const bool between_digits = next_ > 0 && has_decimal_comma(text_.substr(next_ - 1, 3));
    const std::string word = take(is_pair ? 2 : 1);
    if (!is_pair && std::string_view("+-*/^<>?:(),").find(word) == std::string_view::npos) {
      throw FormulaError(in_quotes(word) + " has no meaning in a formula; use + - * / ^ < > <= >= == != && || ? :");
    }
    if (word == "(") {
      if (after_operand_) throw FormulaError("an operator is missing before a '('; write 2*(x), not 2(x)");
      brackets_.push_back({.takes_two = std::exchange(next_takes_two_, false)});
    } else if (word == ")") {
      if (brackets_.size() == 1) throw FormulaError("a ')' closes nothing; remove it or add the '('");
      brackets_.pop_back();
    } else if (word == ",") {
      comma(between_digits);
    }
    follow_comparisons(word);
    // The space keeps "< =" from becoming "<=".
    const bool joins =
        !after_operand_ && !spelling_.canonical.empty() && spelling_.canonical.back() != '(' && word != "(";
    spelling_.canonical += (joins ? " " : "") + (word == "**" ? "^" : word);
    after_operand_ = word == ")";
  }

  /// 0 < x < 1 would compare the first answer, 0 or 1, with 1.
  void follow_comparisons(const std::string& symbol) {
    const auto orders = [](const std::string& word) { return word.starts_with('<') || word.starts_with('>'); };
    std::string& earlier = brackets_.back().comparison;
    if (orders(symbol) || symbol == "==" || symbol == "!=") {
      if (!earlier.empty() && (orders(symbol) || !orders(earlier))) {
        throw FormulaError("comparisons do not chain; write 0 < x && x < 1, not 0 < x < 1");
      }
      earlier = symbol;
    } else if (symbol.find_first_of("&|?:,") == 0) {
      earlier.clear();
    }
  }

  void comma(bool between_digits) {
    Bracket& bracket = brackets_.back();
    ++bracket.commas;
    bracket.comma_between_digits = bracket.comma_between_digits || between_digits;
    if (bracket.comma_between_digits && (!bracket.takes_two || bracket.commas > 1)) {
      throw FormulaError(
          "this looks like a decimal comma; write 1.5, not 1,5 (or put a space after a comma between arguments)");
    }
    if (!bracket.takes_two) {
      throw FormulaError("a comma belongs only between the arguments of min, max, pow, atan2 or mod");
    }
  }

  std::string_view text_;
  const Scope& scope_;
  Parameters no_parameters_;
  Parameters& parameters_;
  const std::vector<std::string>& functions_;
  std::vector<std::string> variables_;

  std::size_t next_ = 0;
  bool after_operand_ = false;
  bool next_takes_two_ = false;
  std::vector<Bracket> brackets_{Bracket{}};  ///< The first is the whole formula.
  Spelling spelling_;
};

}  // namespace

bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

std::vector<std::string> variable_names(const Scope& scope) {
  std::vector<std::string> names{"pi"};
  for (int axis = 0; axis < scope.axes; ++axis) {
    names.insert(names.end(), {{axis_names[axis]}, {index_names[axis]}, {'n', axis_names[axis]}});
  }
  if (scope.has_time) names.emplace_back("t");
  return names;
}

Spelling spell_out(std::string_view text, const Scope& scope, const std::vector<std::string>& functions) {
  if (std::ssize(text) > limits::formula_length) {
    throw FormulaError(
        fmt::format("a formula is limited to {} characters; move constants to parameters", limits::formula_length));
  }
  // Before all else, since in "u = x" the unknown u is not the cause.
  if (holds_an_assignment(text)) {
    throw FormulaError("a formula cannot hold '='; give its right side alone, or compare with ==");
  }
  return Speller(text, scope, functions).run();
}

}  // namespace halox::app
