#include "app/solver/residual.hpp"

#include <map>
#include <numeric>

#include "app/common/chunks.hpp"
#include "app/model/gpu_formulas.hpp"
#include "app/model/sampler.hpp"
#include "app/model/solve_accuracy.hpp"
#include "app/solver/norms.hpp"
#include "kernels/reduce/cpu/row_sums.hpp"
#include "kernels/runtime/cpu/parallel.hpp"

namespace halox::app {
namespace {

using kernels::BinnedSum;
using kernels::BoundaryKind;
using kernels::Summand;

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
  ResidualScan(const Job& job, const Problem& problem, int threads, const FieldViews& fields, std::size_t field)
      : job_(job),
        problem_(problem),
        threads_(threads),
        field_(fields.current[field]),
        stream_(fields.stream),
        boundary_(problem.boundary_of(field)),
        step_(problem.equation.discretise(mesh_, 0)),
        source_(step_.term.formula, mesh_, threads) {}

  ResidualSums sums(double scale) {
    ResidualSums mine;
    job_.together([&] {
      const Box block = problem_.decomposition.block(job_.rank());
      const Box inner = problem_.geometry.away_from_boundaries(block);
      const std::optional<ResidualSums> of_inner = stream_ && !inner.empty() ? sums_on_gpu(inner, scale) : std::nullopt;
      mine = of_inner.value_or(ResidualSums{});
      for (const Box& rest : shell(block, of_inner ? inner : Box{})) {
        for_each_chunk(rest, [&](const Box& chunk) {
          load(chunk);
          mine = mine + sums_over(chunk, scale);
        });
      }
    });
    return job_.total(mine);
  }

  [[nodiscard]] double factor() const { return step_.term.value_for(1); }

 private:
  /// Of cells that read no boundary. None where only the host can evaluate the source.
  [[nodiscard]] std::optional<ResidualSums> sums_on_gpu(const Box& cells, double scale) const {
    const std::array programs{summand_of(Summand::value, false, scale), summand_of(Summand::square, false, scale),
                              summand_of(Summand::square, true, scale)};
    const Index chunk_cells = cells_in_a_gpu_chunk(cells);
    const auto sampler = kernels::make_gpu_sampler(chunk_cells, std::ssize(programs));
    sampler->follow(stream_());
    for (Index pair = 0; const std::optional<kernels::CellProgram>& program : programs) {
      if (!program) return std::nullopt;
      for_each_chunk(cells, [&](const Box& chunk) { sampler->add_to_sums(*program, chunk, pair); }, chunk_cells);
      ++pair;
    }
    const std::vector<BinnedSum> sums = sampler->take_sums();
    return ResidualSums{sums[0], sums[2], sums[4]};
  }

  /// The operations of sums_over() on one cell, for r or else for b.
  [[nodiscard]] std::optional<kernels::CellProgram> summand_of(Summand::Kind kind, bool of_r, double scale) const {
    using enum kernels::Opcode;
    ProgramWriter writer(mesh_);
    int value = writer.operation(multiply, {writer.number(factor()), writer.formula(step_.term.formula, {})});
    for (int axis = 0; of_r && axis < mesh_.axes; ++axis) {
      const auto difference = [&](int distance) {
        Offset offset{};
        offset[axis] = distance;
        return writer.operation(subtract, {writer.read(field_.on_gpu(), offset), writer.read(field_.on_gpu())});
      };
      const int both = writer.operation(add, {difference(-1), difference(1)});
      value = writer.operation(add,
                               {value, writer.operation(multiply, {writer.number(step_.stencil.arms[axis][0]), both})});
    }
    value = writer.operation(multiply, {value, writer.number(scale)});
    if (kind == Summand::square) writer.operation(multiply, {value, value});
    return writer.program();
  }

