// An equation reads its keys from the run file, and says which stencil advances it by one step.
#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "app/input/description.hpp"
#include "app/input/value.hpp"
#include "kernels/stencil.hpp"

namespace halox::app {

/// A number for each cell: a formula from the run file, and what the equation makes of its values.
struct Coefficient {
  Formula formula;
  std::function<double(double)> transform = [](double value) { return value; };
};

struct Discretisation {
  kernels::Stencil stencil;
  Coefficient term;  ///< See kernels::Form.

  /// For Form::flux. A face's coefficient is the harmonic mean of its cells' values times `face_factor` of its axis.
  Formula conductivity{};
  std::array<double, 3> face_factor{};
};

/// Exactly the value where the two are equal, and zero where either is.
inline double harmonic_mean(double a, double b) {
  if (a == b) return a;
  if (std::isinf(a + b)) return 2 * harmonic_mean(a / 2, b / 2);
  return 2 * std::min(a, b) * (std::max(a, b) / (a + b));
}

class Equation {
 public:
  virtual ~Equation() = default;

  /// The material property whose largest value limits dt; null for an equation without dt.
  [[nodiscard]] virtual const Formula* material() const { return nullptr; }
  [[nodiscard]] virtual double dt_limit(const Mesh& /*mesh*/, double /*largest_material*/) const { return 0; }

  /// Of its Laplacian; none for an equation that has no such thing.
  [[nodiscard]] virtual std::optional<int> order() const { return std::nullopt; }
  /// Whether its steps only iterate towards f + L u = 0.
  [[nodiscard]] virtual bool is_steady() const { return false; }

  [[nodiscard]] virtual Discretisation discretise(const Mesh& mesh, double dt) const = 0;
  /// Every key with its value, defaults too.
  [[nodiscard]] virtual Description describe() const = 0;
};

struct EquationType {
  std::string name;
  std::vector<std::string> keys;
  std::unique_ptr<Equation> (*read)(const Value& section, const Scope& scope);
  bool fields_have_a_rate = false;
};

template <class Type>
std::unique_ptr<Equation> read_equation(const Value& section, const Scope& scope) {
  return std::make_unique<Type>(section, scope);
}

/// Reads `type`, and complains of keys that this type does not use. Null after a mistake in `type`.
const EquationType* read_equation_type(const Value& section);

}  // namespace halox::app
