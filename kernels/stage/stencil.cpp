#include "kernels/stage/stencil.hpp"

#include <cmath>

#include "kernels/grid/boundaries.hpp"

namespace halox::kernels {

Stencil Stencil::weighted_sum(int axes, std::vector<Point<double>> points) {
  std::ranges::stable_sort(points, {}, [](const Point<double>& point) {
    return std::array{point.offset[2], point.offset[1], point.offset[0]};
  });
  Stencil stencil{.form = Form::weighted_sum, .axes = axes, .radius = 0};
  for (const Point<double>& point : points) {
    if (!stencil.points.empty() && stencil.points.back().offset == point.offset) {
      stencil.points.back().weight += point.weight;
    } else {
      stencil.points.push_back(point);
    }
    for (const int offset : point.offset) stencil.radius = std::max(stencil.radius, std::abs(offset));
  }
  return stencil;
}

Halo Stencil::reach() const {
  Halo halo = Halo::uniform(form == Form::weighted_sum ? 0 : radius, axes);
  halo.corners = false;
  for (const Point<double>& point : points) halo = widest(halo, reach_of(point.offset));
  return halo;
}

void Stencil::balance(int digits) {
  double total = 0;
  for (const auto& arm : arms) {
    for (const double weight : arm) total += std::abs(weight);
  }
  centre = 0;
  if (total == 0 || !std::isfinite(2 * total)) return;

  // Every partial sum is a multiple of 2^last_place and below 2^(last_place + digits), hence exact.
  constexpr double room_to_round_up = 1.001;
  const int last_place = std::ilogb(total * room_to_round_up) + 1 - digits;
  for (auto& arm : arms) {
    for (double& weight : arm) {
      weight = std::ldexp(std::round(std::ldexp(weight, -last_place)), last_place);
      centre -= 2 * weight;
    }
  }
}

}  // namespace halox::kernels
