// The names that a formula may use.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "app/expression/expression.hpp"

namespace halox::app {

struct Parameters {
  std::map<std::string, double> values{};
  std::set<std::string> used{};  ///< By the formulas read so far. Coefficients count too.
};

/// What has a value in each cell.
struct NamedArrays {
  std::vector<std::pair<std::string, Expression>> coefficients{};
  std::vector<std::string> fields{};
  std::vector<std::string> all_coefficients{};  ///< Those that are yet to be read too.
};

struct Scope {
  Parameters* parameters = nullptr;
  int axes = 0;  ///< With none, only constant formulas.
  bool has_time = false;
  bool axes_known = true;  ///< False after an error in the grid, when `axes` is only the most that there can be.
  const NamedArrays* arrays = nullptr;
  bool has_dt = false;
  bool has_fields = false;  ///< And so offsets, and laplacian().
  int order = 2;            ///< Of laplacian().

  [[nodiscard]] Scope of_constants() const { return {.parameters = parameters, .arrays = arrays}; }
  [[nodiscard]] Scope with_time() const;
  [[nodiscard]] Scope with_fields(int order_of_laplacian) const;

  /// Notes that it is used.
  [[nodiscard]] std::optional<double> parameter(const std::string& name) const;
  /// A field, or a coefficient, whose use it notes.
  [[nodiscard]] std::optional<Term> array(const std::string& name) const;
  /// pi, t, dt, or one of an axis.
  [[nodiscard]] std::optional<Term> variable(const std::string& name) const;
  [[nodiscard]] const Operation* function(const std::string& name) const;
  /// A built-in equation's field may have any name, even that of something else here.
  [[nodiscard]] bool is_ambiguous(const std::string& name) const;
  /// The message for a name that is none of those.
  [[nodiscard]] std::string why_unknown(const std::string& name) const;
};

/// Whether a parameter cannot have this name. It may hide dt, dx, dy, dz and laplacian.
bool is_built_in(const std::string& name);

}  // namespace halox::app
