// wave: 2u - u_previous + dt^2 speed^2 L u
#include <cmath>

#include "app/equations/equation.hpp"
#include "app/equations/laplacian.hpp"

namespace halox::app {
namespace {

class Wave final : public Equation {
 public:
  Wave(const Value& section, const Scope& scope)
      : speed_(section["speed"].formula(scope, 1)), order_(read_order(section)) {}

  [[nodiscard]] const Formula* material() const override { return &speed_; }
  [[nodiscard]] std::optional<int> order() const override { return order_; }

  [[nodiscard]] double dt_limit(const Mesh& mesh, double largest_speed) const override {
    return 2 / (largest_speed * std::sqrt(laplacian_bound(mesh, order_)));
  }

  // Both factors are of order one in any units, so neither leaves single precision's range.
  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double dt) const override {
    const double h = *std::min_element(mesh.spacing.begin(), mesh.spacing.begin() + mesh.axes);
    const auto courant_squared = [=](double speed) { return (speed * dt / h) * (speed * dt / h); };
    return {laplacian(kernels::Form::leapfrog, mesh, order_, h * h), {speed_, courant_squared}};
  }

  [[nodiscard]] Description describe() const override {
    return {{"speed", speed_.canonical()}, {"order", std::to_string(order_)}};
  }

 private:
  Formula speed_;
  int order_;
};

}  // namespace

EquationType wave() { return {"wave", {"speed", "order"}, read_equation<Wave>, /*fields_have_a_rate=*/true}; }

}  // namespace halox::app
