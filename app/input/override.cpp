#include "app/input/override.hpp"

#include <algorithm>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"

namespace halox::app {
namespace {

using Kind = Node::Kind;

/// Empty if the text is no dotted key.
std::vector<std::string> parts_of_key(const std::string& dotted) {
  const std::vector<std::string> parts = split(dotted, '.');
  const bool is_key = std::ranges::count(parts, "") == 0 && std::ssize(parts) <= limits::nesting && is_utf8(dotted);
  return is_key ? parts : std::vector<std::string>{};
}

/// Removing a key that is not there is harmless, unless it is a typo for one of the user's own names that is.
void refuse_typo(const Node& map, const std::string& key, const Origin& origin, InputErrors& errors) {
  if (map.key != "fields" && map.key != "parameters" && map.key != "coefficients" && map.key != "exact") return;
  std::vector<std::string> names;
  for (const Node& entry : map.children) {
    if (entry.kind != Kind::removed) names.push_back(entry.key);
  }
  if (!nearest(key, names).empty()) {
    errors.add({origin}, "there is no " + in_quotes(key) + " to remove; " + suggestion(key, names));
  }
}

/// A new field is allowed, but one that differs from another only in case would leave that other one unchanged.
void refuse_other_case(const Node& fields, const std::string& key, const Origin& origin, InputErrors& errors) {
  for (const Node& field : fields.children) {
    if (field.kind == Kind::removed || lower_case(field.key) != lower_case(key)) continue;
    errors.add({origin}, "there is no field " + in_quotes(key) + "; did you mean " + in_quotes(field.key) +
                             "? To have both, add it to the run file");
  }
}

void set_entry(Node& root, const std::vector<std::string>& path, Node value, InputErrors& errors) {
  Node* map = &root;
  for (std::size_t level = 0;; ++level) {
    if (map->kind == Kind::empty || map->kind == Kind::removed) map->kind = Kind::map;
    if (map->kind != Kind::map) {
      errors.add({value.origin}, in_quotes(map->key) + " holds no keys here; set it as a whole");
      return;
    }
    auto entry = std::ranges::find(map->children, path[level], &Node::key);
    if (entry == map->children.end()) {
      if (value.kind == Kind::removed) {
        refuse_typo(*map, path[level], value.origin, errors);
      } else if (level == 1 && map->key == "fields") {
        refuse_other_case(*map, path[level], value.origin, errors);
      }
      entry = map->children.insert(entry, {Kind::empty, value.origin, path[level]});
    }
    const bool nothing_to_remove =
        value.kind == Kind::removed && (entry->kind == Kind::removed || entry->kind == Kind::empty);
    if (level + 1 == path.size() || nothing_to_remove) {
      value.key = path[level];
      *entry = std::move(value);
      return;
    }
    map = &*entry;
  }
}

}  // namespace

void apply_override(Node& root, const std::string& assignment, InputErrors& errors) {
  const Origin origin = Origin::of("--set " + in_quotes(assignment));
  const std::size_t equals = assignment.find('=');
  const std::vector<std::string> path = parts_of_key(assignment.substr(0, equals));
  if (equals == std::string::npos || path.empty()) {
    errors.add({origin}, "write KEY=VALUE with a dotted key, as in --set time.steps=100");
    return;
  }
  const std::string text = assignment.substr(equals + 1);
  // A removed key stays as a marker, so that a misspelt one is still refused.
  const bool removes = lower_case(text) == "null" || text == "~";
  std::optional<Node> value = removes ? Node{Kind::removed} : parse_document(text, origin, errors);
  if (!value) return;
  if (value->kind == Kind::empty) {
    errors.add({origin}, "the value is empty; give one, or null to remove the key");
    return;
  }
  if (const std::size_t comment = text.find(" #");
      value->kind == Kind::scalar && comment != std::string::npos && value->text == text.substr(0, comment)) {
    errors.add({origin}, "what follows the # would be a comment; put the value in quotes to keep it, or leave it out");
  }
  value->origin = origin;
  set_entry(root, path, std::move(*value), errors);
}

}  // namespace halox::app
