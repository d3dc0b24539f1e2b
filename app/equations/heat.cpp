// heat: u + dt (diffusivity L u + source), or in flux form where the diffusivity varies
#include "app/equations/equation.hpp"
#include "app/equations/laplacian.hpp"

namespace halox::app {
namespace {

class Heat final : public Equation {
 public:
  Heat(const Value& section, const Scope& scope)
      : diffusivity_(section["diffusivity"].formula(scope, 1)),
        source_(section["source"].formula(scope)),
        order_(read_order(section)) {
    if (diffusivity_.varies_in_space() && order_ != 2) {
      section["order"].complain("a diffusivity that varies in space needs order 2; change one of the two");
    }
  }

  [[nodiscard]] const Formula* material() const override { return &diffusivity_; }
  [[nodiscard]] std::optional<int> order() const override { return order_; }

  [[nodiscard]] double dt_limit(const Mesh& mesh, double largest_diffusivity) const override {
    return 2 / (largest_diffusivity * laplacian_bound(mesh, order_));
  }

  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double dt) const override {
    const Coefficient heating{source_, [dt](double source) { return dt * source; }};
    if (diffusivity_.varies_in_space()) {
      Discretisation flux{{.form = kernels::Form::flux, .axes = mesh.axes}, heating, diffusivity_};
      for (int axis = 0; axis < mesh.axes; ++axis) {
        flux.face_factor[axis] = dt / (mesh.spacing[axis] * mesh.spacing[axis]);
      }
      return flux;
    }
    const double diffusivity = Evaluator(diffusivity_, mesh).at({});
    return {laplacian(kernels::Form::diffusion, mesh, order_, dt * diffusivity), heating};
  }

  [[nodiscard]] Description describe() const override {
    return {
        {"diffusivity", diffusivity_.canonical()}, {"source", source_.canonical()}, {"order", std::to_string(order_)}};
  }

 private:
  Formula diffusivity_;
  Formula source_;
  int order_;
};

}  // namespace

EquationType heat() { return {"heat", {"diffusivity", "source", "order"}, read_equation<Heat>}; }

}  // namespace halox::app
