#include "app/solver/residual.hpp"

#include <numeric>

#include "app/chunks.hpp"
#include "app/solver/norms.hpp"
#include "app/solver/sampler.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/cpu/vector_kernels.hpp"

namespace halox::app {
namespace {

using kernels::BinnedSum;
using kernels::Summand;
using kernels::WallKind;

/// Of b = f + L 0, which holds the source and the boundary values, and of r = f + L u.
struct ResidualSums {
  BinnedSum b;
  BinnedSum b_squared;
  BinnedSum r_squared;

  friend ResidualSums operator+(const ResidualSums& x, const ResidualSums& y) {
    return {x.b + y.b, x.b_squared + y.b_squared, x.r_squared + y.r_squared};
  }
};

/// All terms carry the factor that makes r the change of a step, so they stay in the field's own range.
class ResidualScan {
 public:
  ResidualScan(const Run& run, Solver& solver, std::size_t field)
      : run_(run),
        solver_(solver),
        field_(field),
        step_(run.settings.equation->discretise(mesh_, 0)),
        source_(step_.term.formula, mesh_, run.resources.threads) {}

  ResidualSums sums(double scale) {
    ResidualSums mine;
    run_.job.together([&] {
      for_each_chunk(run_.problem.decomposition.block(run_.job.rank()), [&](const Box& chunk) {
        load(chunk);
        mine = mine + sums_over(chunk, scale);
      });
    });
    return run_.job.total(mine);
  }

  [[nodiscard]] double factor() const { return step_.term.transform(1); }

 private:
  void load(const Box& chunk) {
    const kernels::Geometry& geometry = run_.problem.geometry;
    const Box padded = geometry.reach.around(chunk);
    cells_.resize(padded.volume() + chunk.volume());
    u_ = {cells_.data(), ArrayShape::dense(padded)};
    b_ = {cells_.data() + padded.volume(), ArrayShape::dense(chunk)};
    solver_.read(field_, u_);

    const Samples source = source_.at_centres(chunk);
    const kernels::CellTable<double> f = source.table();
    for_each_cell(chunk, [&, factor = factor()](const Index3& cell) { b_[cell] = factor * f[cell]; });
    for (int axis = 0; axis < mesh_.axes; ++axis) {
      for (const int side : {kernels::low_side, kernels::high_side}) {
        const Box ghosts = geometry.wall_ghosts(chunk.with_range(axis, padded.lo[axis], padded.hi[axis]), axis, side);
        if (!ghosts.empty()) split_ghosts(run_.settings.boundary[axis][side], axis, ghosts);
      }
    }
  }

  /// Moves what the boundary value adds to each ghost into b, and leaves the ghost with what comes from u.
  void split_ghosts(const WallSettings& wall, int axis, const Box& ghosts) {
    Sampler sampler(wall.value, mesh_, 1);
    const Samples samples = mirrors(wall.kind) ? sampler.on_wall(ghosts, axis) : sampler.at_centres(ghosts);
    const kernels::CellTable<double> g = samples.table();
    const double weight = step_.stencil.arms[axis][0] * wall_factor(wall.kind, 1, mesh_.spacing[axis]);
    for_each_cell(ghosts, [&](const Index3& ghost) {
      Index3 inner = ghost;
      inner[axis] = run_.problem.geometry.mirror(axis, ghost[axis]);
      b_[inner] += weight * g[ghost];
      u_[ghost] = kernels::ghost_value(wall.kind, 0.0, &u_[inner]);
    });
  }

  [[nodiscard]] ResidualSums sums_over(const Box& chunk, double scale) const {
    const kernels::Runs runs(chunk);
    const Index3 stride{1, u_.shape.row_pitch, u_.shape.plane_pitch};
    std::vector<ResidualSums> by_thread(run_.resources.threads);
    kernels::parallel_ranges(run_.resources.threads, runs.count(), [&](Index begin, Index end, int thread) {
      std::vector<double> r;
      ResidualSums total;
      for (Index run = begin; run < end; ++run) {
        const Index count = runs[run].extent(0);
        const double* const u = &u_[runs[run].lo];
        const double* const b = &b_[runs[run].lo];
        r.assign(b, b + count);
        for (int axis = 0; axis < mesh_.axes; ++axis) {
          const double weight = step_.stencil.arms[axis][0];
          for (Index x = 0; x < count; ++x) {
            r[x] += weight * ((u[x - stride[axis]] - u[x]) + (u[x + stride[axis]] - u[x]));
          }
        }
        total = total + ResidualSums{vector_.sum({Summand::value, scale}, b, nullptr, count),
                                     vector_.sum({Summand::square, scale}, b, nullptr, count),
                                     vector_.sum({Summand::square, scale}, r.data(), nullptr, count)};
      }
      by_thread[thread] = total;
    });
    return std::accumulate(by_thread.begin(), by_thread.end(), ResidualSums{});
  }

  const Run& run_;
  const Mesh& mesh_ = run_.problem.mesh;
  Solver& solver_;
  std::size_t field_;
  Discretisation step_;  ///< With its weights unrounded.
  Sampler source_;
  kernels::VectorKernels<double> vector_ = kernels::vector_kernels<double>({}, "");
  std::vector<double> cells_;
  View<double> u_{};
  View<double> b_{};
};

bool fixes_the_level(const WallSettings& wall) {
  return wall.kind == WallKind::dirichlet || wall.kind == WallKind::fixed;
}

}  // namespace

Residual residual_of(const Run& run, Solver& solver, std::size_t field) {
  solver.exchange_ghosts();
  ResidualScan scan(run, solver, field);
  std::map<double, ResidualSums> by_scale;
  const auto sum_of = [&](BinnedSum ResidualSums::* part) {
    return [&, part](double scale) {
      if (!by_scale.contains(scale)) by_scale[scale] = scan.sums(scale);
      return by_scale[scale].*part;
    };
  };
  const auto cells = static_cast<double>(run.problem.mesh.grid.box().volume());
  const double b_rms = root_of(sum_of(&ResidualSums::b_squared), cells);
  const double r_rms = root_of(sum_of(&ResidualSums::r_squared), cells);
  Residual residual{r_rms == 0 ? 0 : r_rms / b_rms, b_rms};

  // Where no boundary fixes the level, L u sums to zero, so the mean of b stays in every residual.
  const auto on_either_side = [](const auto& walls) { return std::ranges::any_of(walls, fixes_the_level); };
  if (b_rms > 0 && std::ranges::none_of(run.settings.boundary, on_either_side)) {
    const double mean = mean_of(sum_of(&ResidualSums::b), cells);
    residual.excess_source = mean / scan.factor();
    residual.least_change = std::abs(mean) * std::sqrt(cells);
    residual.least = std::abs(mean) / b_rms;
  }
  return residual;
}

}  // namespace halox::app
