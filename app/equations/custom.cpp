// custom: the sum of weight * u[cell + offset] over the user's points, plus source
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/equations/equation.hpp"
#include "app/input/limits.hpp"

namespace halox::app {
namespace {

kernels::Stencil read_points(const Value& list, const Scope& scope) {
  const std::size_t mistakes_before = list.mistakes();
  std::vector<kernels::Point<double>> points;
  for (const Value& item : list.items(limits::points)) {
    item.allow_keys({"offset", "weight"});
    kernels::Point<double>& point = points.emplace_back();
    int axis = 0;
    for (const Value& along : item.required("offset", "[1, 0]").per_axis(scope.axes_known ? scope.axes : 0)) {
      point.offset[axis++] = static_cast<int>(along.integer(-kernels::max_offset, kernels::max_offset).value_or(0));
    }
    point.weight = item.required("weight", "0.25").number(scope).value_or(0);
  }
  if (list && points.empty() && list.mistakes() == mistakes_before) {
    list.complain("give at least one point, as in {offset: [1, 0], weight: 0.25}");
  }
  return kernels::Stencil::weighted_sum(scope.axes, points);
}

class Custom final : public Equation {
 public:
  Custom(const Value& section, const Scope& scope)
      : stencil_(read_points(section.required("points", "[{offset: [0, 0], weight: 1}]"), scope)),
        source_(section["source"].formula(scope)) {}

  [[nodiscard]] Discretisation discretise(const Mesh& /*mesh*/, double /*dt*/) const override {
    return {stencil_, {source_}};
  }

  [[nodiscard]] Description describe() const override {
    Description description{{"source", source_.canonical()}};
    for (const auto& [offset, weight] : stencil_.points) {
      description[fmt::format("points[{}]", fmt::join(offset.begin(), offset.begin() + stencil_.axes, " "))] =
          fmt::format("{}", weight);
    }
    return description;
  }

 private:
  kernels::Stencil stencil_;
  Formula source_;
};

}  // namespace

EquationType custom() { return {"custom", {"points", "source"}, read_equation<Custom>}; }

}  // namespace halox::app
