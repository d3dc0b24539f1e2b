#include "app/input/unused_names.hpp"

#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/expression/tokens.hpp"

namespace halox::app {
namespace {

bool is_from_a_flag(const Origin& origin) { return origin.line == 0; }

/// `now` is null where nothing has taken the place of `was`.
void add_overridden(const Node& was, const Node* now, std::set<std::string>& words) {
  if (now != nullptr && is_from_a_flag(now->origin)) now = nullptr;
  if (now != nullptr && was.kind != Node::Kind::map) return;
  for (const Token& token : tokens_of(was.text)) words.insert(token.text);
  for (const Node& child : was.children) add_overridden(child, now != nullptr ? now->find(child.key) : nullptr, words);
}

}  // namespace

std::set<std::string> words_overridden(const Node& file, const Node& with_flags) {
  std::set<std::string> words;
  add_overridden(file, &with_flags, words);
  return words;
}

void refuse_unused(const Value& section, const std::set<std::string>& used, const std::set<std::string>& overridden) {
  const std::vector<std::string> names(used.begin(), used.end());
  for (const Value& entry : section.entries(limits::parameters)) {
    const std::string& name = entry.key();
    if (used.contains(name) || (overridden.contains(name) && !is_from_a_flag(entry.place().origin))) continue;
    entry.complain("nothing uses it; " + (nearest(name, names).empty()
                                              ? "name it in the key or formula that it is for, or remove it"
                                              : suggestion(name, names)));
  }
}

}  // namespace halox::app
