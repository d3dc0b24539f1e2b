#include "app/input/document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "app/failure.hpp"
#include "app/input/limits.hpp"
#include "app/input/text_file.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

using Kind = Node::Kind;

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(Origin first_line, Mistakes& mistakes) : first_line_(std::move(first_line)), mistakes_(mistakes) {}

  Node take_root() { return std::move(root_); }

  [[noreturn]] void refuse(const YAML::Mark& mark, const std::string& problem) const {
    throw bad_input(Place{origin_of(mark)}.says(problem));
  }

  void OnDocumentStart(const YAML::Mark& mark) override { document_start_ = mark; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({Kind::empty, origin_of(mark)}, anchor, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_tag(mark, tag);
    add({Kind::scalar, origin_of(mark), "", value}, anchor, mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) refuse(mark, "an alias cannot stand inside the value that it names");
    count_copy(found->second, std::ssize(open_), mark);
    add(found->second, YAML::NullAnchor, mark);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    YAML::Mark mark;
    std::optional<Node> key{};  ///< Read, and waiting for its value.
    std::map<std::string, int> key_lines{};
    std::vector<Node> merged{};
  };

  [[nodiscard]] Origin origin_of(const YAML::Mark& mark) const {
    return first_line_.at(first_line_.line > 0 ? mark.line + 1 : 0);
  }

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    static const std::set<std::string> harmless{"str", "int", "float", "bool", "seq", "map", "merge"};
    constexpr std::string_view standard = "tag:yaml.org,2002:";
    if (tag == "?" || tag == "!" || (tag.starts_with(standard) && harmless.contains(tag.substr(standard.size()))))
      return;
    refuse(mark, "halox knows no tag " + in_quotes(tag) + "; remove it, or put the value in quotes");
  }

  void count(const Node& node, Index depth, const YAML::Mark& mark) {
    constexpr Index text_per_value = 100;
    values_ += 1 + (std::ssize(node.text) + std::ssize(node.key)) / text_per_value;
    if (values_ > limits::values) refuse(mark, fmt::format("more than {} values, counting aliases", limits::values));
    if (depth > limits::nesting) refuse(mark, fmt::format("nested more than {} levels deep", limits::nesting));
  }

  void count_copy(const Node& node, Index depth, const YAML::Mark& mark) {
    count(node, depth, mark);
    for (const Node& child : node.children) count_copy(child, depth + 1, mark);
  }

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(mark, tag);
    open_.push_back({{kind, origin_of(mark)}, anchor, mark});
    count(open_.back().node, std::ssize(open_), mark);
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (Node& entry : done.merged) {  // A map's own keys win, then those merged first.
      if (done.key_lines.emplace(entry.key, 0).second) done.node.children.push_back(std::move(entry));
    }
    add(std::move(done.node), done.anchor, done.mark);
  }

  void add(Node node, YAML::anchor_t anchor, const YAML::Mark& mark) {
    count(node, std::ssize(open_), mark);
    if (anchor != YAML::NullAnchor) {
      count_copy(node, std::ssize(open_), mark);
      anchored_[anchor] = node;
    }
    if (open_.empty()) {
      set_root(std::move(node));
    } else if (Open& parent = open_.back(); parent.node.kind == Kind::list) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      add_entry(parent, *parent.key, std::move(node));
      parent.key.reset();
    } else {
      if (node.kind != Kind::scalar)
        refuse(mark, "a key must be a plain name; look for a stray comma, colon or bracket");
      parent.key = std::move(node);
    }
  }

  void set_root(Node node) {
    if (node.kind == Kind::empty) return;  // A closing "---" begins an empty document, which loses nothing.
    if (root_.kind != Kind::empty) refuse(document_start_, "a second document begins here; keep one to a file");
    root_ = std::move(node);
  }

  void add_entry(Open& map, const Node& key, Node value) {
    if (key.text == "<<") {
      merge(map, key, std::move(value));
      return;
    }
    const auto [first, is_new] = map.key_lines.emplace(key.text, key.origin.line);
    if (!is_new) {
      const std::string earlier = first->second > 0 ? fmt::format(" (first on line {})", first->second) : "";
      mistakes_.add({key.origin, dotted_key()}, "the key is given twice" + earlier + "; keep one of them");
      return;
    }
    value.key = key.text;
    value.origin = key.origin;
    map.node.children.push_back(std::move(value));
  }

  void merge(Open& map, const Node& key, Node value) {
    if (value.kind == Kind::list) {
      for (Node& item : value.children) merge(map, key, std::move(item));
    } else if (value.kind == Kind::map) {
      std::ranges::move(value.children, std::back_inserter(map.merged));
    } else {
      mistakes_.add({key.origin, dotted_key()}, "only a map can be merged, as in <<: *defaults");
    }
  }

  [[nodiscard]] std::string dotted_key() const {
    std::string dotted;
    for (const Open& level : open_) {
      if (level.key) dotted += (dotted.empty() ? "" : ".") + level.key->text.substr(0, limits::name_length);
    }
    return dotted;
  }

  Origin first_line_;
  Mistakes& mistakes_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchored_;
  YAML::Mark document_start_;
  Index values_ = 0;
};

