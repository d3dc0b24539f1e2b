#include "app/input/text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>

#include "app/input/limits.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

[[noreturn]] void refuse(const Origin& first_line, std::string_view text_before, const std::string& problem) {
  Place{first_line.lines_later(std::ranges::count(text_before, '\n'))}.refuse(problem);
}

const char* encoding_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return "UTF-8";
}

/// Converts as far as it can, and returns whether that was to the end.
bool convert(std::string from, const char* from_encoding, const char* to_encoding, std::string& to) {
  iconv_t converter = iconv_open(to_encoding, from_encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    to.clear();
    return false;
  }
  to.resize(4 * from.size());
  char* in = from.data();
  char* out = to.data();
  std::size_t in_left = from.size();
  std::size_t out_left = to.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  to.resize(to.size() - out_left);
  return in_left == 0;
}

/// By way of UTF-16, since iconv lets numbers beyond the last character pass from UTF-8 to UTF-8.
bool convert_to_utf8(const std::string& from, const char* from_encoding, std::string& to) {
  std::string between;
  const bool is_whole = convert(from, from_encoding, "UTF-16LE", between);
  return convert(between, "UTF-16LE", "UTF-8", to) && is_whole;
}

std::string decoded(const std::string& bytes, const Origin& first_line) {
  std::string text;
  if (!convert_to_utf8(bytes, encoding_of(bytes), text)) {
    refuse(first_line, text, "this is neither UTF-8 nor UTF-16 text; save the file as UTF-8");
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

std::string with_plain_line_ends(const std::string& text) {
  std::string plain;
  for (std::size_t n = 0; n < text.size(); ++n) {
    if (text[n] != '\r') {
      plain += text[n];
    } else if (n + 1 == text.size() || text[n + 1] != '\n') {
      plain += '\n';
    }
  }
  return plain;
}

/// Empty for a line that the parser will read as it looks.
std::string fault_of(std::string_view line) {
  const std::size_t content = line.find_first_not_of(" \t");
  if (content == std::string_view::npos) return "";
  if (line[content] != '#' && line.find('\t') < content) return "this line is indented with a tab; YAML needs spaces";
  if (line.starts_with('%') && !line.starts_with("%YAML ") && !line.starts_with("%TAG ")) {
    return "YAML would skip this line; a comment starts with #, and a name that starts with % needs quotes";
  }
  const std::size_t hard = line.find("\xc2\xa0");
  if (hard < line.find_first_of("#\"'") && (hard == content || line[hard - 1] == ':')) {
    return "this line has a no-break space, as web pages give; type a plain one";
  }
  return "";
}

bool lines_are_readable(std::string_view text, const Origin& first_line, Mistakes& mistakes) {
  const auto control =
      std::ranges::find_if(text, [](char letter) { return is_control(letter) && letter != '\t' && letter != '\n'; });
  if (control != text.end()) {
    refuse(first_line, {text.begin(), control}, "this line holds a control character; is this a text file?");
  }
  bool readable = true;
  Index number = 0;
  for (std::size_t begin = 0; begin < text.size(); ++number) {
    const std::string_view line = text.substr(begin, text.find('\n', begin) - begin);
    if (const std::string fault = fault_of(line); !fault.empty()) {
      mistakes.add({first_line.lines_later(number)}, fault);
      readable = false;
    }
    begin += line.size() + 1;
  }
  return readable;
}

/// The parser keeps all of a bracketed value in memory before it reports any of it, so the limits come first.
void check_punctuation(std::string_view text, const Origin& first_line) {
  Index marks = 0;
  for (std::size_t n = 0; n < text.size(); ++n) {
    if (std::string_view("[]{},:-?&*!").find(text[n]) == std::string_view::npos) continue;
    if (++marks > limits::values) {
      refuse(first_line, text.substr(0, n),
             fmt::format("more than the limit of {} brackets, commas and colons; is this a run file?", limits::values));
    }
  }
}

}  // namespace

std::optional<std::string> checked_text(const std::string& bytes, const Origin& first_line, Mistakes& mistakes) {
  std::string text = with_plain_line_ends(decoded(bytes, first_line));
  check_punctuation(text, first_line);
  return lines_are_readable(text, first_line, mistakes) ? std::optional(std::move(text)) : std::nullopt;
}

bool is_utf8(const std::string& text) {
  std::string ignored;
  return std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; }) ||
         convert_to_utf8(text, "UTF-8", ignored);
}

}  // namespace halox::app
