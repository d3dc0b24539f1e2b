// YAML as a plain tree of text that remembers its lines. yaml-cpp only parses: its own tree lets the first of two
// equal keys win in silence, and reads 010 as eight.
#pragma once

#include <string>
#include <vector>

#include "app/input/mistakes.hpp"

namespace halox::app {

struct Node {
  enum class Kind { empty, scalar, list, map, removed };

  Kind kind = Kind::empty;
  Origin origin{};
  std::string key{};  ///< For an entry of a map.
  std::string text{};
  std::vector<Node> children{};

  [[nodiscard]] const Node* find(std::string_view child_key) const;
};

/// Expands aliases and merge keys. Duplicate keys go to `mistakes`; what leaves no tree to read is thrown.
/// `first_line` is 1 for a file, and 0 for text whose lines are not worth naming.
Node parse_document(const std::string& bytes, const Origin& first_line, Mistakes& mistakes);

/// Applies one --set KEY=VALUE.
void apply_override(Node& root, const std::string& assignment, Mistakes& mistakes);

}  // namespace halox::app