std::vector<std::string> split_key(const std::string& dotted) {
  std::vector<std::string> parts;
  std::istringstream stream(dotted + ".");
  for (std::string part; std::getline(stream, part, '.');) parts.push_back(part);
  return parts;
}

}  // namespace

const Node* Node::find(std::string_view child_key) const {
  const auto found = std::ranges::find(children, child_key, &Node::key);
  return kind != Kind::map || found == children.end() ? nullptr : &*found;
}

Node parse_document(const std::string& bytes, const Origin& first_line, Mistakes& mistakes) {
  std::istringstream stream(checked_text(bytes, first_line));
  TreeBuilder builder(first_line, mistakes);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    builder.refuse(error.mark, "not valid YAML (" + error.msg +
                                   "); check the indentation and brackets here and just above, and put a formula in "
                                   "quotes if it holds ':', '?' or ','");
  }
  return builder.take_root();
}

void apply_override(Node& root, const std::string& assignment, Mistakes& mistakes) {
  const Origin origin = Origin::of("--set " + in_quotes(assignment));
  const std::size_t equals = assignment.find('=');
  const std::vector<std::string> path = split_key(checked_text(assignment.substr(0, equals), origin));
  if (equals == std::string::npos || std::ranges::find(path, "") != path.end() || std::ssize(path) > limits::nesting) {
    mistakes.add({origin}, "write KEY=VALUE with a dotted key, as in --set time.steps=100");
    return;
  }
  const std::string text = assignment.substr(equals + 1);
  const bool removes = lower_case(text) == "null" || text == "~";
  Node value = parse_document(text, origin, mistakes);
  if (value.kind == Kind::empty && !removes) {
    mistakes.add({origin}, "the value is empty; give one, or null to remove the key");
    return;
  }

  Node* map = &root;
  for (std::size_t level = 0;; ++level) {
    if (map->kind == Kind::empty) map->kind = Kind::map;
    if (map->kind != Kind::map) {
      mistakes.add({origin}, fmt::format("{} holds no keys here; set it as a whole", in_quotes(map->key)));
      return;
    }
    auto entry = std::ranges::find(map->children, path[level], &Node::key);
    if (entry == map->children.end()) entry = map->children.insert(entry, {Kind::empty, origin, path[level]});
    if (level + 1 == path.size()) {
      // A removed key stays as a marker, so that a misspelt one is still refused.
      *entry = removes ? Node{Kind::removed} : std::move(value);
      entry->key = path[level];
      entry->origin = origin;
      return;
    }
    if (removes && (entry->kind == Kind::removed || entry->kind == Kind::empty)) {
      entry->kind = Kind::removed;
      return;
    }
    if (entry->kind == Kind::removed) entry->kind = Kind::map;
    map = &*entry;
  }
}

}  // namespace halox::app
