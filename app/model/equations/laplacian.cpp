#include "app/model/equations/laplacian.hpp"

#include <cmath>

namespace halox::app {
namespace {

/// The weights of the cells 1, 2, ... away, by radius.
constexpr std::array<std::array<double, kernels::max_star_radius>, kernels::max_star_radius> arm_weights{{
    {1.0},
    {4.0 / 3, -1.0 / 12},
    {3.0 / 2, -3.0 / 20, 1.0 / 90},
    {8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560},
}};

}  // namespace

kernels::Stencil laplacian(kernels::Form form, const Mesh& mesh, int order, double factor) {
  kernels::Stencil stencil{.form = form, .axes = mesh.axes, .radius = order / 2};
  for (int axis = 0; axis < mesh.axes; ++axis) {
    for (int m = 0; m < stencil.radius; ++m) {
      stencil.arms[axis][m] = factor * arm_weights[stencil.radius - 1][m] / (mesh.spacing[axis] * mesh.spacing[axis]);
    }
  }
  return stencil;
}

double laplacian_bound(const Mesh& mesh, int order) {
  double centre = 0;
  double arms = 0;
  for (const double weight : arm_weights[order / 2 - 1]) {
    centre += 2 * weight;
    arms += 2 * std::abs(weight);
  }
  double bound = 0;
  for (int axis = 0; axis < mesh.axes; ++axis) bound += (centre + arms) / (mesh.spacing[axis] * mesh.spacing[axis]);
  return bound;
}

}  // namespace halox::app
