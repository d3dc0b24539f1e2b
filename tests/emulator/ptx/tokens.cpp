#include "tests/emulator/ptx/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "tests/emulator/stop.hpp"

namespace emulator::ptx {
namespace {

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' || letter == '%' ||
         letter == '.';
}

std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (at < text.size()) {
    if (is_in_word(text[at])) {
      ++at;
    } else if (text.substr(at, 2) == "::") {  // As in ld.shared::cta.
      at += 2;
    } else {
      break;
    }
  }
  return at;
}

/// Of a type such as ".u32"; zero for any other word.
std::uint64_t bytes_of_type(std::string_view type) {
  if (type.size() < 3 || std::string_view("bsuf").find(type[1]) == std::string_view::npos) return 0;
  const std::string_view bits = type.substr(2);
  return bits == "8" ? 1 : bits == "16" ? 2 : bits == "32" ? 4 : bits == "64" ? 8 : 0;
}

}  // namespace

std::vector<std::string_view> tokenize(std::string_view text) {
  const auto behind = [&](std::string_view mark, std::size_t from) {
    return std::min(text.find(mark, from), text.size()) + mark.size();
  };
  std::vector<std::string_view> tokens;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = text[at] == '"' ? behind("\"", at + 1) : std::max(end_of_word(text, at), at + 1);
    const std::string_view token = text.substr(at, end - at);
    if (token == ".loc" || token == ".file" || text.substr(at, 2) == "//") {
      at = behind("\n", at);
    } else if (text.substr(at, 2) == "/*") {
      at = behind("*/", at + 2);
    } else {
      if (std::isspace(static_cast<unsigned char>(text[at])) == 0) tokens.push_back(token);
      at = end;
    }
  }
  return tokens;
}

bool Cursor::at_number() const {
  return peek() == "-" || (!at_end() && std::isdigit(static_cast<unsigned char>(peek().front())) != 0);
}

std::string_view Cursor::take() {
  if (at_end()) refuse("the PTX ends too soon");
  return tokens_[next_++];
}

bool Cursor::take(std::string_view token) {
  if (peek() != token) return false;
  ++next_;
  return true;
}

void Cursor::expect(std::string_view token) {
  if (!take(token)) refuse();
}

std::uint64_t Cursor::take_number() {
  const bool negative = take("-");
  std::string_view digits = take();
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (base == 8 && digits.size() > 2 && std::string_view("xXfFdD").find(digits[1]) != std::string_view::npos) {
    if (negative && std::tolower(digits[1]) != 'x') refuse();
    base = 16;
    digits.remove_prefix(2);
  }
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (error != std::errc{} || end != digits.data() + digits.size()) refuse();
  return negative ? -number : number;
}

std::string Cursor::statement() const {
  constexpr std::size_t most_tokens = 24;
  std::string text;
  for (const std::string_view token : tokens_.subspan(statement_, std::min(most_tokens, tokens_.size() - statement_))) {
    if (token == ";") break;
    if (!text.empty() && token != ",") text += ' ';
    text += token;
  }
  return text;
}

void Cursor::refuse(const std::string& reason) const {
  stop(reason + ": " + statement() + "\n  in " + std::string(context_));
}

Declaration take_declaration(Cursor& cursor) {
  Declaration declaration;
  if (cursor.take(".align")) declaration.alignment = cursor.take_number();
  declaration.element_bytes = bytes_of_type(cursor.take());
  declaration.alignment = std::max(declaration.alignment, declaration.element_bytes);
  if (cursor.take(".ptr")) {  // What a kernel's parameter points to, as a hint to the compiler.
    cursor.take(".global");
    if (cursor.take(".align")) cursor.take_number();
  }
  declaration.name = cursor.take();
  if (declaration.element_bytes == 0 || declaration.name.starts_with('.')) cursor.refuse();
  declaration.bytes = declaration.element_bytes;
  while (cursor.take("[")) {
    declaration.bytes *= cursor.peek() == "]" ? 0 : cursor.take_number();
    cursor.expect("]");
  }
  return declaration;
}

}  // namespace emulator::ptx
