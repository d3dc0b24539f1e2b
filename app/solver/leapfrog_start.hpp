// The level before a wave's first: u - dt rate + K / 2, where K is dt^2 c^2 L u. A step from two equal levels gives
// u + K, so the stencil itself does the work, between these two calls.
#pragma once

#include "app/common/chunks.hpp"
#include "app/model/sampler.hpp"
#include "app/solver/arrays.hpp"

namespace halox::app {

template <class T>
View<T> read_chunk(Arrays<T>& arrays, const View<T>& array, const Box& chunk, std::vector<T>& host) {
  host.resize(chunk.volume());
  const View<T> view{host.data(), ArrayShape::dense(chunk)};
  arrays.store().read(array, view);
  return view;
}

template <class T>
void make_levels_equal(Arrays<T>& arrays) {
  std::vector<T> now;
  for (std::size_t field = 0; field < arrays.fields(); ++field) {
    for_each_chunk(arrays.scheme().layout.block, [&](const Box& chunk) {
      arrays.store().write(arrays.predecessor(field), read_chunk(arrays, arrays.current(field), chunk, now));
    });
  }
}

template <class T>
void set_level_before_the_first(Arrays<T>& arrays, const Problem& problem) {
  std::vector<T> now;
  std::vector<T> stepped;
  for (std::size_t field = 0; field < arrays.fields(); ++field) {
    const Formula& rate = *problem.fields[field].rate;
    Sampler sampler(rate, problem.mesh, arrays.store().threads());
    for_each_chunk(arrays.scheme().layout.block, [&](const Box& chunk) {
      const Samples rates = sampler.at_centres(chunk);
      const kernels::CellTable<double> table = rates.table();
      const View<T> u = read_chunk(arrays, arrays.current(field), chunk, now);
      const View<T> before = read_chunk(arrays, arrays.predecessor(field), chunk, stepped);
      for_each_cell(chunk, [&](const Index3& cell) {
        before[cell] = static_cast<T>(0.5 * u[cell] + 0.5 * before[cell] - problem.mesh.dt * table[cell]);
      });
      arrays.store().write(arrays.predecessor(field), before);
    });
  }
}

}  // namespace halox::app
