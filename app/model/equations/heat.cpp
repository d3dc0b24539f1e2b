// heat: u + dt (diffusivity L u + source), or in flux form where the diffusivity varies
#include "app/expression/evaluator.hpp"
#include "app/model/equations/equation.hpp"
#include "app/model/equations/laplacian.hpp"

namespace halox::app {
namespace {

class Heat final : public Equation {
 public:
  explicit Heat(HeatSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const Formula* material() const override { return &settings_.diffusivity; }
  [[nodiscard]] std::optional<int> order() const override { return settings_.order; }

  [[nodiscard]] double dt_limit(const Mesh& mesh, double largest_diffusivity) const override {
    return 2 / (largest_diffusivity * laplacian_bound(mesh, settings_.order));
  }

  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double dt) const override {
    const Coefficient heating{settings_.source, [dt](double source) { return dt * source; }};
    if (settings_.diffusivity.varies_in_space()) {
      Discretisation flux{{.form = kernels::Form::flux, .axes = mesh.axes}, heating, settings_.diffusivity};
      for (int axis = 0; axis < mesh.axes; ++axis) {
        flux.face_factor[axis] = dt / (mesh.spacing[axis] * mesh.spacing[axis]);
      }
      return flux;
    }
    const double diffusivity = Evaluator(settings_.diffusivity, mesh).at({});
    return {laplacian(kernels::Form::diffusion, mesh, settings_.order, dt * diffusivity), heating};
  }

 private:
  HeatSettings settings_;
};

}  // namespace

std::unique_ptr<Equation> make_equation(const HeatSettings& settings) { return std::make_unique<Heat>(settings); }

}  // namespace halox::app
