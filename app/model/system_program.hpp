// From the formulas of a system to instructions on one cell. What depends on no field is worked out on the host, once
// and in double, and reaches the stages as a table or a uniform.
#pragma once

#include "app/common/mesh.hpp"
#include "app/input/equation_section.hpp"
#include "kernels/stencil/system.hpp"

namespace halox::app {

struct SystemProgram {
  kernels::System system;
  std::vector<Formula> tables{};
  std::vector<Formula> uniforms{};
};

/// With numbers for the weights of laplacian().
Formula with_weights(Formula formula, const kernels::Stencil& laplacian);

/// Throws bad input for a system past the limits.
SystemProgram program_of(const SystemSettings& settings, const std::vector<kernels::SystemField>& fields,
                         const Mesh& mesh, const kernels::Stencil& laplacian);

}  // namespace halox::app
