// A rank's arrays, in the back end's memory: the fields, and the coefficients and wall values of their scheme.
#pragma once

#include "app/solver/footprint.hpp"
#include "app/solver/sampler.hpp"
#include "kernels/device.hpp"

namespace halox::app {

template <class T>
class Arrays {
 public:
  /// Allocates with room for a halo of `depth` steps. Makes no MPI call.
  Arrays(const Settings& settings, const Problem& problem, const Resources& resources, int rank, int depth);

  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return scheme_; }
  [[nodiscard]] const std::vector<kernels::Levels<T>>& levels() const { return levels_; }
  /// What an exchange carries.
  [[nodiscard]] std::span<const Field> exchanged() const { return exchanged_; }

  /// Makes `next` current. The step before stays in `next` until the next advance.
  void rotate();

  /// Sets `box` of an array to a coefficient's values.
  void evaluate(T* array, const Box& box, const Coefficient& coefficient);

  /// Copies the cells of `host` from or to an array.
  void read(const T* array, const View<T>& host);
  void write(T* array, const View<T>& host);

 private:
  T* allocate(Index elements);
  T* allocate_cells() { return allocate(scheme_.layout.elements) + scheme_.layout.lead; }
  [[nodiscard]] View<T> view(T* array) const { return {array, scheme_.layout.shape}; }
  kernels::CellTable<T> wall_values(const WallSettings& wall, int axis, const Box& ghosts);

  Mesh mesh_;
  int threads_;
  std::unique_ptr<kernels::Device> device_;
  std::vector<kernels::Buffer> buffers_;
  kernels::Scheme<T> scheme_;
  std::vector<kernels::Levels<T>> levels_;
  std::vector<Field> exchanged_;
};

}  // namespace halox::app
