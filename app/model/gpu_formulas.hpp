// Evaluates a run's formulas on the GPU, to the bits that the host gets.
//
// A call that returns false or nothing has met a formula that only the host can evaluate, or a value that is not
// finite. The caller then does the work on the host, which can name the cell.
#pragma once

#include "app/expression/program_writer.hpp"
#include "app/model/equation.hpp"
#include "kernels/grid/boundaries.hpp"
#include "kernels/sample/gpu_sampler.hpp"

namespace halox::app {

/// So many cells fill a GPU, stay in its cache, and take little memory beside the arrays.
inline Index cells_in_a_gpu_chunk(const Box& block) {
  return std::min(block.volume(), std::clamp(block.volume() / 32, Index{1} << 15U, Index{1} << 21U));
}

/// Each call is complete when it returns. Work on what it touches must have finished before.
class GpuFormulas {
 public:
  /// Gives the program the value of a cell, by adding it last.
  using Write = std::function<void(ProgramWriter&)>;

  /// The mesh must outlive it. Scratch memory is in proportion to `block`.
  GpuFormulas(const Mesh& mesh, const Box& block);

  [[nodiscard]] bool fill(const Field& array, const Box& box, const Write& write);
  [[nodiscard]] bool fill(const Field& array, const Box& box, const Coefficient& coefficient);
  /// Each cell's low face along `axis` gets `factor` times the mean of the material on its two sides.
  [[nodiscard]] bool fill_faces(const Field& array, const Box& box, const Discretisation& equation,
                                const kernels::Geometry& geometry, int axis, double factor);

  [[nodiscard]] std::optional<kernels::Extremes> extremes(const Box& box, const Write& write);

 private:
  [[nodiscard]] std::optional<kernels::CellProgram> program_of(const Write& write) const;

  const Mesh& mesh_;
  Index chunk_cells_;
  std::unique_ptr<kernels::GpuSampler> sampler_;
};

}  // namespace halox::app