  void load(const Box& chunk) {
    const kernels::Geometry& geometry = problem_.geometry;
    const Box padded = geometry.reach.around(chunk);
    cells_.resize(padded.volume() + chunk.volume());
    u_ = {cells_.data(), ArrayShape::dense(padded)};
    b_ = {cells_.data() + padded.volume(), ArrayShape::dense(chunk)};
    field_.read(u_);

    const Samples source = source_.at_centres(chunk);
    const kernels::CellTable<double> f = source.table();
    for_each_cell(chunk, [&, factor = factor()](const Index3& cell) { b_[cell] = factor * f[cell]; });
    for (int axis = 0; axis < mesh_.axes; ++axis) {
      for (const int side : {kernels::low_side, kernels::high_side}) {
        const Box ghosts =
            geometry.boundary_ghosts(chunk.with_range(axis, padded.lo[axis], padded.hi[axis]), axis, side);
        if (!ghosts.empty()) split_ghosts(boundary_[axis][side], axis, ghosts);
      }
    }
  }

  /// Moves what the boundary value adds to each ghost into b, and leaves the ghost with what comes from u.
  void split_ghosts(const BoundaryCondition& condition, int axis, const Box& ghosts) {
    Sampler sampler(condition.value, mesh_, 1);
    const Samples samples = sampler.for_ghosts(ghosts, axis, condition.kind);
    const kernels::CellTable<double> g = samples.table();
    const double weight = step_.stencil.arms[axis][0] * boundary_factor(condition.kind, 1, mesh_.spacing[axis]);
    for_each_cell(ghosts, [&](const Index3& ghost) {
      Index3 inner = ghost;
      inner[axis] = problem_.geometry.mirror(axis, ghost[axis]);
      b_[inner] += weight * g[ghost];
      u_[ghost] = kernels::ghost_value(condition.kind, 0.0, &u_[inner]);
    });
  }

  [[nodiscard]] ResidualSums sums_over(const Box& chunk, double scale) const {
    const kernels::Runs runs(chunk);
    const Index3 stride = u_.shape.strides();
    std::vector<ResidualSums> by_thread(threads_);
    kernels::parallel_ranges(threads_, runs.count(), [&](Index begin, Index end, int thread) {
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
        constexpr int lowest = kernels::BinnedSum::lowest_top;
        total = total + ResidualSums{vector_.sum({Summand::value, scale}, b, nullptr, {count}, lowest),
                                     vector_.sum({Summand::square, scale}, b, nullptr, {count}, lowest),
                                     vector_.sum({Summand::square, scale}, r.data(), nullptr, {count}, lowest)};
      }
      by_thread[thread] = total;
    });
    return std::accumulate(by_thread.begin(), by_thread.end(), ResidualSums{});
  }

  const Job& job_;
  const Problem& problem_;
  const Mesh& mesh_ = problem_.mesh;
  int threads_;
  const FieldView& field_;
  std::function<Stream()> stream_;
  const Boundaries& boundary_;
  Discretisation step_;  ///< With its weights unrounded.
  Sampler source_;
  kernels::RowSums<double> vector_ = kernels::row_sums<double>("");
  std::vector<double> cells_;
  View<double> u_{};
  View<double> b_{};
};

}  // namespace

Residual residual_of(const Job& job, const Problem& problem, int threads, const FieldViews& fields, std::size_t field) {
  ResidualScan scan(job, problem, threads, fields, field);
  std::map<double, ResidualSums> by_scale;
  const auto sum_of = [&](BinnedSum ResidualSums::* part) {
    return [&, part](double scale) {
      if (!by_scale.contains(scale)) by_scale[scale] = scan.sums(scale);
      return by_scale[scale].*part;
    };
  };
  const auto cells = problem.cell_count();
  const double b_rms = root_of(sum_of(&ResidualSums::b_squared), cells);
  const double r_rms = root_of(sum_of(&ResidualSums::r_squared), cells);
  Residual residual{r_rms == 0 ? 0 : r_rms / b_rms, b_rms};

  // Where no boundary fixes the level, L u sums to zero, so the mean of b stays in every residual.
  if (b_rms > 0 && !fixes_the_level(problem.boundary_of(field))) {
    const double mean = mean_of(sum_of(&ResidualSums::b), cells);
    residual.excess_source = mean / scan.factor();
    residual.least_change = std::abs(mean) * std::sqrt(cells);
    residual.least = std::abs(mean) / b_rms;
  }
  return residual;
}

}  // namespace halox::app
