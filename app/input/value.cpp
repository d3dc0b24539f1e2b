#include "app/input/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/common/limits.hpp"
#include "app/common/numbers.hpp"
#include "app/common/words.hpp"
#include "app/expression/evaluator.hpp"
#include "app/expression/parser.hpp"
#include "app/expression/tokens.hpp"
#include "app/input/files.hpp"

namespace halox::app {
namespace {

using Kind = Node::Kind;

std::string described(const Node& node) {
  if (node.kind == Kind::scalar) return in_quotes(node.text);
  return node.kind == Kind::list ? "a list" : "a map";
}

/// Inside {...} a comma ends the value, and what follows it becomes a key with no value.
bool follows_a_stray_comma(const Node& entry) {
  return entry.kind == Kind::empty && !entry.key.empty() && !is_name(entry.key);
}

std::string stray_comma_before(const Node& entry) {
  return "a comma cuts a value short before " + in_quotes(entry.key) +
         "; write 1.5, not 1,5, put a formula with commas in quotes, and put a space after each colon";
}

/// How a named value is compared: in lower case, with - for _, and under its usual name.
std::string usual_name(std::string_view word) {
  static const std::map<std::string, std::string> other_names{
      {"float64", "double"}, {"fp64", "double"},  {"f64", "double"},         {"float32", "single"}, {"fp32", "single"},
      {"f32", "single"},     {"float", "single"}, {"neighbour", "neighbor"}, {"gpu", "cuda"},       {"yes", "true"},
      {"on", "true"},        {"no", "false"},     {"off", "false"}};
  std::string name = lower_case(word);
  std::ranges::replace(name, '_', '-');
  const auto other = other_names.find(name);
  return other == other_names.end() ? name : other->second;
}

std::string hint_at_kind(const Node& node, Kind wanted) {
  if (wanted == Kind::map && node.text.find(':') != std::string::npos) return "; put a space after each colon";
  if (node.find("dataset") != nullptr) return "; name the dataset under coefficients, and use that name here";
  const auto is_a_condition = [](const Node& entry) { return entry.key.find('?') != std::string::npos; };
  return std::ranges::any_of(node.children, is_a_condition) ? "; put a formula with ':' in quotes" : "";
}

/// 10.000 is ten thousand in much of the world.
bool may_group_thousands(const std::string& text) {
  return text.ends_with(".000") && text.size() <= 7 && !text.starts_with('0');
}

/// For a list of the wrong length: [0,5, 0,5] has four items.
std::string hint_at_decimal_commas(const Node& list) {
  const auto is_digits = [](const Node& item) {
    return !item.text.empty() && std::ranges::all_of(item.text, is_digit);
  };
  const auto is_tail = [&](const Node& before, const Node& item) {
    return parse_number(before.text) && is_digits(item);
  };
  return std::ranges::adjacent_find(list.children, is_tail) == list.children.end() ? ""
                                                                                   : " (a decimal is 1.5, not 1,5)";
}

}  // namespace

Value::Value(const Node* node, Place place, InputErrors& errors)
    : node_(node != nullptr && node->kind != Kind::removed ? node : nullptr),
      place_(std::move(place)),
      errors_(&errors) {}

bool Value::expect(Kind kind, const std::string& wanted) const {
  if (node_ == nullptr) return false;
  if (node_->kind == Kind::empty || (node_->kind == Kind::scalar && node_->text.empty())) {
    complain("the value is empty; give " + wanted + ", or remove the key");
    return false;
  }
  if (node_->kind != kind) complain("expected " + wanted + ", not " + described(*node_) + hint_at_kind(*node_, kind));
  return node_->kind == kind;
}

Value Value::child(const Node& node) const {
  return {&node, {node.origin, joined_key(place_.key, node.key)}, *errors_};
}

Value Value::unless_auto() const {
  const bool is_auto = node_ != nullptr && node_->kind == Kind::scalar && usual_name(node_->text) == "auto";
  return {is_auto ? nullptr : node_, place_, *errors_};
}

void Value::allow_keys(const std::vector<std::string>& keys) const {
  if (!expect(Kind::map, "keys such as '" + keys.front() + ": ...'")) return;
  for (const Node& entry : node_->children) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    if (follows_a_stray_comma(entry)) {
      errors_->add({entry.origin, place_.key}, stray_comma_before(entry));
    } else if (const std::string list = entry.key.substr(0, entry.key.find('[')); std::ranges::count(keys, list) > 0) {
      child(entry).complain("a key takes no index; give " + in_quotes(list) + " as a whole");
    } else if (!entry.is_used_by_aliases || !nearest(entry.key, keys).empty()) {
      child(entry).complain("unknown key; " + suggestion(entry.key, keys));
    }
  }
}

