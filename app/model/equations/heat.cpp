// heat: u + dt (diffusivity L u + source), or in flux form where the diffusivity varies
#include "app/expression/evaluator.hpp"
#include "app/model/equations/equation.hpp"
#include "app/model/equations/laplacian.hpp"

namespace halox::app {
namespace {

Coefficient heating(const HeatSettings& heat, double dt) {
  return {heat.source, [dt](double source) { return dt * source; }};
}

class Heat final : public Equation {
 public:
  explicit Heat(HeatSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const Formula* material() const override { return &settings_.diffusivity; }
  [[nodiscard]] std::optional<int> order() const override { return settings_.order; }

  [[nodiscard]] double dt_limit(const Mesh& mesh, double largest_diffusivity) const override {
    return 2 / (largest_diffusivity * laplacian_bound(mesh, settings_.order));
  }

  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double dt) const override {
    if (settings_.diffusivity.varies_in_space()) return flux_form(settings_, mesh, dt);
    const double diffusivity = Evaluator(settings_.diffusivity, mesh).at({});
    return {laplacian(kernels::Form::diffusion, mesh, settings_.order, dt * diffusivity), heating(settings_, dt)};
  }

 private:
  HeatSettings settings_;
};

}  // namespace

Discretisation flux_form(const HeatSettings& heat, const Mesh& mesh, double dt) {
  Discretisation flux{{.form = kernels::Form::flux, .axes = mesh.axes}, heating(heat, dt), heat.diffusivity};
  for (int axis = 0; axis < mesh.axes; ++axis) flux.face_factor[axis] = dt / (mesh.spacing[axis] * mesh.spacing[axis]);
  flux.face_mean = heat.face_mean;
  return flux;
}

std::unique_ptr<Equation> make_equation(const HeatSettings& settings) { return std::make_unique<Heat>(settings); }

}  // namespace halox::app
