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

#include "app/input/limits.hpp"
#include "app/input/text.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

using Kind = Node::Kind;

/// Follows the text as a comment. yaml-cpp lets a quote that is never closed swallow the rest of the file, and this.
constexpr std::string_view end_mark = "#\x01";

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(Origin first_line, Index last_line, Mistakes& mistakes)
      : first_line_(std::move(first_line)), last_line_(last_line), mistakes_(mistakes) {}

  Node take_root() {
    const auto is_aliased = [&](const Node& node) { return aliased_.contains(node.anchor); };
    for (Node& entry : root_.children) {
      entry.is_used_by_aliases =
          is_aliased(entry) || (!entry.children.empty() && std::ranges::all_of(entry.children, is_aliased));
    }
    return std::move(root_);
  }

  [[noreturn]] void refuse(const YAML::Mark& mark, const std::string& problem) const {
    Place{origin_of(mark)}.refuse(problem);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser would find empty documents at such a comma for ever.
    if (document_start_ && mark.pos == document_start_->pos) {
      refuse(mark, "a comma stands outside all brackets; remove it, or put a list in [...]");
    }
    document_start_ = mark;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({Kind::empty, origin_of(mark)}, anchor, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_tag(mark, tag);
    if (value.find(end_mark) != std::string::npos) refuse(mark, "a quote opens here and is never closed; close it");
    if (!is_utf8(value)) {
      refuse(mark, "a backslash here makes no character; use single quotes, in which it is only itself");
    }
    add({Kind::scalar, origin_of(mark), "", value}, anchor, mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) refuse(mark, "an alias cannot stand inside the value that it names");
    count_copy(found->second, std::ssize(open_), mark);
    aliased_.insert(anchor);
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
    return first_line_.lines_later(std::clamp<Index>(mark.line, 0, last_line_));
  }

  void check_tag(const YAML::Mark& mark, const std::string& tag) {
    static const std::set<std::string> harmless{"str", "int", "float", "bool", "seq", "map", "merge"};
    constexpr std::string_view standard = "tag:yaml.org,2002:";
    if (tag == "?" || tag == "!" || (tag.starts_with(standard) && harmless.contains(tag.substr(standard.size())))) {
      return;
    }
    mistakes_.add({origin_of(mark)},
                  "halox knows no tag " + in_quotes(tag) + "; remove it, or put the value in quotes");
  }

  void count(const Node& node, Index depth, const YAML::Mark& mark) {
    constexpr Index text_per_value = 100;
    values_ += 1 + (std::ssize(node.text) + std::ssize(node.key)) / text_per_value;
    if (values_ > limits::values) {
      refuse(mark, fmt::format("more than the limit of {} values, with aliases expanded; use fewer", limits::values));
    }
    if (depth > limits::nesting) {
      refuse(mark, fmt::format("nested deeper than the limit of {} levels; check the brackets", limits::nesting));
    }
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
    node.anchor = anchor;
    if (open_.empty()) {
      set_root(std::move(node));
    } else if (Open& parent = open_.back(); parent.node.kind == Kind::list) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      add_entry(parent, *parent.key, std::move(node));
      parent.key.reset();
    } else {
      if (node.kind != Kind::scalar) {
        refuse(mark, "a key must be a plain name; look for a stray comma, colon or bracket");
      }
      parent.key = std::move(node);
    }
  }

  void set_root(Node node) {
    if (node.kind == Kind::empty) return;  // A closing "---" begins an empty document, which loses nothing.
    if (root_.kind == Kind::empty) {
      root_ = std::move(node);
    } else {
      mistakes_.add({origin_of(*document_start_)}, "a second document begins here; keep one to a file");
    }
  }

  void add_entry(Open& map, const Node& key, Node value) {
    if (key.text == "<<") {
      const std::size_t merged_before = map.merged.size();
      merge(map, key, std::move(value));
      if (merged_before > 0) refuse_clash(map.merged, merged_before, key);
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

  /// YAML says which map wins within one merge key, but not between two.
  void refuse_clash(const std::vector<Node>& merged, std::size_t first_new, const Node& key) {
    std::set<std::string_view> earlier;
    for (std::size_t n = 0; n < merged.size(); ++n) {
      if (n < first_new) {
        earlier.insert(merged[n].key);
      } else if (earlier.contains(merged[n].key)) {
        mistakes_.add({key.origin, dotted_key()},
                      "two merges both give " + in_quotes(merged[n].key) + "; write one, as in <<: [*first, *second]");
      }
    }
  }

  [[nodiscard]] std::string dotted_key() const {
    std::string dotted;
    for (const Open& level : open_) {
      if (level.key) dotted = joined_key(dotted, level.key->text);
    }
    return dotted;
  }

  Origin first_line_;
  Index last_line_;  ///< Counted from the first.
  Mistakes& mistakes_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchored_;
  std::set<YAML::anchor_t> aliased_;
  std::optional<YAML::Mark> document_start_;
  Index values_ = 0;
};

Node parse_text(const std::string& text, const Origin& first_line, Mistakes& mistakes) {
  std::istringstream stream(fmt::format("{}\n{}\n", text, end_mark));
  TreeBuilder builder(first_line, std::ranges::count(text, '\n') - (text.ends_with('\n') ? 1 : 0), mistakes);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    builder.refuse(error.mark, "not valid YAML (" + error.msg +
                                   "); check the indentation, brackets and quotes here and just above, and put a "
                                   "formula in quotes if it holds ':', '?' or ','");
  }
  return builder.take_root();
}

}  // namespace

const Node* Node::find(std::string_view child_key) const {
  const auto found = std::ranges::find(children, child_key, &Node::key);
  return kind != Kind::map || found == children.end() ? nullptr : &*found;
}

std::optional<Node> parse_document(const std::string& bytes, const Origin& first_line, Mistakes& mistakes) {
  std::optional<Node> root;
  mistakes.attempt([&] {
    if (const auto text = checked_text(bytes, first_line, mistakes)) root = parse_text(*text, first_line, mistakes);
  });
  return root;
}

std::optional<Node> parse_file(const std::string& bytes, const std::string& name, Mistakes& mistakes) {
  std::optional<Node> root = parse_document(bytes, Origin::first_line_of(name), mistakes);
  if (root && root->kind == Kind::empty) root = {Kind::map, Origin::of(name)};
  return root;
}

std::string joined_key(const std::string& parent, const std::string& key) {
  const std::string quoted = in_quotes(key);
  return (parent.empty() ? "" : parent + ".") + quoted.substr(1, quoted.size() - 2);
}

}  // namespace halox::app
