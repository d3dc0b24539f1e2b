// Turns the YAML parser's events into Nodes, and expands aliases and merge keys within the limits.
#pragma once

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

#include <algorithm>
#include <map>
#include <set>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/input/document.hpp"

namespace halox::app {

class TreeBuilder final : public YAML::EventHandler {
 public:
  using Kind = Node::Kind;

  TreeBuilder(Origin first_line, Index last_line, InputErrors& errors)
      : first_line_(std::move(first_line)), last_line_(last_line), errors_(errors) {}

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

  [[nodiscard]] bool has_met_a_quote() const { return last_quote_.has_value(); }
  [[noreturn]] void refuse_last_quote() const {
    refuse(*last_quote_, "a quote opens here and is never closed; close it");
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
    check_characters(mark, value, /*is_quoted=*/tag == "!");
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
    errors_.add({origin_of(mark)}, "halox knows no tag " + in_quotes(tag) + "; remove it, or put the value in quotes");
  }

  void check_characters(const YAML::Mark& mark, const std::string& value, bool is_quoted) {
    if (is_quoted) last_quote_ = mark;
    if (!is_utf8(value)) {
      refuse(mark, std::string("this is neither UTF-8 nor UTF-16 text; save the file as UTF-8") +
                       (is_quoted ? ", or use single quotes if a backslash here makes no character" : ""));
    }
    if (is_quoted) return;
    if (std::ranges::any_of(value,
                            [](char letter) { return is_control(letter) && letter != '\t' && letter != '\n'; })) {
      refuse(mark, "this line holds a control character; is this a text file?");
    }
    if (value.starts_with("\u00a0") || value.find(":\u00a0") != std::string::npos) {
      refuse(mark, "this line has a no-break space, as web pages give; type a plain one");
    }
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
      errors_.add({origin_of(*document_start_)},
                  "a second document begins here; keep one to a file. A comment starts with #, not %");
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
      errors_.add({key.origin, dotted_key()}, "the key is given twice" + earlier + "; keep one of them");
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
      errors_.add({key.origin, dotted_key()}, "only a map can be merged, as in <<: *defaults");
    }
  }

  /// YAML says which map wins within one merge key, but not between two.
  void refuse_clash(const std::vector<Node>& merged, std::size_t first_new, const Node& key) {
    std::set<std::string_view> earlier;
    for (std::size_t n = 0; n < merged.size(); ++n) {
      if (n < first_new) {
        earlier.insert(merged[n].key);
      } else if (earlier.contains(merged[n].key)) {
        errors_.add({key.origin, dotted_key()},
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
  InputErrors& errors_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchored_;
  std::set<YAML::anchor_t> aliased_;
  std::optional<YAML::Mark> document_start_;
  std::optional<YAML::Mark> last_quote_;
  Index values_ = 0;
};

}  // namespace halox::app
