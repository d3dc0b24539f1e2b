// The level before a wave's first: u - dt rate + K / 2, where K is dt^2 c^2 L u. A step from two equal levels gives
// u + K, so the stencil itself does the work.
#pragma once

#include "app/common/chunks.hpp"
#include "app/common/field_view.hpp"
#include "app/model/gpu_formulas.hpp"
#include "app/model/problem.hpp"
#include "app/model/sampler.hpp"

namespace halox::app {

inline bool set_earlier_level_on_gpu(const Field& u, const Field& previous, const Formula& rate, const Mesh& mesh,
                                     const Box& block, bool after_the_step) {
  return GpuFormulas(mesh, block).fill(previous, block, [&](ProgramWriter& writer) {
    using enum kernels::Opcode;
    const int now = writer.read(u);
    if (!after_the_step) return;
    const auto times = [&](double factor, int value) {
      return writer.operation(multiply, {writer.number(factor), value});
    };
    const int mean = writer.operation(add, {times(0.5, now), times(0.5, writer.read(previous))});
    writer.operation(subtract, {mean, times(mesh.dt, writer.formula(rate, {}))});
  });
}

/// Sets the earlier level of each field to a copy of the current one; or, `after_the_step`, to its true values. The
/// device must be idle.
inline void set_earlier_level(const FieldViews& fields, const Problem& problem, const Box& block, int threads,
                              bool after_the_step) {
  std::vector<double> both;
  for (std::size_t field = 0; field < fields.current.size(); ++field) {
    const Formula& formula = *problem.fields[field].rate;
    if (fields.stream && set_earlier_level_on_gpu(fields.current[field].on_gpu(), fields.previous[field].on_gpu(),
                                                  formula, problem.mesh, block, after_the_step)) {
      continue;
    }
    Sampler rate(formula, problem.mesh, threads);
    for_each_chunk(block, [&](const Box& chunk) {
      both.resize(2 * chunk.volume());
      const View<double> u{both.data(), ArrayShape::dense(chunk)};
      const View<double> stepped{both.data() + chunk.volume(), u.shape};
      fields.current[field].read(u);
      if (after_the_step) {
        fields.previous[field].read(stepped);
        const Samples rates = rate.at_centres(chunk);
        for_each_cell(chunk, [&, table = rates.table()](const Index3& cell) {
          u[cell] = 0.5 * u[cell] + 0.5 * stepped[cell] - problem.mesh.dt * table[cell];
        });
      }
      fields.previous[field].write(u);
    });
  }
}

}  // namespace halox::app