Value Value::operator[](const std::string& key) const {
  const Node* found = node_ != nullptr ? node_->find(key) : nullptr;
  return found != nullptr ? child(*found) : Value(nullptr, {place_.origin, joined_key(place_.key, key)}, *errors_);
}

Value Value::required(const std::string& key, const std::string& example) const {
  Value value = (*this)[key];
  const auto is_a_typo = [&](const Node& entry) { return entry.key != key && nearest(entry.key, {key}) == key; };
  // A misspelt key or a value of the wrong kind has had its message.
  if (!value && is_map() && std::ranges::none_of(node_->children, is_a_typo)) {
    value.complain(fmt::format("missing; add it, as in {}: {}", key, example));
  }
  return value;
}

std::vector<Value> Value::entries(Index most) const {
  std::vector<Value> found;
  if (!expect(Kind::map, "names with values, as in {a: ...}")) return found;
  if (std::ssize(node_->children) > most) {
    complain(fmt::format("{} entries are too many; the limit is {}", node_->children.size(), most));
    return found;
  }
  for (const Node& entry : node_->children) {
    if (follows_a_stray_comma(entry)) {
      errors_->add({entry.origin, place_.key}, stray_comma_before(entry));
    } else if (entry.kind != Kind::removed) {
      found.push_back(child(entry));
    }
  }
  return found;
}

std::vector<Value> Value::items(Index most) const {
  std::vector<Value> found;
  if (!expect(Kind::list, "a list in [...]")) return found;
  if (std::ssize(node_->children) > most) {
    complain(fmt::format("{} items are too many; the limit is {}", node_->children.size(), most));
    return found;
  }
  for (const Node& item : node_->children) {
    found.emplace_back(&item, Place{item.origin, fmt::format("{}[{}]", place_.key, found.size())}, *errors_);
  }
  return found;
}

std::vector<Value> Value::per_axis(int axes) const {
  const bool is_scalar = node_ != nullptr && node_->kind == Kind::scalar;
  const bool lacks_brackets = is_scalar && axes == 0 && node_->text.find(',') != std::string::npos;
  if (axes <= 1 && is_scalar && !lacks_brackets) return {*this};
  if (!expect(Kind::list, "a list with an item per axis, as in [1, 1]")) return {};
  const Index count = std::ssize(node_->children);
  if (axes > 0 ? count == axes : count >= 1 && count <= 3) return items(count);
  complain(fmt::format("expected {}, one per axis, not {}{}", axes > 0 ? counted(axes, "item") : "1 to 3 items", count,
                       count > axes ? hint_at_decimal_commas(*node_) : ""));
  return {};
}

std::vector<Index> Value::extents(int axes) const {
  if (node_ != nullptr && std::ssize(node_->text) <= limits::name_length &&
      node_->text.find_first_of("xX") != std::string::npos) {
    Node list{Kind::list, node_->origin};
    for (const std::string& part : split(lower_case(node_->text), 'x')) {
      list.children.push_back({Kind::scalar, node_->origin, "", part});
    }
    return Value(&list, place_, *errors_).extents(axes);
  }
  const std::vector<Value> parts = per_axis(axes);
  std::vector<Index> numbers;
  for (const Value& part : parts) {
    if (const auto number = part.integer(1, limits::cells)) numbers.push_back(*number);
  }
  return numbers.size() == parts.size() ? numbers : std::vector<Index>{};
}

