// halox check: the plan of a run, without MPI and without its grid.
#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "app/output/report.hpp"
#include "app/output/summary.hpp"
#include "app/solver/footprint.hpp"
#include "app/solver/sampler.hpp"
#include "app/storage/snapshot.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

constexpr Index cells_to_look_at = Index{1} << 21U;

/// The whole of a small grid; of a large one, the corners, the middle and rows spread between them.
std::vector<Box> parts_to_look_at(const Formula& formula, const Mesh& mesh, Index budget) {
  const Box all = Sampler(formula, mesh, 1).thinned(mesh.grid.box());
  if (all.volume() <= budget) return {all};
  constexpr Index places = 9;
  const Index length = budget / (places * places * places);
  std::vector<Box> parts;
  for_each_cell({{}, {places, places, places}}, [&](const Index3& place) {
    Box part;
    for (int axis = 0; axis < 3; ++axis) {
      const Index extent = std::min(axis == 0 ? length : 1, all.extent(axis));
      part.lo[axis] = (all.extent(axis) - extent) * place[axis] / (places - 1);
      part.hi[axis] = part.lo[axis] + extent;
    }
    if (std::ranges::find(parts, part) == parts.end()) parts.push_back(part);
  });
  return parts;
}

struct MaterialScan {
  double largest = 0;
  bool sampled = false;
};

MaterialScan scan_material(const Settings& settings, const Mesh& mesh) {
  const Formula* material = settings.equation->material();
  if (material == nullptr) return {};
  const std::vector<Box> parts = parts_to_look_at(*material, mesh, cells_to_look_at);
  return {largest_material(settings, mesh, parts, 1), parts.size() > 1};
}

/// Throws bad input for a value that the run would refuse, as far as a quick look finds one.
void look_at_formulas(const Settings& settings, const Problem& problem) {
  const Index budget = cells_to_look_at / 8 / std::ssize(settings.fields);
  const auto look_at = [&](const Formula& formula) {
    Sampler sampler(formula, problem.mesh, 1);
    for (const Box& part : parts_to_look_at(formula, problem.mesh, budget)) sampler.at_centres(part);
  };
  for (const FieldSettings& field : settings.fields) {
    look_at(field.initial);
    if (field.rate) look_at(*field.rate);
  }
  look_at(problem.discretisation.term.formula);

  const Box padded = problem.geometry.read(problem.mesh.grid.box(), 1);
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {kernels::low_side, kernels::high_side}) {
      const WallSettings& wall = settings.boundary[axis][side];
      Box ghosts = problem.geometry.wall_ghosts(padded, axis, side);
      for (int along = 0; along < 3; ++along) ghosts.hi[along] = std::min(ghosts.hi[along], ghosts.lo[along] + 64);
      Sampler sampler(wall.value, problem.mesh, 1);
      if (!ghosts.empty()) mirrors(wall.kind) ? sampler.on_wall(ghosts, axis) : sampler.at_centres(ghosts);
    }
  }
}

/// The most that any rank needs, which is the first (largest block) or one in the middle (most neighbours).
Footprint largest_footprint(const Settings& settings, const Problem& problem, const Strategy& strategy) {
  const Index3 parts = problem.process_grid();
  const Index3 inner{std::min<Index>(1, parts[0] - 1), std::min<Index>(1, parts[1] - 1),
                     std::min<Index>(1, parts[2] - 1)};
  const Footprint a = footprint_of(settings, problem, strategy, 0);
  const Footprint b =
      footprint_of(settings, problem, strategy, static_cast<int>(ArrayShape::dense({{}, parts}).offset(inner)));
  return {std::max(a.host_bytes, b.host_bytes), std::max(a.device_bytes, b.device_bytes),
          std::max(a.message_bytes, b.message_bytes), std::max(a.messages, b.messages)};
}

std::string plan_text(const Settings& settings, const Problem& problem, const Strategy& strategy, const Footprint& most,
                      bool sampled) {
  const int axes = problem.mesh.axes;
  std::string text = headline(settings, problem);
  text += labelled("ranks", fmt::format("{} as {}, with blocks of up to {} cells", problem.decomposition.ranks(),
                                        extents_text(problem.process_grid(), axes),
                                        extents_text(problem.decomposition.block(0).extents(), axes)));
  text += labelled("exchange", fmt::format("every {}, up to {} and {} a rank", counted(strategy.tuning.depth, "step"),
                                           counted(most.messages, "message"), bytes_text(most.message_bytes)));
  text += labelled("memory",
                   fmt::format("up to {} a rank{}", bytes_text(most.host_bytes),
                               most.device_bytes > 0 ? ", and " + bytes_text(most.device_bytes) + " on its GPU" : ""));
  std::string steps = std::to_string(problem.steps);
  if (problem.dt) steps += fmt::format(" of dt = {:.6g}, to time {:.6g}", *problem.dt, problem.time_at(problem.steps));
  if (problem.dt_limit)
    steps +=
        fmt::format("; stable up to {:.6g}{}", *problem.dt_limit, sampled ? ", judging by a sample of the cells" : "");
  return text + labelled("steps", steps);
}

}  // namespace

int check_command(const Arguments& arguments) {
  const Settings settings = read_settings(arguments.file);
  const Domain domain = split_domain(settings, arguments.ranks);
  const MaterialScan material = scan_material(settings, domain.mesh);
  const Problem problem = pose_problem(settings, domain, material.largest);
  look_at_formulas(settings, problem);
  check_reference_snapshot(settings, problem);
  check_outputs(arguments);

  const Resources resources{.backend = settings.parallel.backend.value_or(BackendKind::cpu),
                            .threads = settings.parallel.threads.value_or(1),
                            .caches = caches_per_thread(arguments.ranks)};
  const Strategy strategy = model_strategy(settings, problem, resources);
  const Footprint most = largest_footprint(settings, problem, strategy);
  if (!arguments.quiet) fmt::print("{}", plan_text(settings, problem, strategy, most, material.sampled));

  const MemoryLimit limit = memory_limit();
  if (const double total = most.host_bytes * arguments.ranks; total > limit.bytes) {
    print_warning(fmt::format(
        "the run needs about {} of memory in all, and {} is {} here; it needs larger or more nodes than this one",
        bytes_text(total), bytes_text(limit.bytes), limit.source));
  }
  const int axes = problem.mesh.axes;
  write_report(arguments.report, {{"format", report_format},
                                  {"name", settings.name},
                                  {"cells", per_axis(problem.mesh.grid.cells, axes)},
                                  {"steps", problem.steps},
                                  {"time", problem.time_at(problem.steps)},
                                  {"dt", problem.dt ? Json(*problem.dt) : Json()},
                                  {"dt_limit", problem.dt_limit ? Json(*problem.dt_limit) : Json()},
                                  {"ranks", arguments.ranks},
                                  {"process_grid", per_axis(problem.process_grid(), axes)},
                                  {"depth", strategy.tuning.depth},
                                  {"per_rank",
                                   {{"messages", most.messages},
                                    {"message_bytes", most.message_bytes},
                                    {"host_bytes", most.host_bytes},
                                    {"device_bytes", most.device_bytes}}},
                                  {"run_file", json_of(settings.document)}});
  return static_cast<int>(Status::done);
}

}  // namespace halox::app
