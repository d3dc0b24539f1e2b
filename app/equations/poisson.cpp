// poisson: weighted Jacobi for -L u = source. That is a heat step with the dt that makes the centre weigh 1 - omega.
#include <fmt/format.h>

#include "app/equations/equation.hpp"
#include "app/equations/laplacian.hpp"

namespace halox::app {
namespace {

class Poisson final : public Equation {
 public:
  Poisson(const Value& section, const Scope& scope)
      : source_(section["source"].formula(scope)),
        omega_(section["omega"].number(scope, Sign::positive).value_or(0.9)) {
    if (omega_ > 1) section["omega"].complain("Jacobi diverges above 1; use less than 1, such as the default 0.9");
  }

  [[nodiscard]] std::optional<int> order() const override { return 2; }
  [[nodiscard]] bool is_steady() const override { return true; }

  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double /*dt*/) const override {
    const double diagonal = laplacian_bound(mesh, 2) / 2;
    const double factor = omega_ / diagonal;
    return {laplacian(kernels::Form::diffusion, mesh, 2, factor),
            {source_, [factor](double source) { return factor * source; }}};
  }

  [[nodiscard]] Description describe() const override {
    return {{"source", source_.canonical()}, {"omega", fmt::format("{}", omega_)}};
  }

 private:
  Formula source_;
  double omega_;
};

}  // namespace

EquationType poisson() { return {"poisson", {"source", "omega"}, read_equation<Poisson>}; }

}  // namespace halox::app
