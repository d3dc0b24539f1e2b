// YAML as a plain tree of text that remembers its lines. yaml-cpp only parses: its own tree lets the first of two
// equal keys win in silence, and reads 010 as eight.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/input/input_errors.hpp"

namespace halox::app {

struct Node {
  enum class Kind { empty, scalar, list, map, removed };

  Kind kind = Kind::empty;
  Origin origin{};
  std::string key{};  ///< For an entry of a map.
  std::string text{};
  std::vector<Node> children{};
  std::size_t anchor = 0;           ///< The parser's number for it, if it has one.
  bool is_used_by_aliases = false;  ///< For an entry of the root: all of it is used elsewhere, so any key will do.

  [[nodiscard]] const Node* find(std::string_view child_key) const;
};

/// Expands aliases and merge keys. Empty after an error that leaves no tree to read.
std::optional<Node> parse_document(const std::string& bytes, const Origin& first_line, InputErrors& errors);
/// The same for a file, which if empty is a map without keys.
std::optional<Node> parse_file(const std::string& bytes, const std::string& name, InputErrors& errors);

bool is_utf8(const std::string& text);

/// "time.steps", for messages.
std::string joined_key(const std::string& parent, const std::string& key);

}  // namespace halox::app
