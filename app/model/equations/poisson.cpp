// poisson: weighted Jacobi for -L u = source. That is a heat step with the dt that makes the centre weigh 1 - omega.

#include "app/model/equations/equation.hpp"
#include "app/model/equations/laplacian.hpp"

namespace halox::app {
namespace {

class Poisson final : public Equation {
 public:
  explicit Poisson(PoissonSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] std::optional<int> order() const override { return 2; }
  [[nodiscard]] bool is_steady() const override { return true; }

  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double /*dt*/) const override {
    const double diagonal = laplacian_bound(mesh, 2) / 2;
    const double factor = settings_.omega / diagonal;
    return {laplacian(kernels::Form::diffusion, mesh, 2, factor),
            {settings_.source, [factor](double source) { return factor * source; }}};
  }

 private:
  PoissonSettings settings_;
};

}  // namespace

std::unique_ptr<Equation> make_equation(const PoissonSettings& settings) { return std::make_unique<Poisson>(settings); }

}  // namespace halox::app
