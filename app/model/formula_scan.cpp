#include "app/model/formula_scan.hpp"

#include <fmt/format.h>

#include "app/common/chunks.hpp"
#include "app/model/gpu_formulas.hpp"
#include "app/model/sampler.hpp"

namespace halox::app {
namespace {

// The time that a sample may take, as the characters of a formula times the cells at which it is evaluated.
constexpr Index material_effort = Index{1} << 26U;
constexpr Index formulas_effort = Index{1} << 22U;

/// The whole of a small box; of a large one, the corners, the middle and rows spread between them.
std::vector<Box> sample_of(const Box& all, const Formula& formula, Index effort) {
  const Index cells = effort / std::max<Index>({std::ssize(formula.canonical), std::ssize(formula.terms), 32});
  if (all.volume() <= cells) return {all};
  Index places = 9;
  while (places > 1 && places * places * places > cells) places = (places + 1) / 2;
  const Index length = std::max<Index>(cells / (places * places * places), 1);
  std::vector<Box> parts;
  for_each_cell({{}, {places, places, places}}, [&](const Index3& place) {
    Box part;
    for (int axis = 0; axis < 3; ++axis) {
      const Index extent = std::min(axis == 0 ? length : 1, all.extent(axis));
      part.lo[axis] = all.lo[axis] + (all.extent(axis) - extent) * place[axis] / std::max<Index>(places - 1, 1);
      part.hi[axis] = part.lo[axis] + extent;
    }
    if (std::ranges::find(parts, part) == parts.end()) parts.push_back(part);
  });
  return parts;
}

/// The first, the last, and some between them.
std::vector<Index> sample_of_steps(const Problem& problem, bool end_is_known) {
  constexpr Index most_gaps = 8;
  const Index gaps = end_is_known ? std::min(problem.steps - 1, most_gaps) : 0;
  std::vector<Index> steps{0};
  for (Index n = 1; n <= gaps; ++n) steps.push_back((problem.steps - 1) * n / gaps);
  return steps;
}

/// A rank of a run holds only its own part of a dataset. Set-up looks at all of those cells in any case.
bool can_be_sampled(const Formula& formula) {
  return std::ranges::none_of(formula.terms, [](const Term& term) { return term.data && term.data->is_split; });
}

std::pair<double, double> extremes_of(const std::vector<double>& values) {
  double least = values.front();
  double most = least;
#pragma omp simd reduction(min : least) reduction(max : most)
  for (std::size_t n = 1; n < values.size(); ++n) {
    const double value = values[n];
    least = value < least ? value : least;
    most = value > most ? value : most;
  }
  return {least, most};
}

MaterialScan scan_of(const Equation& equation, Sampler& sampler, const Box& box) {
  MaterialScan scan;
  for_each_chunk(box, [&](const Box& chunk) {
    const Samples samples = sampler.at_centres(chunk);
    const auto [least, most] = extremes_of(samples.values);
    if (least <= 0 && equation.is_implicit) {
      sampler.refuse_if(samples, [](double value) { return value <= 0; }, "for cg and multigrid it must be above zero");
    }
    if (least < 0) sampler.refuse_if(samples, [](double value) { return value < 0; }, "it must be zero or more");
    scan = scan + MaterialScan{.largest = most, .least = least};
  });
  return scan;
}

void refuse_overflow(Precision precision, const Coefficient& values, Sampler& sampler, const Box& part) {
  const Samples samples = sampler.at_centres(part);
  const auto value_for = std::bind_front(&Coefficient::value_for, values);
  if (precision == Precision::single) sampler.refuse_overflow<float>(samples, value_for);
  if (values.is_scaled()) sampler.refuse_overflow<double>(samples, value_for);
}

// The tail of a bell curve may vanish, and a sample may see nothing else. So this judges whole formulas only.
void refuse_vanishing(const Formula& formula, const Box& box, double factor, Sampler& sampler, const Box& part) {
  if (part != sampler.thinned(box)) return;
  std::vector<double> values(part.volume());
  if (!sampler.fill_unchecked({values.data(), ArrayShape::dense(part)}, part)) return;
  const auto [least, most] = extremes_of(values);
  if (const double size = factor * std::max(-least, most); vanishes(size, Precision::single)) {
    formula.place.refuse(fmt::format(
        "this comes to {:.3g}, which is too small for single precision; rescale the units, or use double", size));
  }
}

}  // namespace

MaterialScan scan_material(const Equation& equation, const Mesh& mesh, const Box& cells, int threads, bool on_gpu) {
  const std::optional<Formula>& material = equation.material;
  if (!material) return {};
  Sampler sampler(*material, mesh, threads);
  const Box box = sampler.thinned(cells);
  if (on_gpu && material->varies_in_space()) {
    const auto found =
        GpuFormulas(mesh, box).extremes(box, [&](ProgramWriter& writer) { writer.formula(*material, {}); });
    if (found && (equation.is_implicit ? found->least > 0 : found->least >= 0)) {
      return MaterialScan{} + MaterialScan{.largest = found->most, .least = found->least};
    }
  }
  return scan_of(equation, sampler, box);
}

MaterialScan sample_material(const Equation& equation, const Mesh& mesh) {
  const std::optional<Formula>& material = equation.material;
  if (!material) return {};
  Sampler sampler(*material, mesh, 1);
  const Box all = sampler.thinned(mesh.grid.box());
  MaterialScan scan;
  for (const Box& part : sample_of(all, *material, material_effort)) {
    scan = scan + scan_of(equation, sampler, part) + MaterialScan{.sampled = part != all};
  }
  return scan;
}

void sample_formulas(const Problem& problem, const ExactSolutions& exact, InputErrors& errors) {
  const Index effort = formulas_effort / (std::ssize(problem.fields) + 1);
  const auto sample = [&](const Formula& formula, const Box& box, const std::function<void(Sampler&, const Box&)>& look,
                          double time = 0) {
    if (!can_be_sampled(formula)) return;
    errors.attempt([&] {
      Sampler sampler(formula, problem.mesh, 1, time);
      for (const Box& part : sample_of(sampler.thinned(box), formula, effort)) look(sampler, part);
    });
  };
  const auto at_centres = [](Sampler& sampler, const Box& part) { sampler.at_centres(part); };
  const auto as_cells = [&](const Coefficient& values) {
    sample(values.formula, problem.mesh.grid.box(), std::bind_front(refuse_overflow, problem.precision, values));
  };

  const auto keep_in_range = [&](const Formula& formula, const Box& box, double factor = 1) {
    if (problem.precision != Precision::single || formula.varies_in_time() || errors.count() > 0) return;
    sample(formula, box, std::bind_front(refuse_vanishing, std::cref(formula), box, factor));
  };

  const Box grid = problem.mesh.grid.box();
  for (const FieldSettings& field : problem.fields) {
    as_cells({field.initial});
    keep_in_range(field.initial, grid);
    if (field.rate) keep_in_range(*field.rate, grid, problem.mesh.dt);
    if (field.rate) sample(*field.rate, grid, at_centres);
  }
  const Coefficient& term = problem.discretisation.term;
  if (problem.solver) sample(term.formula, grid, at_centres);  // A solve scales its equations.
  if (!problem.solver) as_cells(term);
  if (!problem.solver && !problem.discretisation.stencil.has_two_levels()) {
    keep_in_range(term.formula, grid, term.value_for(1));
  }
  for (const Formula& uniform : problem.program->uniforms) keep_in_range(uniform, grid);
  for (const Formula& table : problem.program->tables) keep_in_range(table, grid);
  const bool end_is_known = !problem.time.tolerance && (problem.dt || !problem.equation.material);
  for (const auto& solution : exact) {
    if (end_is_known) sample(solution.second, grid, at_centres, problem.time_at(problem.steps));
  }
  const std::vector<Index> steps = sample_of_steps(problem, end_is_known);
  for (const NamedFormula& coefficient : problem.coefficients) as_cells({coefficient.formula});
  for (const PointSource& source : problem.sources) {
    if (problem.steps == 0 || !grid.contains(source.cell)) continue;
    for (const SourceSettings& part : source.parts) keep_in_range(part.add, Box::around(source.cell));
    if (!std::ranges::all_of(source.parts, can_be_sampled, &SourceSettings::add)) continue;
    errors.attempt([&] {
      for (const Index step : steps) {
        std::ignore = source.amount(problem.mesh, step, problem.time_in(step), problem.precision);
      }
    });
  }

  for (std::size_t field = 0; field < problem.fields.size(); ++field) {
    if (problem.first_with_boundary_of(field) != field) continue;
    const kernels::Geometry& geometry = problem.field_geometries[field];
    for (int axis = 0; axis < 3; ++axis) {
      for (const int side : {kernels::low_side, kernels::high_side}) {
        const BoundaryCondition& condition = problem.boundary_of(field)[axis][side];
        const Box ghosts = geometry.boundary_ghosts(geometry.read(grid, 1), axis, side);
        if (ghosts.empty()) continue;
        if (!condition.value.varies_in_space()) keep_in_range(condition.value, ghosts);
        const auto look = [&](Sampler& sampler, const Box& part) { sampler.for_ghosts(part, axis, condition.kind); };
        for (const Index step : std::span(steps).first(condition.value.varies_in_time() ? steps.size() : 1)) {
          sample(condition.value, ghosts, look, problem.time_in(step));
        }
      }
    }
  }
}

}  // namespace halox::app
