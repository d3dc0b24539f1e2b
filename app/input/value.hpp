// Typed access to a document. A wrong value is noted as an error and read as absent, so that reading goes on.
#pragma once

#include <filesystem>
#include <optional>

#include "app/expression/scope.hpp"
#include "app/input/document.hpp"
#include "app/input/formula.hpp"

namespace halox::app {

enum class Sign { any, not_negative, positive };

/// The value of a key, which may be absent.
class Value {
 public:
  Value(const Node* node, Place place, InputErrors& errors);

  explicit operator bool() const { return node_ != nullptr; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] const std::string& key() const { return node_->key; }
  void complain(const std::string& problem) const { errors_->add(place_, problem); }
  void warn(const std::string& doubt) const { errors_->warn(place_, doubt); }
  /// How many errors have been noted so far, in all files.
  [[nodiscard]] std::size_t errors() const { return errors_->count(); }

  [[nodiscard]] bool is_map() const { return node_ != nullptr && node_->kind == Node::Kind::map; }
  [[nodiscard]] bool is_list() const { return node_ != nullptr && node_->kind == Node::Kind::list; }
  [[nodiscard]] bool ends_with(std::string_view text) const { return node_ != nullptr && node_->text.ends_with(text); }
  /// This value, or an absent one if it is `auto`.
  [[nodiscard]] Value unless_auto() const;

  // Maps.
  /// Complains unless this is absent or a map with no other keys than these.
  void allow_keys(const std::vector<std::string>& keys) const;
  [[nodiscard]] Value operator[](const std::string& key) const;
  /// Complains, showing `example`, if the key is absent.
  [[nodiscard]] Value required(const std::string& key, const std::string& example) const;
  /// Whether a --set has removed the key.
  [[nodiscard]] bool has_lost(const std::string& key) const;
  /// The entries of a map whose keys are the user's own names.
  [[nodiscard]] std::vector<Value> entries(Index most) const;

  // Lists.
  [[nodiscard]] std::vector<Value> items(Index most) const;
  /// A list with an item per axis. On a grid with one axis, the item alone will do.
  [[nodiscard]] std::vector<Value> per_axis(int axes) const;
  /// Whole numbers per axis, as a list or as 64x64x64; `axes` 0 takes one to three. Empty after an error.
  [[nodiscard]] std::vector<Index> extents(int axes) const;

  // Scalars.
  [[nodiscard]] std::optional<std::string> text() const;
  [[nodiscard]] std::optional<std::filesystem::path> path() const;
  /// A number, or a constant formula.
  [[nodiscard]] std::optional<double> number(const Scope& scope, Sign sign = Sign::any) const;
  [[nodiscard]] std::optional<Index> integer(Index least, Index most) const;
  [[nodiscard]] std::optional<bool> boolean() const;
  /// One of `names`, in any letter case, with _ for -, or under a common other name.
  [[nodiscard]] std::optional<std::string> choice(const std::vector<std::string>& names) const;
  /// An absent value gives `otherwise`.
  [[nodiscard]] Formula formula(const Scope& scope, double otherwise = 0) const;

 private:
  [[nodiscard]] bool expect(Node::Kind kind, const std::string& wanted) const;
  [[nodiscard]] std::optional<Formula> checked_formula(const Scope& scope) const;
  [[nodiscard]] Value child(const Node& node) const;

  const Node* node_;
  Place place_;
  InputErrors* errors_;
};

}  // namespace halox::app
