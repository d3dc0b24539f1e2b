// PTX text as words and punctuation, and a reader's place among them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace emulator::ptx {

using Tokens = std::span<const std::string_view>;

/// Leaves out comments, and the directives that tie code to source lines.
std::vector<std::string_view> tokenize(std::string_view text);

/// Whatever it cannot read stops the run, naming the statement and its `context`.
class Cursor {
 public:
  Cursor(Tokens tokens, std::string_view context) : tokens_(tokens), context_(context) {}

  [[nodiscard]] bool at_end() const { return next_ >= tokens_.size(); }
  [[nodiscard]] std::string_view peek(std::size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : "";
  }
  [[nodiscard]] bool at_number() const;

  std::string_view take();
  /// Takes `token` if it is next.
  bool take(std::string_view token);
  void expect(std::string_view token);
  /// An integer, or the bits of a floating-point number in hexadecimal.
  std::uint64_t take_number();

  void begin_statement() { statement_ = next_; }
  /// The tokens since begin_statement().
  [[nodiscard]] Tokens taken() const { return tokens_.subspan(statement_, next_ - statement_); }
  [[nodiscard]] std::string statement() const;
  [[noreturn]] void refuse(const std::string& reason = "not implemented") const;

 private:
  Tokens tokens_;
  std::string_view context_;
  std::size_t next_ = 0;
  std::size_t statement_ = 0;
};

/// A variable, as in ".align 8 .b8 name[24]".
struct Declaration {
  std::string_view name;
  std::uint64_t alignment = 1;
  std::uint64_t element_bytes = 0;
  std::uint64_t bytes = 0;  ///< Zero for an array of no given length.
};

Declaration take_declaration(Cursor& cursor);

}  // namespace emulator::ptx
