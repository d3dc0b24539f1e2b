// The central-difference Laplacian of order 2, 4, 6 or 8.
#pragma once

#include "app/common/mesh.hpp"
#include "kernels/stencil/stencil.hpp"

namespace halox::app {

/// `factor` times the Laplacian. The centre is left to Stencil::balance().
kernels::Stencil laplacian(kernels::Form form, const Mesh& mesh, int order, double factor);

/// The sum of the magnitudes of the Laplacian's weights, which bounds its eigenvalues.
double laplacian_bound(const Mesh& mesh, int order);

}  // namespace halox::app
