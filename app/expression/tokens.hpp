// Splits a formula into numbers, names and symbols.
#pragma once

#include <string>
#include <vector>

namespace halox::app {

struct Token {
  enum class Kind { number, name, symbol, end };

  Kind kind = Kind::end;
  std::string text{};              ///< As written, but ^ for **.
  bool is_between_digits = false;  ///< As the comma of 1,5 is.
};

/// The last is the end. Whatever is no number and no name is a symbol, for the parser to judge.
std::vector<Token> tokens_of(std::string_view text);

bool is_name(std::string_view text);

}  // namespace halox::app
