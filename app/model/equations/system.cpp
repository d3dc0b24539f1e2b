// system: the user's own stages. They are no stencil; app/model/system_program.hpp turns them into instructions.

#include "app/model/equations/equation.hpp"

namespace halox::app {
namespace {

class CoupledSystem final : public Equation {
 public:
  [[nodiscard]] bool has_unchecked_dt() const override { return true; }

  [[nodiscard]] Discretisation discretise(const Mesh& mesh, double /*dt*/) const override {
    return {kernels::Stencil::weighted_sum(mesh.axes, {}), {}};
  }
};

}  // namespace

std::unique_ptr<Equation> make_equation(const SystemSettings& /*settings*/) {
  return std::make_unique<CoupledSystem>();
}

}  // namespace halox::app
