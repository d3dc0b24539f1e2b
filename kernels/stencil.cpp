#include "kernels/stencil.hpp"

#include <cmath>

namespace halox::kernels {

Halo Stencil::reach() const {
  Halo halo{.corners = false};
  for (int axis = 0; axis < axes; ++axis) halo.low[axis] = halo.high[axis] = radius;
  return halo;
}

void Stencil::balance(int digits) {
  double total = 0;
  for (const auto& arm : arms) {
    for (const double weight : arm) total += std::abs(weight);
  }
  centre = 0;
  if (total == 0) return;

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
