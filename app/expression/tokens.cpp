#include "app/expression/tokens.hpp"

#include <algorithm>
#include <array>

#include "app/common/numbers.hpp"

namespace halox::app {
namespace {

bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

std::size_t name_length(std::string_view text) {
  if (text.empty() || !is_letter(text[0])) return 0;
  return std::ranges::find_if(text, [](char letter) { return !is_letter(letter) && !is_digit(letter); }) - text.begin();
}

std::pair<Token::Kind, std::size_t> kind_and_length(std::string_view text) {
  constexpr std::array<std::string_view, 7> pairs{"**", "<=", ">=", "==", "!=", "&&", "||"};
  if (const std::size_t length = number_length(text)) return {Token::Kind::number, length};
  if (const std::size_t length = name_length(text)) return {Token::Kind::name, length};
  return {Token::Kind::symbol, std::ranges::count(pairs, text.substr(0, 2)) > 0 ? 2 : 1};
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  constexpr std::string_view spaces = " \t\n";
  std::vector<Token> tokens;
  for (std::size_t next = text.find_first_not_of(spaces); next < text.size();) {
    const auto [kind, length] = kind_and_length(text.substr(next));
    const std::string word(text.substr(next, length));
    tokens.push_back({kind, word == "**" ? "^" : word, next > 0 && has_decimal_comma(text.substr(next - 1, 3))});
    next = text.find_first_not_of(spaces, next + length);
  }
  tokens.emplace_back();
  return tokens;
}

bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

}  // namespace halox::app
