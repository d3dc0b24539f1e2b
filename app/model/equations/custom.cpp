// custom: the sum of weight * u[cell + offset] over the user's points, plus source

#include "app/model/equations/equation.hpp"

namespace halox::app {
namespace {

class Custom final : public Equation {
 public:
  explicit Custom(CustomSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] Discretisation discretise(const Mesh& /*mesh*/, double /*dt*/) const override {
    return {settings_.stencil, {settings_.source}};
  }

 private:
  CustomSettings settings_;
};

}  // namespace

std::unique_ptr<Equation> make_equation(const CustomSettings& settings) { return std::make_unique<Custom>(settings); }

}  // namespace halox::app
