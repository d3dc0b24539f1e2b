// The names that a formula may use.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "app/expression/expression.hpp"

namespace halox::app {

struct Parameters {
  std::map<std::string, double> values{};
  std::set<std::string> used{};  ///< By the formulas read so far.
};

struct Scope {
  Parameters* parameters = nullptr;
  int axes = 0;  ///< With none, only constant formulas.
  bool has_time = false;
  bool axes_known = true;  ///< False after an error in the grid, when `axes` is only the most that there can be.

  [[nodiscard]] Scope of_constants() const { return {parameters}; }

  /// Notes that it is used.
  [[nodiscard]] std::optional<double> parameter(const std::string& name) const;
  /// pi, t, or one of an axis.
  [[nodiscard]] std::optional<Term> variable(const std::string& name) const;
  [[nodiscard]] const Operation* function(const std::string& name) const;
  /// The message for a name that is none of those.
  [[nodiscard]] std::string why_unknown(const std::string& name) const;
};

/// Whether a parameter cannot have this name.
bool is_built_in(const std::string& name);

}  // namespace halox::app
