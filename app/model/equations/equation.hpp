// An equation says which stencil advances it by one step.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "app/common/mesh.hpp"
#include "app/input/equation_section.hpp"
#include "kernels/stencil/stencil.hpp"

namespace halox::app {

/// A number for each cell: a formula from the run file, and what the equation makes of its values.
struct Coefficient {
  Formula formula;
  std::function<double(double)> transform{};  ///< Empty for the values as they are.

  [[nodiscard]] double value_for(double given) const { return transform ? transform(given) : given; }
};

struct Discretisation {
  kernels::Stencil stencil;
  Coefficient term;  ///< See kernels::Form.

  /// For Form::flux. A face's coefficient is the mean of its cells' values times `face_factor` of its axis.
  Formula conductivity{};
  std::array<double, 3> face_factor{};
  FaceMean face_mean = FaceMean::harmonic;
};

Discretisation flux_form(const HeatSettings& heat, const Mesh& mesh, double dt);

class Equation {
 public:
  virtual ~Equation() = default;

  /// The material property whose largest value limits dt; null for an equation without a limit.
  [[nodiscard]] virtual const Formula* material() const { return nullptr; }
  [[nodiscard]] virtual double dt_limit(const Mesh& /*mesh*/, double /*largest_material*/) const { return 0; }

  /// It has a dt, 1 by default, and no material that limits it.
  [[nodiscard]] virtual bool has_unchecked_dt() const { return false; }

  /// Of its Laplacian; none for an equation that has no such thing.
  [[nodiscard]] virtual std::optional<int> order() const { return std::nullopt; }
  /// Whether it seeks f + L u = 0, and has no time.
  [[nodiscard]] virtual bool is_steady() const { return false; }
  /// Any dt is stable then, and the material must be positive.
  [[nodiscard]] virtual bool is_implicit() const { return false; }

  [[nodiscard]] virtual Discretisation discretise(const Mesh& mesh, double dt) const = 0;
};

// Each is in the file of its name.
std::unique_ptr<Equation> make_equation(const HeatSettings& settings);
std::unique_ptr<Equation> make_equation(const PoissonSettings& settings);
std::unique_ptr<Equation> make_equation(const WaveSettings& settings);
std::unique_ptr<Equation> make_equation(const CustomSettings& settings);
std::unique_ptr<Equation> make_equation(const SystemSettings& settings);
std::unique_ptr<Equation> make_equation(const ImplicitSettings& settings);

inline std::unique_ptr<Equation> equation_of(const EquationSettings& settings) {
  return std::visit([](const auto& values) { return make_equation(values); }, settings.values);
}

}  // namespace halox::app