bool Value::has_lost(const std::string& key) const {
  const auto is_it = [&](const Node& entry) { return entry.key == key && entry.kind == Kind::removed; };
  return is_map() && std::ranges::any_of(node_->children, is_it);
}

std::optional<std::string> Value::text() const {
  if (!expect(Kind::scalar, "text")) return std::nullopt;
  if (std::ranges::none_of(node_->text, is_control)) return node_->text;
  complain("expected one line of text");
  return std::nullopt;
}

std::optional<std::filesystem::path> Value::path() const {
  const std::optional<std::string> name = text();
  if (!name) return std::nullopt;
  if (!name->starts_with('$')) return with_home(*name);
  complain(
      "variables are not expanded in a run file; let the shell do it, in a --set, or begin with ./ for that very name");
  return std::nullopt;
}

std::optional<Formula> Value::checked_formula(const Scope& scope) const {
  if (!expect(Kind::scalar, "a number or a formula")) return std::nullopt;
  if (const std::optional<double> number = parse_number(node_->text)) {
    return Formula{constant_expression(*number), place_};
  }
  try {
    return Formula{parse_formula(node_->text, scope), place_};
  } catch (const FormulaError& error) {
    complain(error.what());
    return std::nullopt;
  }
}

Formula Value::formula(const Scope& scope, double otherwise) const {
  return checked_formula(scope).value_or(Formula{constant_expression(otherwise), place_});
}

std::optional<double> Value::number(const Scope& scope, Sign sign) const {
  std::optional<double> number = node_ != nullptr ? parse_number(node_->text) : std::nullopt;
  if (!number) {
    const std::optional<Formula> constant = checked_formula(scope.of_constants());
    if (!constant) return std::nullopt;
    number = Evaluator(*constant, {}).at({});
  }
  if (!std::isfinite(*number)) {
    complain(fmt::format("{} gives {}; it must be a finite number", described(*node_), *number));
  } else if ((sign != Sign::any && *number < 0) || (sign == Sign::positive && *number == 0)) {
    complain(fmt::format("must be {}, not {}", sign == Sign::positive ? "above zero" : "zero or more", *number));
  } else {
    return number;
  }
  return std::nullopt;
}

std::optional<Index> Value::integer(Index least, Index most) const {
  if (!expect(Kind::scalar, "a whole number")) return std::nullopt;
  const std::optional<double> number = parse_number(node_->text);
  if (!number || *number != std::trunc(*number)) {
    complain("expected a whole number, not " + described(*node_) +
             (has_decimal_comma(node_->text) ? "; write it without a comma, as 1000 or 1_000" : ""));
  } else if (*number < static_cast<double>(least) || *number > static_cast<double>(most)) {
    complain(fmt::format("must be from {} to {}, not {}", least, most, described(*node_)));
  } else if (may_group_thousands(node_->text)) {
    complain(fmt::format("{0} may mean {1} or {1}_000; write one of those", node_->text, *number));
  } else {
    return static_cast<Index>(*number);
  }
  return std::nullopt;
}

std::optional<bool> Value::boolean() const {
  const std::optional<std::string> word = choice({"true", "false"});
  return word ? std::optional(*word == "true") : std::nullopt;
}

std::optional<std::string> Value::choice(const std::vector<std::string>& names) const {
  if (!expect(Kind::scalar, "a name such as " + names.front())) return std::nullopt;
  std::string name = usual_name(node_->text);
  if (std::ranges::find(names, name) != names.end()) return name;
  complain("unknown value " + described(*node_) + "; " + suggestion(name, names));
  return std::nullopt;
}

}  // namespace halox::app
