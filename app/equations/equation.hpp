// An equation reads its keys from the run file, and says which stencil advances it by one step.
#pragma once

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
};

class Equation {
 public:
  virtual ~Equation() = default;

  /// The material property whose largest value limits dt; null for an equation without dt.
  [[nodiscard]] virtual const Formula* material() const { return nullptr; }
  [[nodiscard]] virtual double dt_limit(const Mesh& /*mesh*/, double /*largest_material*/) const { return 0; }

  [[nodiscard]] virtual Discretisation discretise(const Mesh& mesh, double dt) const = 0;
  /// Every key with its value, defaults too.
  [[nodiscard]] virtual Description describe() const = 0;
};

struct EquationType {
  std::string name;
  std::vector<std::string> keys;
  std::unique_ptr<Equation> (*read)(const Value& section, const Scope& scope);
};

template <class Type>
std::unique_ptr<Equation> read_equation(const Value& section, const Scope& scope) {
  return std::make_unique<Type>(section, scope);
}

/// Reads `type`, and complains of keys that this type does not use. Null after a mistake in `type`.
const EquationType* read_equation_type(const Value& section);

}  // namespace halox::app
