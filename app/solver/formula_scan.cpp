#include "app/solver/formula_scan.hpp"

#include "app/chunks.hpp"
#include "app/solver/problem.hpp"
#include "app/solver/sampler.hpp"

namespace halox::app {
namespace {

// The time that a sample may take, as the characters of a formula times the cells at which it is evaluated.
constexpr Index material_effort = Index{1} << 26U;
constexpr Index formulas_effort = Index{1} << 22U;

/// The whole of a small box; of a large one, the corners, the middle and rows spread between them.
std::vector<Box> sample_of(const Box& all, const Formula& formula, Index effort) {
  const Index cells = effort / std::max<Index>(std::ssize(formula.canonical()), 32);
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

double largest_in(Sampler& sampler, const Box& box) {
  double largest = 0;
  for_each_chunk(box, [&](const Box& chunk) {
    const Samples samples = sampler.at_centres(chunk);
    const auto [least, most] = std::ranges::minmax(samples.values);
    if (least < 0) sampler.refuse_if(samples, [](double value) { return value < 0; }, "it must be zero or more");
    largest = std::max(largest, most);
  });
  return largest;
}

}  // namespace

MaterialScan scan_material(const Settings& settings, const Mesh& mesh, const Box& cells, int threads) {
  const Formula* material = settings.equation->material();
  if (material == nullptr) return {};
  Sampler sampler(*material, mesh, threads);
  return {largest_in(sampler, sampler.thinned(cells))};
}

MaterialScan sample_material(const Settings& settings, const Mesh& mesh) {
  const Formula* material = settings.equation->material();
  if (material == nullptr) return {};
  Sampler sampler(*material, mesh, 1);
  const Box all = sampler.thinned(mesh.grid.box());
  MaterialScan scan;
  for (const Box& part : sample_of(all, *material, material_effort)) {
    scan = {std::max(scan.largest, largest_in(sampler, part)), part != all};
  }
  return scan;
}

void sample_formulas(const Settings& settings, const Problem& problem, Mistakes& mistakes) {
  const Index effort = formulas_effort / (std::ssize(settings.fields) + 1);
  const double end_time = problem.time_at(problem.steps);
  const auto sample = [&](const Formula& formula, const Box& box,
                          const std::function<void(Sampler&, const Box&)>& look) {
    mistakes.attempt([&] {
      Sampler sampler(formula, problem.mesh, 1, end_time);
      for (const Box& part : sample_of(sampler.thinned(box), formula, effort)) look(sampler, part);
    });
  };
  const auto at_centres = [](Sampler& sampler, const Box& part) { sampler.at_centres(part); };
  const auto as_cells = [&](Sampler& sampler, const Box& part) {
    const Samples samples = sampler.at_centres(part);
    if (settings.grid.precision == Precision::single) sampler.refuse_overflow<float>(samples, std::identity());
  };

  const kernels::Geometry& geometry = problem.geometry;
  const Box grid = problem.mesh.grid.box();
  for (const FieldSettings& field : settings.fields) {
    sample(field.initial, grid, as_cells);
    if (field.rate) sample(*field.rate, grid, at_centres);
  }
  sample(problem.discretisation.term.formula, grid, at_centres);
  const bool end_is_known = !settings.time.tolerance && (problem.dt || settings.equation->material() == nullptr);
  for (const auto& exact : settings.validate.exact) {
    if (end_is_known) sample(exact.second, grid, at_centres);
  }
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {kernels::low_side, kernels::high_side}) {
      const WallSettings& wall = settings.boundary[axis][side];
      const Box ghosts = geometry.wall_ghosts(geometry.read(grid, 1), axis, side);
      if (ghosts.empty()) continue;
      sample(wall.value, ghosts, [&](Sampler& sampler, const Box& part) {
        mirrors(wall.kind) ? sampler.on_wall(part, axis) : sampler.at_centres(part);
      });
    }
  }
}

}  // namespace halox::app
