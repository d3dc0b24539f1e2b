// Heat by backward Euler, u' - dt (div(diffusivity grad u') + source) = u, and Poisson's equation, which is the same
// without u and u', and with dt = 1. app/solver/implicit/ solves them.
#include "app/model/equations/equation.hpp"
#include "app/model/equations/laplacian.hpp"

namespace halox::app {
namespace {

class Implicit final : public Equation {
 public:
  explicit Implicit(ImplicitSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const Formula* material() const override { return &settings_.diffusivity; }
  [[nodiscard]] std::optional<int> order() const override { return 2; }
  [[nodiscard]] bool is_steady() const override { return settings_.is_steady; }
  [[nodiscard]] bool is_implicit() const override { return true; }

  /// That of explicit steps, for `dt: auto`.
  [[nodiscard]] double dt_limit(const Mesh& mesh, double largest_diffusivity) const override {
    return 2 / (largest_diffusivity * laplacian_bound(mesh, 2));
  }

  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double dt) const override {
    return flux_form(settings_, mesh, settings_.is_steady ? 1 : dt);
  }

 private:
  ImplicitSettings settings_;
};

}  // namespace

std::unique_ptr<Equation> make_equation(const ImplicitSettings& settings) {
  return std::make_unique<Implicit>(settings);
}

}  // namespace halox::app
