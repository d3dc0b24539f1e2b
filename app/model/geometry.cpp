#include "app/model/geometry.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"
#include "app/model/system_program.hpp"

namespace halox::app {
namespace {

kernels::Geometry geometry_of(const Boundaries& boundary, const Mesh& mesh) {
  kernels::Geometry geometry{mesh.grid.cells, {}, {}};
  for (int axis = 0; axis < mesh.axes; ++axis) {
    for (const int side : {kernels::low_side, kernels::high_side}) {
      geometry.boundaries[axis][side] = boundary[axis][side].kind;
      geometry.varies[axis][side] = boundary[axis][side].value.varies_in_time();
    }
  }
  return geometry;
}

/// Makes `reach` cover the mirrors of its ghosts, which the grid must have.
Halo symmetric_at_mirrors(Halo reach, const Boundaries& boundary, const Mesh& mesh, InputErrors& errors) {
  for (int axis = 0; axis < mesh.axes; ++axis) {
    const auto& [low, high] = boundary[axis];
    if (!mirrors(low.kind) && !mirrors(high.kind)) continue;
    const Index radius = reach.low[axis] = reach.high[axis] = std::max(reach.low[axis], reach.high[axis]);
    if (mesh.grid.cells[axis] < radius) {
      errors.add((mirrors(low.kind) ? low : high).value.place,
                 fmt::format("this boundary mirrors {0} cells, but the {1} axis has {2}; give it at least {0}, or use "
                             "a narrower stencil",
                             radius, axis_names[axis], mesh.grid.cells[axis]));
    }
  }
  return reach;
}

/// A solve copies a field to a second array before it changes it, and has no stages.
SystemProgram program_of_a_solve(const std::vector<kernels::SystemField>& fields, const Mesh& mesh) {
  SystemProgram program{{mesh.axes, fields}};
  for (int field = 0; field < std::ssize(fields); ++field) {
    program.system.fields[field].has_spare = true;
    program.system.fields[field].predecessor = program.system.spare_of(field);
  }
  return program;
}

SystemProgram lower(const Settings& settings, const kernels::Stencil& laplacian, const Problem& problem) {
  std::vector<kernels::SystemField> fields;
  for (const kernels::Geometry& geometry : problem.field_geometries) fields.push_back({geometry});
  for (const PointSource& source : problem.sources) fields[source.field].has_source = true;
  if (const SystemSettings* const system = settings.equation.system()) {
    return program_of(*system, fields, problem.mesh, laplacian);
  }
  return problem.solver ? program_of_a_solve(fields, problem.mesh)
                        : program_of(problem.discretisation, fields, problem.mesh);
}

bool has_changing_inputs(const Problem& problem) {
  const auto has_a_varying_side = [](const kernels::Geometry& geometry) {
    return geometry.varies != decltype(geometry.varies){};
  };
  return !problem.sources.empty() || !problem.receivers.empty() ||
         std::ranges::any_of(problem.field_geometries, has_a_varying_side);
}

/// Works out how far the stages read each field, and all of them.
void add_reach(Problem& problem, kernels::System& system, InputErrors& errors) {
  Halo& reach = problem.geometry.reach;
  reach = kernels::dependence_of(system, {0, static_cast<int>(system.stages.size())}, 1).read;
  reach.corners = std::ranges::any_of(system.stages, [](const kernels::Stage& stage) { return stage.reach.corners; });
  for (const kernels::Stage& stage : system.stages) {
    for (const kernels::FieldRead& read : stage.reads) {
      if (!read.has_ghosts()) continue;
      symmetric_at_mirrors(read.reach, problem.boundary_of(read.field), problem.mesh, errors);
      Halo& own = system.fields[read.field].geometry.reach;
      own = kernels::widest(own, read.reach);
    }
  }
  if (problem.solver) reach = problem.discretisation.stencil.reach();
  for (std::size_t field = 0; field < problem.fields.size(); ++field) {
    if (problem.solver) system.fields[field].geometry.reach = reach;
    problem.field_geometries[field] = system.fields[field].geometry;
  }
}

void add_integrals(const Settings& settings, const kernels::Stencil& laplacian, Problem& problem, InputErrors& errors) {
  for (const auto& [name, formula] : settings.output.integrals) {
    problem.integrals.push_back({name, with_weights(formula, laplacian)});
    for (const Term& term : formula.terms) {
      if (term.kind != Term::Kind::field) continue;
      const Halo reach = symmetric_at_mirrors(kernels::reach_of(term.offset), problem.boundary_of(term.number_in_list),
                                              problem.mesh, errors);
      problem.reach_of_integrals = kernels::widest(problem.reach_of_integrals, reach);
    }
  }
  Halo& reach = problem.reach_of_integrals;
  reach = kernels::widest(reach, {reach.high, reach.low});
}

}  // namespace

void work_out_geometry(const Settings& settings, Problem& problem, InputErrors& errors) {
  const Mesh& mesh = problem.mesh;
  problem.geometry = geometry_of(problem.boundary, mesh);
  for (std::size_t field = 0; field < problem.fields.size(); ++field) {
    problem.field_geometries.push_back(geometry_of(problem.boundary_of(field), mesh));
    problem.field_geometries.back().reach.corners = false;
  }
  kernels::Stencil weights = laplacian(kernels::Form::diffusion, mesh, settings.equation.order, 1);
  weights.balance(problem.digits());

  const bool inputs_change = has_changing_inputs(problem);
  SystemProgram program;
  errors.attempt([&] {
    program = lower(settings, weights, problem);
    add_reach(problem, program.system, errors);
  });
  program.system.has_varying_uniforms = std::ranges::any_of(program.uniforms, &Formula::varies_in_time);
  program.system.has_inputs_between_steps = inputs_change || program.system.has_varying_uniforms;
  problem.program = std::make_shared<const SystemProgram>(std::move(program));
  add_integrals(settings, weights, problem, errors);
}

}  // namespace halox::app
