// The sums behind a run's integrals, taken on the GPU with one wait for all. Their bits are those of the host's.
#pragma once

#include "app/model/gpu_formulas.hpp"
#include "app/model/problem.hpp"

namespace halox::app {

class GpuIntegrals {
 public:
  /// The problem must outlive it.
  GpuIntegrals(const Problem& problem, const Box& block);

  /// Of each integral's values, and of their magnitudes, after the work that is in `stream` now. None if a formula is
  /// one that only the host can evaluate.
  std::optional<std::vector<kernels::BinnedSum>> sums(const std::vector<Field>& fields, Stream stream, double time);

 private:
  bool add_brick(std::size_t integral, std::vector<Field> fields, const Box& brick, double time);
  /// Replaces `array` with a copy of `cells`, whose ghosts beyond a boundary have the values of that time.
  bool copy_with_boundaries(std::size_t field, const Box& cells, double time, Field& array);
  bool fill(const View<double>& array, const Box& box, const ProgramWriter& writer);

  const Problem& problem_;
  Box block_;
  std::unique_ptr<kernels::GpuSampler> sampler_;
};

}  // namespace halox::app
