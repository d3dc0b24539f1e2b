// wave: 2u - u_previous + dt^2 speed^2 L u
#include <cmath>

#include "app/model/equations/equation.hpp"
#include "app/model/equations/laplacian.hpp"

namespace halox::app {
namespace {

class Wave final : public Equation {
 public:
  explicit Wave(WaveSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const Formula* material() const override { return &settings_.speed; }
  [[nodiscard]] std::optional<int> order() const override { return settings_.order; }

  [[nodiscard]] double dt_limit(const Mesh& mesh, double largest_speed) const override {
    return 2 / (largest_speed * std::sqrt(laplacian_bound(mesh, settings_.order)));
  }

  // Both factors are of order one in any units, so neither leaves single precision's range.
  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double dt) const override {
    const double h = *std::min_element(mesh.spacing.begin(), mesh.spacing.begin() + mesh.axes);
    const auto courant_squared = [=](double speed) { return (speed * dt / h) * (speed * dt / h); };
    return {laplacian(kernels::Form::leapfrog, mesh, settings_.order, h * h), {settings_.speed, courant_squared}};
  }

 private:
  WaveSettings settings_;
};

}  // namespace

std::unique_ptr<Equation> make_equation(const WaveSettings& settings) { return std::make_unique<Wave>(settings); }

}  // namespace halox::app
