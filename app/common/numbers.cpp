#include "app/common/numbers.hpp"

#include <charconv>
#include <string>

namespace halox::app {

std::size_t number_length(std::string_view text) {
  const auto at = [&](std::size_t n) { return n < text.size() ? text[n] : '\0'; };
  const auto after_digits = [&](std::size_t n) {
    const std::size_t first = n;
    while (is_digit(at(n)) || (n > first && at(n) == '_' && is_digit(at(n + 1)))) ++n;
    return n;
  };
  std::size_t end = after_digits(0);
  if (at(end) == '.' && (end > 0 || is_digit(at(1)))) end = after_digits(end + 1);
  if (end > 0 && std::string_view("eEdD").find(at(end)) != std::string_view::npos) {
    const std::size_t exponent = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
    if (is_digit(at(exponent))) end = after_digits(exponent);
  }
  return end;
}

std::optional<double> parse_number(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string_view::npos) return std::nullopt;
  text = text.substr(first, text.find_last_not_of(" \t\n") + 1 - first);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty() || number_length(text) != text.size()) return std::nullopt;

  std::string plain;
  for (const char letter : text) {
    if (letter != '_') plain += letter == 'd' || letter == 'D' ? 'e' : letter;
  }
  double number = 0;
  if (std::from_chars(plain.data(), plain.data() + plain.size(), number).ec != std::errc{}) return std::nullopt;
  return negative ? -number : number;
}

bool has_decimal_comma(std::string_view text) {
  for (std::size_t n = 1; n + 1 < text.size(); ++n) {
    if (text[n] == ',' && is_digit(text[n - 1]) && is_digit(text[n + 1])) return true;
  }
  return false;
}

}  // namespace halox::app
